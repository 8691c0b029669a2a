package risk

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/codes"
	"github.com/claimml/claimml/features"
	"github.com/claimml/claimml/report"
	"github.com/claimml/claimml/study"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A record is a patient with one encounter and some ICD-9-CM codes.
type record struct {
	id    int
	age   float32
	sex   claims.Sex
	codes []string
}

func tableOf(records []record) *claims.Table {
	var values []string
	for _, r := range records {
		values = append(values, r.codes...)
	}
	slices.Sort(values)
	values = slices.Compact(values)
	t := &claims.Table{Races: []string{""}}
	for _, value := range values {
		t.Codes = append(t.Codes, codes.Code{System: codes.ICD9CM, Value: value})
	}
	t.Patients.First, t.Encounters.First = []uint32{0}, []uint32{0}
	for i, r := range records {
		for _, value := range r.codes {
			t.Events.Code = append(t.Events.Code, claims.CodeID(slices.Index(values, value)))
		}
		t.Patients.ID.Append(fmt.Append(nil, r.id))
		t.Patients.Sex, t.Patients.First = append(t.Patients.Sex, r.sex), append(t.Patients.First, uint32(i+1))
		t.Encounters.Age, t.Encounters.First = append(t.Encounters.Age, r.age), append(t.Encounters.First, uint32(t.Events.Len()))
	}
	return t
}

var target = must(codes.ParseSet("icd9cm:4280"))

// trueRisk is high in middle-aged men alone, which no straight line in age can follow.
func trueRisk(age float32, sex claims.Sex) float64 {
	if sex == claims.Male && age >= 40 && age < 60 {
		return 0.5
	}
	return 0.1
}

func randomRecords(n int) []record {
	random, records := rand.New(rand.NewPCG(1, 2)), make([]record, n)
	for i := range records {
		r := record{i, float32(random.IntN(90)), claims.Sex(1 + random.IntN(2)), []string{fmt.Sprint(5300 + random.IntN(40))}}
		if random.Float64() < trueRisk(r.age, r.sex) {
			r.codes = append(r.codes, "4280")
		}
		records[i] = r
	}
	return records
}

func unitsOf(t *testing.T, records []record) *features.Units {
	return must(features.Gather(t.Context(), claims.InMemory(claims.Origin{}, tableOf(records)), features.Options{}))
}

func TestBaselineFollowsAgeAndSex(t *testing.T) {
	units := unitsOf(t, randomRecords(40_000))
	b := must(fitBaseline(t.Context(), labelByCodes(units, target).known(units), units.View(features.Mask{}), false, report.Rule{}))
	for _, age := range []float32{12, 47, 77} {
		for _, sex := range []claims.Sex{claims.Female, claims.Male} {
			// A band of age and sex has about 1,100 patients: a standard error of at most 0.015.
			if got, want := b[int(age)*sexCells+int(sex)], trueRisk(age, sex); math.Abs(got-want) > 0.045 {
				t.Errorf("age %v, sex %v: risk %.3f, want %v", age, sex, got, want)
			}
		}
	}
}

func TestShardsAndTheirOrderChangeNothing(t *testing.T) {
	records := randomRecords(1500)
	outputs := func(tables ...*claims.Table) []byte {
		result := must(Run(t.Context(), claims.InMemory(claims.Origin{}, tables...), Options{Targets: []codes.Set{target}, Sample: 1200}))
		file := bytes.NewBuffer(must(json.Marshal(result.metrics(report.Private))))
		if err := result.Model.Write(file); err != nil {
			t.Fatal(err)
		}
		return file.Bytes()
	}
	if !bytes.Equal(outputs(tableOf(records)), outputs(tableOf(records[1490:]), tableOf(records[:700]), tableOf(records[700:1490]))) {
		t.Error("three tables give other figures or another model than one")
	}
}

func TestHashOrderIsASort(t *testing.T) {
	split := study.Split{Seed: 5}
	for _, n := range []int{1, 7, 8, 1000} {
		units := unitsOf(t, randomRecords(n))
		want := rowsWhere(n, func(int) bool { return true })
		slices.SortFunc(want, func(a, b int32) int {
			return cmp.Compare(split.Key(units.Patient(int(a))), split.Key(units.Patient(int(b))))
		})
		if got := inHashOrder(units, split); !slices.Equal(got, want) {
			t.Errorf("%d patients: got %v, want %v", n, got, want)
		}
	}
}

// Each of the 12 ordered pairs of 4 numbers is expected 1,000 times, with a standard error of 30.
func TestDrawIsUniform(t *testing.T) {
	random, counts := rand.New(rand.NewPCG(1, 2)), map[[2]int32]int{}
	for range 12_000 {
		counts[[2]int32(draw(random, 4, 2))]++
	}
	for pair, count := range counts {
		if pair[0] == pair[1] || count < 880 || count > 1120 {
			t.Errorf("%v was drawn %d times", pair, count)
		}
	}
}

func TestAuditNamesTheCodeAndNotTheGroupThatBorrowsFromIt(t *testing.T) {
	records := randomRecords(2000)
	add := func(n int, codes ...string) {
		for range n {
			records = append(records, record{len(records), 50, claims.Female, codes})
		}
	}
	add(200, "4280", "3572") // category 357 is 93% cases, but only through 357.2
	add(15, "3570")
	add(60, "4280", "36201") // the rest of 362.0, too rare to count alone, is all cases too
	add(15, "4280", "36202")

	add(25, "428", "5831") // a cut code makes neither case nor control
	result := must(Run(t.Context(), claims.InMemory(claims.Origin{}, tableOf(records)), Options{Targets: []codes.Set{target}, Method: "logistic"}))
	m := result.Metrics().Targets[0]
	if want := []string{"icd9cm:3572", "icd9cm:3620"}; !slices.Equal(m.Giveaways, want) {
		t.Errorf("got the give-aways %v, want %v", m.Giveaways, want)
	}
	if rows, _ := m.Rows.Value(); rows != len(records)-25 {
		t.Errorf("%d patients, want all %d but the 25 with a cut code", rows, len(records))
	}
}

func TestCountsOfAGroupAndItsCodeDoNotDifferByFew(t *testing.T) {
	units := unitsOf(t, []record{{codes: []string{"3570", "3572", "5300"}}})
	f := fitting{Target: &Target{train: classes{cases: 500, controls: 5000}}, view: units.View(features.Mask{}), extents: map[int]features.Extent{}}
	for _, value := range []string{"3572", "357", "5300"} {
		f.leaders = append(f.leaders, leader{column: len(f.leaders)})
		f.Recipe.Codes = append(f.Recipe.Codes, features.Feature{Code: codes.Code{System: codes.ICD9CM, Value: value}})
	}
	f.counts = []classes{{cases: 100, controls: 20}, {cases: 103, controls: 400}, {cases: 102, controls: 25}}
	if withheld := f.withholdColumns(report.Rule{}); withheld[0] || !withheld[1] || withheld[2] {
		t.Errorf("withheld %v; want only the category, whose 3 further cases would show", withheld)
	}
}
