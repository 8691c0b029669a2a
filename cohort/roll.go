package cohort

import (
	"context"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/codes"
)

// A Roll says which patients of a table a design admits, and on which index day. It does not keep
// the table.
type Roll struct {
	design  Design
	options RollOptions
	bars    []Bar
	// index and follow are nil without a horizon.
	index  []claims.Day
	follow *FollowUp
}

// RollOptions are the settings of [Design.Admit].
type RollOptions struct {
	// Extent is that of all the data. Only a forecast needs it.
	Extent Extent
	// Scoring admits patients to be scored as of the extent's last day, and not to be followed.
	Scoring bool
	// Redate, if set, moves each patient's index day.
	Redate  func(patient []byte, index claims.Day) claims.Day
	Vocab   *codes.Vocab
	Threads int
}

// Admit judges every patient of a table. A forecast must have been through [Design.Resolve].
// Nothing dated after a patient's index day changes whether a study admits them.
func (d Design) Admit(ctx context.Context, t *claims.Table, o RollOptions) (*Roll, error) {
	r := &Roll{design: d, options: o, bars: make([]Bar, t.Patients.Len())}
	if d.IsForecast() {
		if err := r.date(ctx, t); err != nil {
			return nil, err
		}
	}
	if d.Cohort == nil {
		return r, nil
	}
	cohort, err := r.evaluate(ctx, t, d.Cohort, false)
	if err != nil {
		return nil, err
	}
	for p, bar := range r.bars {
		if bar == Admitted && (r.index == nil && !cohort.ever(p) || r.index != nil && !cohort.AsOf(p, r.index[p])) {
			r.bars[p] = OutsideCohort
		}
	}
	return r, nil
}

func (r *Roll) evaluate(ctx context.Context, t *claims.Table, d *Definition, perhaps bool) (*Result, error) {
	return d.Evaluate(ctx, t, Options{Vocab: r.options.Vocab, Perhaps: perhaps, FirstOnly: true, Threads: r.options.Threads})
}

// date gives each patient an index day, and bars those who could not be observed around it.
func (r *Roll) date(ctx context.Context, t *claims.Table) error {
	first := func(int) claims.Day { return r.design.Index.date }
	if rule := r.design.Index.rule; rule != nil {
		result, err := r.evaluate(ctx, t, rule, false)
		if err != nil {
			return err
		}
		first = result.First
	}
	r.index, r.follow = make([]claims.Day, len(r.bars)), Follow(t, r.options.Extent, r.design.FollowOptions)
	calendar := NewCalendar(t)
	for p := range r.bars {
		if r.index[p] = first(p); r.options.Redate != nil {
			r.index[p] = r.options.Redate(t.Patients.ID.Bytes(p), r.index[p])
		}
		r.bars[p] = r.observable(p, calendar)
	}
	return nil
}

func (r *Roll) observable(p int, calendar Calendar) Bar {
	d, x, index, today := r.design, r.options.Extent, r.index[p], r.today(p)
	open := index > x.Last-claims.Day(d.Horizon)
	switch {
	case index == claims.NoDay || index > x.Last:
		return NoIndex
	case open && !r.options.Scoring:
		return HorizonOpen
	case !open && r.options.Scoring:
		return HorizonOver
	case !r.follow.Alive(p, today):
		return Dead
	case !x.Enrolment && !calendar.seenBy(p, index):
		return Unseen
	case x.Enrolment && !r.follow.Enrolled(p, today, 0):
		return NotEnrolled
	case (x.Enrolment || d.Index.rule != nil) && !r.follow.Enrolled(p, index, d.Lookback):
		return ShortLookback
	case !r.options.Scoring && d.Lookback > int(index-x.First)+1+quiet: // enrolment may reach further back than claims
		return ShortLookback
	}
	return Admitted
}

// today returns the day on which a patient must be alive, enrolled and free of the target.
func (r *Roll) today(p int) claims.Day {
	if r.options.Scoring {
		return r.options.Extent.Last
	}
	return r.index[p]
}

// Len returns the number of the table's patients.
func (r *Roll) Len() int { return len(r.bars) }

// Bar returns the first step of the design that leaves a patient out, or [Admitted].
func (r *Roll) Bar(patient int) Bar { return r.bars[patient] }

// Index returns an admitted patient's index day, or [claims.NoDay] without a horizon.
func (r *Roll) Index(patient int) claims.Day { return dayAt(r.index, patient) }

// A Course is what became of a patient, for one target.
type Course struct {
	// Bar is the first step that leaves the patient out.
	Bar Bar
	// Outcome holds if that is [Admitted] or comes after [Prevalent]. Without a horizon it has no
	// days, and its fate is [Case] or [Completed].
	Outcome
}

// Courses returns the course of every patient of the roll's table. Giveaways, which may be empty,
// are the codes that show that a patient already has the target.
func (r *Roll) Courses(ctx context.Context, t *claims.Table, target *Definition, giveaways codes.Set) ([]Course, error) {
	surely, err := r.evaluate(ctx, t, target, false)
	if err != nil {
		return nil, err
	}
	perhaps, err := r.evaluate(ctx, t, target, true)
	if err != nil {
		return nil, err
	}
	courses := make([]Course, r.Len())
	for p, bar := range r.bars {
		if courses[p].Bar = bar; bar == Admitted {
			courses[p] = r.course(p, surely, perhaps)
		}
	}
	if r.index == nil {
		return courses, nil
	}
	if err := r.barHolders(ctx, t, courses, Signalled, target.anyEvidence()); err != nil || giveaways.Empty() {
		return courses, err
	}
	return courses, r.barHolders(ctx, t, courses, GivenAway, FromSet(giveaways))
}

func (r *Roll) course(p int, surely, perhaps *Result) Course {
	if r.index == nil {
		if len(surely.Matches(p)) > 0 {
			return Course{Outcome: Outcome{Fate: Case}}
		} else if len(perhaps.Matches(p)) > 0 {
			return Course{Bar: Unclear}
		}
		return Course{}
	}
	if surely.MetBy(p, r.today(p)) {
		return Course{Bar: Prevalent}
	}
	follow := func(target *Result) Outcome {
		return r.follow.Outcome(p, r.index[p], r.design.Horizon, target.First(p))
	}
	c := Course{Outcome: follow(surely)}
	switch {
	case r.options.Scoring || c.Fate == Case:
	case follow(perhaps).Fate == Case:
		c.Bar = Unclear
	case c.Fate == Censored:
		c.Bar = Lost
	}
	return c
}

// anyEvidence returns the definition that is met at any code that counts towards d.
func (d *Definition) anyEvidence() *Definition {
	return &Definition{sets: d.sets, evidence: d.evidence, rule: &rule{codes: d.evidence}}
}

// barHolders bars the patients who had a code of a definition by their index day, or on a row with
// no date, unless an earlier step does. Cut codes count only as a sign of the target itself.
func (r *Roll) barHolders(ctx context.Context, t *claims.Table, courses []Course, bar Bar, d *Definition) error {
	if d.evidence == 0 {
		return nil
	}
	result, err := d.Evaluate(ctx, t, Options{Vocab: r.options.Vocab, Perhaps: bar == Signalled, Threads: r.options.Threads})
	if err != nil {
		return err
	}
	for p := range courses {
		c, matches := &courses[p], result.Matches(p)
		if !c.Bar.Passes(bar) || len(matches) == 0 {
			continue
		}
		if result.MetBy(p, r.index[p]) {
			c.Bar = bar
		} else if bar == Signalled && matches[len(matches)-1].Day == claims.NoDay {
			c.Bar = Undated
		}
	}
	return nil
}
