package cohort_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/codes"
	"github.com/claimml/claimml/cohort"
	"github.com/claimml/claimml/simulate"
)

// follow follows one history, within data that runs from day 0 to day 100.
func follow(t *testing.T, text string, o cohort.FollowOptions) *cohort.FollowUp {
	table := tableOf(history(strings.ReplaceAll(text, "@", "person:")))
	extent := must(cohort.Survey(t.Context(), claims.InMemory(claims.Origin{}, table, tableOf(history("office 0 A; inpatient 100-130 A")))))(t)
	return cohort.Follow(table, extent, o)
}

func TestSpans(t *testing.T) {
	for text, want := range map[string]string{
		"x 0-9 @enrolled; x 10-20 @enrolled; x 5-7 @enrolled; x 22-30 @enrolled": "[0 20 22 30]",
		"x 50-9000 @enrolled; x ? @enrolled":                                     "[50 100]",
		"x 50 @enrolled":                                                         "[50 100]",
		"x 0-40 @enrolled; x 60-70 @enrolled; x 30 @death":                       "[0 30]",
		"office 40 A": "[0 100]",
		"x 30 @death": "[0 30]",
		"x 0-20 @enrolled; x 30-60 @enrolled; x 10-40 @drug-covered": "[10 20 30 40]",
	} {
		var got []int32
		for _, s := range follow(t, text, cohort.FollowOptions{Drugs: true}).Spans(0) {
			got = append(got, int32(s.From), int32(s.Through))
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%s: got %v, want %s", text, got, want)
		}
	}
}

func TestEnrolmentAndGaps(t *testing.T) {
	const text = "x 10-19 @enrolled; x 25-50 @enrolled" // five days are missing
	for _, c := range []struct {
		gap, lookback int
		index, end    claims.Day
		enrolled      bool
	}{
		{0, 10, 19, 19, true},
		{0, 11, 19, 19, false},
		{4, 21, 30, 50, false},
		{5, 21, 30, 50, true},
		{5, 0, 12, 50, true},
		{5, 0, 22, 22, false},
	} {
		f := follow(t, text, cohort.FollowOptions{Gap: c.gap})
		if enrolled, end := f.Enrolled(0, c.index, c.lookback), f.End(0, c.index); enrolled != c.enrolled || end != c.end {
			t.Errorf("%+v: enrolled %v, to day %d", c, enrolled, end)
		}
	}
}

func TestOutcomes(t *testing.T) {
	for _, c := range []struct {
		text  string
		onset claims.Day
		want  cohort.Outcome
	}{ // the index day is 10, and the horizon 30 days
		{"x 0-40 @enrolled", noDay, cohort.Outcome{Fate: cohort.Completed, Days: 30}},
		{"x 0-39 @enrolled", noDay, cohort.Outcome{Fate: cohort.Censored, Days: 29}},
		{"x 0-90 @enrolled", 40, cohort.Outcome{Fate: cohort.Case, Days: 30}},
		{"x 0-90 @enrolled; x 41 @death", 41, cohort.Outcome{Fate: cohort.Completed, Days: 30}},
		{"x 0-90 @enrolled; x 20 @death", noDay, cohort.Outcome{Fate: cohort.Died, Days: 10}},
		{"x 0-90 @enrolled; x 20 @death", 20, cohort.Outcome{Fate: cohort.Case, Days: 10}},
		{"x 0-15 @enrolled; x 20 @death", noDay, cohort.Outcome{Fate: cohort.Censored, Days: 5}},
		{"x 0-15 @enrolled; x 20-90 @enrolled", 25, cohort.Outcome{Fate: cohort.Censored, Days: 5}},
	} {
		if got := follow(t, c.text, cohort.FollowOptions{}).Outcome(0, 10, 30, c.onset); got != c.want {
			t.Errorf("%s, onset %d: got %+v", c.text, c.onset, got)
		}
	}
}

func TestCheckHorizon(t *testing.T) {
	x := cohort.Extent{First: claims.Date(2008, 1, 1), Last: claims.Date(2010, 12, 31)}
	if err := x.CheckHorizon(claims.Date(2009, 12, 31), 365); err != nil {
		t.Error(err)
	}
	if err := x.CheckHorizon(claims.Date(2010, 1, 1), 365); err == nil || !strings.Contains(err.Error(), "up to 2009-12-31") {
		t.Errorf("a day too late: %v", err)
	}
	undated := must(cohort.Survey(t.Context(), must(simulate.Discharges(simulate.Options{Patients: 1}))(t)))(t)
	if err := undated.CheckHorizon(0, 1); err == nil || !strings.Contains(err.Error(), "needs dates") {
		t.Errorf("undated data: %v", err)
	}
}

func TestWeightsByHand(t *testing.T) {
	// On day 2 the death comes first, and then one of the four left is lost: 4/3 from day 3 on.
	outcomes := []cohort.Outcome{
		{Fate: cohort.Case, Days: 1},
		{Fate: cohort.Died, Days: 2},
		{Fate: cohort.Censored, Days: 2},
		{Fate: cohort.Case, Days: 3},
		{Days: 5},
		{Days: 5},
	}
	if got := must(cohort.Weights(outcomes, nil))(t); !slices.Equal(got, []float64{1, 1, 0, 4. / 3, 4. / 3, 4. / 3}) {
		t.Errorf("one stratum: %v", got)
	}
	if got := must(cohort.Weights(outcomes, []int{0, 0, 1, 0, 0, 1}))(t); !slices.Equal(got, []float64{1, 1, 0, 1, 1, 2}) {
		t.Errorf("two strata: %v", got)
	}
	if _, err := cohort.Weights(outcomes, []int{0, 1, 1, 0, 0, 0}); !errors.Is(err, cohort.ErrAllCensored) {
		t.Errorf("a stratum with nobody left: %v", err)
	}
}

func TestWeightsGiveAalenJohansen(t *testing.T) {
	const horizon = 6
	rapid.Check(t, func(t *rapid.T) {
		outcomes := append(rapid.SliceOf(rapid.Custom(func(t *rapid.T) cohort.Outcome {
			o := cohort.Outcome{Fate: cohort.Fate(rapid.IntRange(0, 3).Draw(t, "fate")), Days: rapid.IntRange(1, horizon).Draw(t, "days")}
			switch o.Fate {
			case cohort.Completed:
				o.Days = horizon
			case cohort.Censored:
				o.Days--
			}
			return o
		})).Draw(t, "outcomes"), cohort.Outcome{Days: horizon})

		incidence, free := 0.0, 1.0
		for day := 1; day <= horizon; day++ {
			atRisk, today := 0.0, map[cohort.Fate]float64{}
			for _, o := range outcomes {
				if o.Days >= day {
					atRisk++
				}
				if o.Days == day {
					today[o.Fate]++
				}
			}
			incidence += free * today[cohort.Case] / atRisk
			free *= 1 - (today[cohort.Case]+today[cohort.Died])/atRisk
		}
		cases, total := weigh(t, outcomes, nil)
		if n := float64(len(outcomes)); math.Abs(total-n) > 1e-9 || math.Abs(cases/n-incidence) > 1e-12 {
			t.Fatalf("weights sum to %v of %v, and give a risk of %v for %v", total, n, cases/n, incidence)
		}
	})
}

func weigh(t fataler, outcomes []cohort.Outcome, strata []int) (cases, total float64) {
	for i, w := range must(cohort.Weights(outcomes, strata))(t) {
		if total += w; outcomes[i].Fate == cohort.Case {
			cases += w
		}
	}
	return cases, total
}

func TestWeightsRecoverTheTrueRisk(t *testing.T) {
	population := must(simulate.NewPopulation(simulate.PopulationOptions{
		Options: simulate.Options{Patients: 100_000, Seed: 3}, Years: 2, Disenrolment: simulate.HeavyDisenrolment, Mortality: 3,
	}))(t)
	target := must(codes.ParseSet("icd9cm:401*,428*,5990"))(t)
	forecast := simulate.Forecast{Target: target, Index: claims.Date(2012, 12, 31), Horizon: 365, Futures: 3}
	extent := must(cohort.Survey(t.Context(), population))(t)

	var outcomes []cohort.Outcome
	var strata []int
	for table, err := range population.Tables(t.Context()) {
		result := must(cohort.FromSet(target).Evaluate(t.Context(), must(table, err)(t), cohort.Options{}))(t)
		f := cohort.Follow(table, extent, cohort.FollowOptions{})
		for p := range table.Patients.Len() {
			if f.Alive(p, forecast.Index) && f.Enrolled(p, forecast.Index, 0) && !result.MetBy(p, forecast.Index) {
				outcomes = append(outcomes, f.Outcome(p, forecast.Index, forecast.Horizon, result.First(p)))
				strata = append(strata, int(min(cohort.AgeOn(table, p, forecast.Index), 80))/10)
			}
		}
	}
	expected, atRisk := 0.0, 0
	for truth, err := range population.Truths(t.Context(), forecast) {
		if must(truth, err)(t).Enrolled && !truth.Diagnosed {
			expected, atRisk = expected+truth.Risk, atRisk+1
		}
	}
	seen := 0.0
	for _, o := range outcomes {
		if o.Fate == cohort.Case {
			seen++
		}
	}
	// With some 6,000 cases the standard error is under 1.5%.
	weighed, _ := weigh(t, outcomes, strata)
	t.Logf("%d at risk: %.0f cases expected, %.0f seen, %.0f after weighing", atRisk, expected, seen, weighed)
	if atRisk != len(outcomes) || math.Abs(weighed/expected-1) > 0.04 || seen/expected > 0.9 {
		t.Errorf("%d patients were followed", len(outcomes))
	}
}
