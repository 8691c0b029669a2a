package review

import (
	"math"
	"slices"

	"github.com/claimml/claimml/metrics"
	"github.com/claimml/claimml/report"
)

// A Figure is an estimate for the frame, with its 95% interval. What the charts cannot tell is NaN.
type Figure struct {
	metrics.Estimate
	// Least and Most are its value had every unsure and unavailable chart gone one way, or the other.
	Least, Most float64
	// counts are the numbers of charts that may follow from it.
	counts []int
}

func unknownFigure() Figure {
	return Figure{Estimate: metrics.Unknown(), Least: math.NaN(), Most: math.NaN()}
}

// Under returns the figure as a percentage, withheld if a count that the rule calls small follows from it.
func (f Figure) Under(rule report.Rule) report.Figure {
	return f.guarded(rule, report.Percent(f.Estimate))
}

// DecimalUnder is [Figure.Under] for a figure that is no percentage.
func (f Figure) DecimalUnder(rule report.Rule, decimals int) report.Figure {
	return f.guarded(rule, report.Decimal(f.Estimate, decimals))
}

func (f Figure) guarded(rule report.Rule, shown report.Figure) report.Figure {
	if rule.Small(f.counts...) {
		return shown.Unless(report.Suppressed)
	}
	return shown
}

func (f Figure) times(scale float64) Figure {
	f.Estimate = metrics.Estimate{Value: f.Value * scale, Low: f.Low * scale, High: f.High * scale, SE: f.SE * scale}
	f.Least, f.Most = f.Least*scale, f.Most*scale
	return f
}

// Accuracy is how well a classifier finds the cases of the frame.
type Accuracy struct {
	Name string
	// Flagged counts the episodes that it flags.
	Flagged int
	// These count answered charts, with no weights.
	TruePositives, FalsePositives, FalseNegatives, TrueNegatives int

	PPV, Sensitivity, Specificity, NPV Figure
	// AUC is that of its scores or, if it has none, of its flags.
	AUC Figure

	// differences are the numbers of charts by which it differs from rules that hold it, or that it holds.
	differences []int
}

// The cells of the table of flag against label.
const (
	trueNegative = iota
	falseNegative
	falsePositive
	truePositive
)

// cells holds a number for each cell.
type cells [4]float64

func cellOf(flagged, isCase bool) int {
	cell := trueNegative
	if flagged {
		cell = falsePositive
	}
	if isCase {
		cell++
	}
	return cell
}

// otherLabel returns the cell with the same flag and the other label.
func otherLabel(cell int) int { return cell ^ 1 }

// A ratio is the share that one cell has of two.
type ratio struct{ part, rest int }

func (r ratio) of(c cells) float64 { return c[r.part] / (c[r.part] + c[r.rest]) }

// Judge estimates the accuracy of a classifier, which need not be one of the frame's. It must not
// have learned from the label that it is judged by: cross-fit it.
func (s *Sample) Judge(c Classifier) (Accuracy, error) {
	if err := c.check(len(s.labels)); err != nil {
		return Accuracy{}, err
	}
	return s.judge(c), nil
}

// Accuracies judges each of [Frame.Classifiers], so that their figures are safe to show together.
// Where one flags all that another does, their tables differ by a count of charts. The later rule
// then gives way, and the model to any rule.
func (s *Sample) Accuracies() []Accuracy {
	classifiers := s.frame.Classifiers()
	all, models := make([]Accuracy, len(classifiers)), len(classifiers)-len(s.frame.Rules)
	for k, c := range classifiers {
		all[k] = s.judge(c)
	}
	for k := range all {
		a := &all[k]
		for other := models; other < len(all); other++ {
			if (other < k || k < models) && s.nested(classifiers[k].Flags, classifiers[other].Flags) {
				cases, nonCases := a.TruePositives-all[other].TruePositives, a.FalsePositives-all[other].FalsePositives
				a.differences = append(a.differences, max(cases, -cases), max(nonCases, -nonCases))
			}
		}
		if s.Design == Stratified {
			continue
		}
		figures := []*Figure{&a.PPV, &a.Sensitivity, &a.Specificity, &a.NPV}
		if classifiers[k].Scores == nil {
			figures = append(figures, &a.AUC)
		}
		for _, f := range figures {
			f.counts = slices.Concat(f.counts, a.differences)
		}
	}
	return all
}

// nested reports whether, in the frame, one of two classifiers flags all that the other does.
func (s *Sample) nested(a, b []bool) bool {
	exceeds := func(a, b []bool) bool {
		return slices.ContainsFunc(s.members, func(episode int) bool { return a[episode] && !b[episode] })
	}
	return !exceeds(a, b) || !exceeds(b, a)
}

func (s *Sample) judge(c Classifier) Accuracy {
	t := s.tabulate(c.Flags)
	a := Accuracy{
		Name:        c.Name,
		PPV:         t.figure(ratio{truePositive, falsePositive}),
		Sensitivity: t.figure(ratio{truePositive, falseNegative}),
		Specificity: t.figure(ratio{trueNegative, falsePositive}),
		NPV:         t.figure(ratio{trueNegative, falseNegative}),
		AUC:         s.auc(c),
	}
	var counts [4]int
	for _, episode := range s.charts {
		if s.labels[episode].Answered() {
			counts[cellOf(c.Flags[episode], s.labels[episode] == Case)]++
		}
	}
	a.TruePositives, a.FalsePositives = counts[truePositive], counts[falsePositive]
	a.FalseNegatives, a.TrueNegatives = counts[falseNegative], counts[trueNegative]
	s.guard(&a, c.Scores == nil)
	for _, episode := range s.members {
		if c.Flags[episode] {
			a.Flagged++
		}
	}
	return a
}

// guard notes that where all charts weigh the same, any of the figures gives the others' counts away,
// with the number of cases and the number flagged. So does the AUC of flags.
func (s *Sample) guard(a *Accuracy, flagsOnly bool) {
	a.AUC.counts = []int{a.TruePositives + a.FalseNegatives, a.FalsePositives + a.TrueNegatives}
	if s.Design == Stratified {
		return
	}
	for _, f := range []*Figure{&a.PPV, &a.Sensitivity, &a.Specificity, &a.NPV} {
		f.counts = []int{a.TruePositives, a.FalsePositives, a.FalseNegatives, a.TrueNegatives}
	}
	if flagsOnly {
		a.AUC.counts = a.PPV.counts
	}
}

// PPV estimates the share of cases among the frame's episodes that have a flag. It is that of
// [Sample.Judge], for a fraction of the work. It panics unless there is a flag for each episode.
func (s *Sample) PPV(flags []bool) Figure {
	return s.tabulate(flags).figure(ratio{truePositive, falsePositive})
}

// Prevalence estimates the share of the frame's episodes that are cases.
func (s *Sample) Prevalence() Figure {
	return s.tabulate(make([]bool, len(s.labels))).figure(ratio{falseNegative, trueNegative})
}

// Cases estimates how many of the frame's episodes are cases.
func (s *Sample) Cases() Figure { return s.Prevalence().times(float64(s.Episodes)) }

// Incidence estimates the frame's cases for each 100,000 person-years: the rate, corrected for false
// and missed cases. It is unknown without enrolled time, or if episodes came late.
func (s *Sample) Incidence() Figure {
	if s.frame.PersonYears <= 0 || s.Late > 0 {
		return unknownFigure()
	}
	return s.Cases().times(100_000 / s.frame.PersonYears)
}
