package simulate

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/codes"
	"github.com/claimml/claimml/source"
)

func TestPopulationReadsBackAndIgnoresThreads(t *testing.T) {
	write := func(threads int) (*Population, []byte) {
		var file bytes.Buffer
		p := must(NewPopulation(PopulationOptions{Options: Options{Patients: membersPerTable + 9, Threads: threads}, Years: 1}))(t)
		must(0, source.Write(t.Context(), &file, "claims.csv", p))(t)
		return p, file.Bytes()
	}
	population, one := write(1)
	if _, three := write(3); !bytes.Equal(one, three) {
		t.Error("the file differs between 1 and 3 threads")
	}
	path := filepath.Join(t.TempDir(), "claims.csv")
	must(0, os.WriteFile(path, one, 0o600))(t)
	expectSame(t, path, must(source.Read(t.Context(), []string{path}, source.Options{}))(t), population, true)
}

func TestClaimsLieWithinEnrolmentAndLife(t *testing.T) {
	population := must(NewPopulation(PopulationOptions{Options: Options{Patients: 4000}, Disenrolment: HeavyDisenrolment, Mortality: 3}))(t)
	table := tablesOf(t, population)[0]
	first, last := population.Period()
	counts := map[string]int{}
	for p := range table.Patients.Len() {
		enrolledTo, dead := claims.NoDay, false
		for e, end := table.EncountersOf(p); e < end; e++ {
			i, _ := table.EventsOf(e)
			code, date := table.Codes[table.Events.Code[i]], table.Encounters.Date[e]
			if code == codes.Enrolled {
				if enrolledTo != claims.NoDay && date > enrolledTo+1 {
					counts["gap"]++
				}
				enrolledTo = table.Events.End[i]
			}
			if dead || date < first || date > enrolledTo || max(table.Events.End[i], date) > last {
				t.Fatalf("patient %d has %s on %s, dead: %v, enrolled to %s", p, code, date, dead, enrolledTo)
			}
			if dead = code == codes.Death; dead {
				counts["death"]++
			}
			counts[table.Encounters.Setting[e].String()]++
		}
	}
	for _, what := range []string{"gap", "death", "office", "outpatient", "emergency", "inpatient"} {
		if counts[what] < 100 {
			t.Errorf("too few of %s: %v", what, counts)
		}
	}
}

func TestDisenrolmentIsAsDocumentedAndFallsWithAge(t *testing.T) {
	for level, want := range map[Disenrolment]float64{NoDisenrolment: 0, UsualDisenrolment: 0.1, HeavyDisenrolment: 0.33} {
		p := must(NewPopulation(PopulationOptions{Disenrolment: level}))(t)
		m := p.newMember()
		var left, young []bool
		for patient := range 5000 {
			if m.simulate(patient); m.spans[0].from == p.first && !m.dead {
				left, young = append(left, m.spans[0].through < p.first+daysInYear), append(young, m.age(p.first) < 50)
			}
		}
		all, amongYoung := mean(left, nil), mean(left, func(i int) bool { return young[i] })
		if math.Abs(all-want) > 0.03 || amongYoung < 1.2*all {
			t.Errorf("%s: %.2f leave in a year, and %.2f of the young", level, all, amongYoung)
		}
	}
}

// If the risks are true, then in any group known on the index day the cases add up to the risks, but for chance.
func TestTrueRisksAreCalibrated(t *testing.T) {
	population := must(NewPopulation(PopulationOptions{Options: Options{Patients: 8000}, Years: 2, Mortality: 5}))(t)
	for _, selector := range []string{"icd9cm:428*,486", "person:death"} {
		var groups [3]struct{ cases, risk, variance float64 }
		f := Forecast{Target: must(codes.ParseSet(selector))(t), Index: claims.Date(2012, 12, 31), Horizon: 200, Futures: 25}
		for truth, err := range population.Truths(t.Context(), f) {
			must(truth, err)(t)
			for i, in := range []bool{true, truth.Diagnosed, truth.Enrolled && !truth.Diagnosed} {
				if gap := float64(indicator(truth.Case)) - truth.Risk; in {
					groups[i].cases += float64(indicator(truth.Case))
					groups[i].risk += truth.Risk
					groups[i].variance += gap * gap
				}
			}
		}
		for i, b := range groups {
			if math.Abs(b.cases-b.risk) > 3.5*math.Sqrt(b.variance) || i == 0 && b.cases < 200 {
				t.Errorf("%s, group %d: %+v", selector, i, b)
			}
		}
	}
}

func TestTruthsAgreeWithTheClaims(t *testing.T) {
	population := must(NewPopulation(PopulationOptions{Options: Options{Patients: 3000}, Disenrolment: NoDisenrolment}))(t)
	f := Forecast{Target: must(codes.ParseSet("icd9cm:401*,486"))(t), Index: claims.Date(2012, 6, 30), Horizon: 90, Futures: 1}
	table := tablesOf(t, population)[0]
	has, p := recordsWith(table, codes.Builtin(), f.Target), 0
	for truth, err := range population.Truths(t.Context(), f) {
		var dates []claims.Day
		for e, end := table.EncountersOf(p); e < end; e++ {
			if first, _ := table.EventsOf(e); has[e] {
				dates = append(dates, table.Events.Date[first])
			}
		}
		diagnosed := slices.ContainsFunc(dates, func(d claims.Day) bool { return d <= f.Index })
		isCase := slices.ContainsFunc(dates, func(d claims.Day) bool { return f.Index < d && d <= f.Index+90 })
		if must(truth, err)(t).Patient != table.Patients.ID.At(p) || truth.Diagnosed != diagnosed || truth.Case != isCase {
			t.Fatalf("%+v, with diagnoses on %v", truth, dates)
		}
		p++
	}
	if p != 3000 {
		t.Errorf("%d truths", p)
	}
}

func TestWrongSettingsAreRefused(t *testing.T) {
	for want, o := range map[string]PopulationOptions{
		"-1 patients": {Options: Options{Patients: -1}},
		`"ndc"`:       {Options: Options{System: codes.NDC}},
		"51 years":    {Years: 51},
		"the year 12": {FirstYear: 12},
		"by NaN":      {Mortality: math.NaN()},
		`"lots"`:      {Disenrolment: "lots"},
	} {
		if _, err := NewPopulation(o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
