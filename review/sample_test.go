package review

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/claimml/claimml/metrics"
	"github.com/claimml/claimml/report"
)

// twoStrata has 100 flagged episodes and 1,000 others, and a wave with 20 of each, labelled in the
// order given and otherwise as non-cases.
func twoStrata(flagged, unflagged []Label) (*Frame, *Sample) {
	f := &Frame{PersonYears: 50_000, Rules: []Classifier{{Name: "code"}}}
	for i := range 1100 {
		f.Episodes, f.Rules[0].Flags = append(f.Episodes, Episode{Patient: fmt.Sprint(i)}), append(f.Rules[0].Flags, i < 100)
	}
	labels := make([]Label, 1100)
	wave := must(Draw(f, nil, labels, 40, 1))
	left := [2][]Label{unflagged, flagged}
	for _, episode := range wave.Episodes(f) {
		labels[episode] = NonCase
		if next := &left[indicator(episode < 100)]; len(*next) > 0 {
			labels[episode], *next = (*next)[0], (*next)[1:]
		}
	}
	return f, must(NewSample(f, []Wave{wave}, labels))
}

func times(n int, l Label) []Label { return slices.Repeat([]Label{l}, n) }

// The weights are 5 and 50: 75 true and 25 false positives, 50 false and 950 true negatives.
func TestChartsWeighNOverN(t *testing.T) {
	f, s := twoStrata(times(15, Case), times(1, Case))
	a := must(s.Judge(f.Rules[0]))
	near(t, "PPV", a.PPV.Value, 0.75, 1e-9)
	near(t, "sensitivity", a.Sensitivity.Value, 75.0/125, 1e-9)
	near(t, "specificity", a.Specificity.Value, 950.0/975, 1e-9)
	near(t, "NPV", a.NPV.Value, 0.95, 1e-9)
	near(t, "AUC", a.AUC.Value, (75.0/125+950.0/975)/2, 1e-9)
	near(t, "cases", s.Cases().Value, 125, 1e-9)
	near(t, "incidence", s.Incidence().Value, 250, 1e-9)
}

// With 0 of 20, the mid-P limit solves (1-p)^20 = 0.05: p = 0.139, or 138 of the 980 unseen episodes.
func TestAStratumWithNoCaseCarriesDoubt(t *testing.T) {
	f, s := twoStrata(times(20, Case), nil)
	a := must(s.Judge(f.Rules[0]))
	near(t, "sensitivity", a.Sensitivity.Value, 1, 0)
	near(t, "its lower limit", a.Sensitivity.Low, 100.0/238, 0.02)
	near(t, "NPV's lower limit", a.NPV.Low, 0.862, 0.01)
	if a.AUC.Value != 1 || a.AUC.Low > 0.8 {
		t.Errorf("the AUC is %+v", a.AUC)
	}
}

// Of 20 flagged charts, 12 are cases, 4 are not, and 4 have no answer.
func TestNonResponseIsReweighedAndBounded(t *testing.T) {
	f, s := twoStrata(slices.Concat(times(12, Case), times(3, Unsure), times(1, Unavailable)), times(2, Unavailable))
	a := must(s.Judge(f.Rules[0]))
	near(t, "PPV", a.PPV.Value, 12.0/16, 1e-9)
	near(t, "worst PPV", a.PPV.Least, 12.0/20, 1e-9)
	near(t, "best PPV", a.PPV.Most, 16.0/20, 1e-9)
	near(t, "worst sensitivity", a.Sensitivity.Least, 60.0/160, 1e-9)
	near(t, "fewest cases", s.Cases().Least, 60, 1e-9)
	near(t, "most cases", s.Cases().Most, 180, 1e-9)
}

func TestAHalfWithNoAnswerGivesNoFigure(t *testing.T) {
	f, s := twoStrata(times(15, Case), times(20, Unreviewed))
	if a := must(s.Judge(f.Rules[0])); s.Design != TooFew || !math.IsNaN(a.Sensitivity.Value) || a.TruePositives != 15 {
		t.Errorf("got %s, %+v", s.Design, a)
	}
}

func TestAFigureThatGivesASmallCountAwayIsWithheld(t *testing.T) {
	_, s := twoStrata(times(15, Case), times(1, Case))
	public, private := s.Findings(report.Rule{}).Classifiers[0], s.Findings(report.Private).Classifiers[0]
	if public.PPV.String() != report.Withheld || !public.FalsePositives.Suppressed() || !public.TruePositives.Suppressed() {
		t.Errorf("5 false positives show in %+v", public)
	}
	if private.PPV.Brief() != "75.0%" {
		t.Errorf("the private PPV is %v", private.PPV)
	}
}

func TestChartsWithNoDraw(t *testing.T) {
	f, truth := population(5000, 1)
	waves, _ := reviewed(f, truth, 1, 50)
	for _, c := range []struct {
		want  Design
		waves []Wave
		has   func(episode int) bool
	}{
		{Random, nil, func(i int) bool { return i%10 == 0 }},
		{Random, waves, func(i int) bool { return i%10 == 0 }},
		{Census, waves, func(int) bool { return true }},
		{Selected, nil, func(i int) bool { return f.Rules[0].Flags[i] || i%50 == 0 }},
		{Selected, nil, func(i int) bool { return i < 200 && f.Model.Scores[i] > 0.05 }},
		{TooFew, nil, func(int) bool { return false }},
	} {
		labels := make([]Label, len(truth))
		var scores []float64
		var cases []bool
		for i := range labels {
			if c.has(i) {
				labels[i], scores, cases = truth[i], append(scores, f.Model.Scores[i]), append(cases, truth[i] == Case)
			}
		}
		s := must(NewSample(f, c.waves, labels))
		a := must(s.Judge(f.Model))
		if s.Design != c.want || math.IsNaN(a.PPV.Value) == s.Representative() || math.IsNaN(s.Cases().Value) == s.Representative() {
			t.Errorf("got %s with PPV %v, want %s", s.Design, a.PPV.Value, c.want)
		} else if s.Representative() {
			near(t, "AUC", a.AUC.Value, must(metrics.AUC(scores, cases)), 1e-9)
			wilson := metrics.Proportion(a.TruePositives, a.TruePositives+a.FalseNegatives)
			if c.want == Census {
				wilson.Low, wilson.High = wilson.Value, wilson.Value
			}
			near(t, "lower limit", a.Sensitivity.Low, wilson.Low, 0.02)
			near(t, "upper limit", a.Sensitivity.High, wilson.High, 0.02)
		}
	}
}

// Between the waves, the model learns the labels so far and a rule changes, as in a rerun with charts.
func TestSteeredWavesAreUnbiasedAndCover(t *testing.T) {
	const reviews = 400
	f, truth := population(1500, 2)
	want := must(NewSample(f, nil, truth)).Cases().Value
	var estimates []float64
	covered := 0.0
	for seed := range uint64(reviews) {
		waves, labels := reviewed(f, truth, seed, 50)
		rerun := *f
		rerun.Model.Scores, rerun.Rules = slices.Clone(f.Model.Scores), []Classifier{f.Model}
		for i, label := range labels {
			if label == Case {
				for j := i % 7; j < len(labels); j += 70 {
					rerun.Model.Scores[j] = 0.5
				}
			}
		}
		waves = append(waves, must(Draw(&rerun, waves, labels, 50, seed)))
		for _, episode := range waves[1].Episodes(f) {
			labels[episode] = truth[episode]
		}
		cases := must(NewSample(&rerun, waves, labels)).Cases()
		estimates, covered = append(estimates, cases.Value), covered+float64(indicator(cases.Low <= want && want <= cases.High))
	}
	mean, deviation := stat.MeanStdDev(estimates, nil)
	near(t, "the mean estimate", mean, want, 3*deviation/math.Sqrt(reviews))
	near(t, "coverage", covered/reviews, 0.96, 0.035)
}

func TestWavesNeverOverlapAndWeightsSumToTheFrame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, truth := population(rapid.IntRange(1, 400).Draw(t, "episodes"), rapid.Uint64().Draw(t, "seed"))
		labels, seen := make([]Label, len(truth)), map[int]bool{}
		for i := range rapid.IntRange(0, len(truth)/8).Draw(t, "reviewed before") {
			labels[i], seen[i] = truth[i], true
		}
		var waves []Wave
		for _, n := range rapid.SliceOfN(rapid.IntRange(SmallestWave, 150), 1, 4).Draw(t, "sizes") {
			wave, err := Draw(f, waves, labels, n, 1)
			if left := len(truth) - len(seen); (err != nil) != (left == 0) || wave.Size() != min(n, left) {
				t.Fatalf("drew %d of %d with %d left: %v", wave.Size(), n, left, err)
			} else if err != nil {
				break
			}
			waves = append(waves, wave)
			for _, episode := range wave.Episodes(f) {
				if seen[episode] {
					t.Fatalf("episode %d is drawn twice", episode)
				}
				labels[episode], seen[episode] = truth[episode], true
			}
		}
		s := must(NewSample(f, waves, labels))
		if sum := floats.Sum(s.Weights()); math.Abs(sum-float64(len(truth))) > 1e-6 {
			t.Fatalf("the weights of a %s sample sum to %v", s.Design, sum)
		}
		if exact := must(NewSample(f, nil, truth)).Cases(); len(seen) == len(truth) && math.Abs(s.Cases().High-exact.Value) > 1e-6 {
			t.Fatalf("every chart is reviewed, but the cases are %+v, not %v", s.Cases(), exact.Value)
		}
	})
}

func TestFlaggedGetHalfAndEachHalfFollowsNeyman(t *testing.T) {
	f, _ := population(20_000, 3)
	flagged := 0
	for _, s := range must(Plan(f, nil, make([]Label, len(f.Episodes)), 200)) {
		flagged += indicator(s.Flagged) * s.Charts
	}
	near(t, "flagged charts", float64(flagged), 100, 0)

	// N·sqrt(p(1-p)) is 500, 300 and 900.
	bands := []band{{Stratum: Stratum{Episodes: 1000}, share: .5}, {Stratum: Stratum{Episodes: 1000}, share: .9}, {Stratum: Stratum{Episodes: 3000}, share: .1}}
	allocate(bands, 170)
	if got := []int{bands[0].Charts, bands[1].Charts, bands[2].Charts}; !slices.Equal(got, []int{50, 30, 90}) {
		t.Errorf("allocated %v", got)
	}
}

func TestWavesOutliveTheFrame(t *testing.T) {
	f, truth := population(2000, 4)
	waves, labels := reviewed(f, truth, 1, 60, 60)
	want := must(NewSample(f, waves, labels)).Cases().Value

	// There are more episodes, in another order, and every score and flag has changed.
	grown, _ := population(2100, 5)
	labels = append(labels, make([]Label, 100)...)
	slices.Reverse(grown.Episodes)
	slices.Reverse(labels)
	s := must(NewSample(grown, waves, labels))
	near(t, "cases", s.Cases().Value, want, 1e-9)
	if s.Late != 100 || s.Episodes != 2000 || !math.IsNaN(s.Incidence().Value) {
		t.Errorf("%d episodes, and %d late", s.Episodes, s.Late)
	}
}

func TestWavesServeARefinedDefinitionButNoOtherOutcome(t *testing.T) {
	f, truth := population(2000, 4)
	waves, labels := reviewed(f, truth, 1, 60)
	f.Outcome = "high fever"
	if _, err := NewSample(f, waves, labels); err != nil {
		t.Error(err)
	}
	other, _ := population(2000, 5)
	other.Outcome = "gout"
	if _, err := NewSample(other, waves, labels); err == nil {
		t.Error("charts of fever passed for charts of gout")
	}
}
