package cohort

// A Bar is a step of a design that leaves patients out. The steps come in the order of their values.
type Bar uint8

// The values of [Bar]. Those from Prevalent on are judged for each target apart.
const (
	Admitted      Bar = iota // no step leaves the patient out
	NoIndex                  // never met the index rule
	HorizonOpen              // the horizon ends after the data
	HorizonOver              // in scoring, the horizon has already ended
	Dead                     // by the index day
	Unseen                   // no care by the index day, where the data has no enrolment
	NotEnrolled              // on the index day
	ShortLookback            // not observed throughout the look-back
	OutsideCohort            // did not meet the cohort's definition
	Prevalent                // had the target by the index day
	Signalled                // had one of its codes by then, or a cut code that may be one
	Undated                  // has such a code on a row with no date
	GivenAway                // had a code that gives the target away
	Unclear                  // is a case only if a cut code is the target
	Lost                     // censored
	Emptied                  // has no code left once the target's are hidden, where that would give the label away
	bars
)

// Passes reports whether a patient whose bar is b gets through a step.
func (b Bar) Passes(step Bar) bool { return b == Admitted || b > step }

// Bars returns the steps that a design takes, in order, on data of that extent: first those that
// all targets share, and then those of each target.
func (d Design) Bars(x Extent) (shared, each []Bar) {
	each = []Bar{Unclear}
	if d.IsForecast() {
		each = []Bar{Prevalent, Signalled, Undated, GivenAway, Unclear, Lost}
		if d.Index.rule != nil {
			shared = append(shared, NoIndex, HorizonOpen)
		}
		if x.Deaths {
			shared = append(shared, Dead)
		}
		if x.Enrolment {
			shared = append(shared, NotEnrolled)
		} else {
			shared = append(shared, Unseen)
		}
		if x.Enrolment || d.Index.rule != nil {
			shared = append(shared, ShortLookback)
		}
	}
	if d.Cohort != nil {
		shared = append(shared, OutsideCohort)
	}
	return shared, each
}

// An Attrition counts patients by their [Bar].
type Attrition [bars]int

// After returns the number of patients who get through a step.
func (a Attrition) After(step Bar) int {
	remaining := 0
	for bar, n := range a {
		if Bar(bar).Passes(step) {
			remaining += n
		}
	}
	return remaining
}

// Plus returns the counts of both.
func (a Attrition) Plus(other Attrition) Attrition {
	for bar, n := range other {
		a[bar] += n
	}
	return a
}
