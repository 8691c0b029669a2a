package study

import (
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/report"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A person is one simulated row.
type person struct {
	patient         uint32
	age             float32
	sex             claims.Sex
	race            uint16
	isCase          bool
	score, baseline float64
	weight          float64
}

// plantedRace is the name of a race that only planted patients have.
const plantedRace = "Plantedian"

var races = []string{"", "white", "black", "asian", plantedRace}

func expit(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// simulate returns n people whose scores are their true risks.
func simulate(random *rand.Rand, n int, meanLogOdds float64) []person {
	people := make([]person, n)
	for i := range people {
		p := person{patient: uint32(i), age: float32(random.IntN(95)), sex: claims.Sex(1 + random.IntN(2)), weight: 50 + 400*random.Float64()}
		p.race = []uint16{1, 1, 1, 1, 1, 1, 2, 2, 3, 0}[random.IntN(10)]
		plain := meanLogOdds + float64(p.age-50)/40 + 0.3*float64(p.sex-1)
		p.score, p.baseline = expit(plain+1.5*random.NormFloat64()), expit(0.75*plain)
		p.isCase = random.Float64() < p.score
		people[i] = p
	}
	return people
}

func rowsOf(people []person) Rows {
	var (
		rows Rows
		ages []float32
		sex  []claims.Sex
		race []uint16
	)
	for _, p := range people {
		rows.Labels, rows.Patients = append(rows.Labels, p.isCase), append(rows.Patients, p.patient)
		ages, sex, race = append(ages, p.age), append(sex, p.sex), append(race, p.race)
	}
	rows.Traits = Demographics(ages, sex, race, races)
	return rows
}

func outcomeOf(train, test []person) Outcome {
	o := Outcome{Name: "diabetes", Method: "truth", Train: rowsOf(train), Test: rowsOf(test), Threshold: 0.08}
	for _, p := range test {
		o.Scores, o.Baseline = append(o.Scores, p.score), append(o.Baseline, p.baseline)
		o.SurveyWeights = append(o.SurveyWeights, p.weight)
	}
	return o
}

// document returns a report with every shared part.
func document(rule report.Rule, e Evaluation, origin claims.Origin, steps []Step) report.Document {
	f := e.Under(rule)
	cohort := report.Section{Title: "Cohort", Blocks: []report.Block{Attrition(rule, f.Unit, steps), f.CohortTable()}}
	return report.Document{
		Title: "Risk of " + f.Name, Subtitle: "A test of the shared sections", Footer: "Made by a test.",
		Lead:     []report.Block{SyntheticWarning(origin), f.Cards(), report.Callout{Warning: true, Title: "What to distrust", Items: f.Cautions()}},
		Sections: append(append([]report.Section{cohort}, f.Sections()...), DataRead(rule, origin, steps)),
	}
}

// filesIn returns the content of every file under dir, by its name within dir.
func filesIn(t testing.TB, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[name] = string(must(os.ReadFile(filepath.Join(dir, name))))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}
