package study

import (
	"encoding/csv"
	"encoding/json"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/report"
)

// plant gives groups of 1 to 10 people something of their own: a race, a sex, an age or a score.
func plant(t *rapid.T, people []person) {
	for kind := range 4 {
		start := rapid.IntRange(0, len(people)-10).Draw(t, "start")
		score := rapid.SampledFrom([]float64{0, 0.08, 1}).Draw(t, "score")
		for i := range rapid.IntRange(0, 10).Draw(t, "planted") {
			p := &people[start+i]
			p.isCase = rapid.Bool().Draw(t, "case")
			switch kind {
			case 0:
				p.race = uint16(slices.Index(races, plantedRace))
			case 1:
				p.sex = claims.UnknownSex
			case 2:
				p.age = float32(math.NaN())
			case 3:
				p.score, p.baseline = score, score
			}
		}
	}
}

// A reader has only the public files, and works out all the counts that they can.
type reader struct {
	t     *rapid.T
	files map[string]string
	entry struct {
		Rows, Cases *float64
		TrainRows   *float64 `json:"train_rows"`
		TrainCases  *float64 `json:"train_cases"`
		TestRows    *float64 `json:"test_rows"`
		TestCases   *float64 `json:"test_cases"`
		AUC         any
		publicCuts
		Weighted    publicCuts
		Baseline    publicCuts
		Calibration []struct{ Rows, Cases float64 }
		Subgroups   []struct {
			Trait, Level string
			Train, Test  struct{ Rows, Cases, Controls *float64 }
			AUC          any
			Prevalence   any
		}
	}
	cases, controls float64
}

type publicCuts struct {
	Top       []publicCut
	Threshold publicCut
}

type publicCut struct {
	Flagged       *float64
	TruePositives *float64 `json:"true_positives"`
	PPV           any
}

// learn fails if a count that the reader has worked out is small.
func (r *reader) learn(how string, counts ...float64) {
	for _, n := range counts {
		if n := math.Abs(math.Round(n)); n >= 1 && n <= 10 {
			r.t.Fatalf("the count %v follows from %s", n, how)
		}
	}
}

// learnRest works out each shown part, and what a shown total leaves for the others.
func (r *reader) learnRest(how string, total *float64, parts ...*float64) {
	var shown float64
	for _, part := range parts {
		if part != nil {
			r.learn(how, *part)
			shown += *part
		}
	}
	if total != nil {
		r.learn(how, *total, *total-shown)
	}
}

func (r *reader) table(name string) [][]string {
	text, written := r.files["tables/"+name+".csv"]
	if !written {
		r.t.Fatalf("there is no table %s", name)
	}
	return must(csv.NewReader(strings.NewReader(text)).ReadAll())[1:]
}

func number(text string) float64 { return must(strconv.ParseFloat(text, 64)) }

func less(total, part *float64) *float64 {
	if total == nil || part == nil {
		return nil
	}
	return new(*total - *part)
}

func (r *reader) readCounts() {
	e := &r.entry
	r.learnRest("the sets", e.Rows, e.TrainRows, e.TestRows)
	r.learnRest("the sets' cases", e.Cases, e.TrainCases, e.TestCases)
	r.learnRest("the sets' controls", less(e.Rows, e.Cases), less(e.TrainRows, e.TrainCases), less(e.TestRows, e.TestCases))
	byTrait := map[string][6][]*float64{}
	for _, s := range e.Subgroups {
		columns := byTrait[s.Trait]
		for i, n := range []*float64{s.Train.Rows, s.Train.Cases, s.Train.Controls, s.Test.Rows, s.Test.Cases, s.Test.Controls} {
			columns[i] = append(columns[i], n)
		}
		byTrait[s.Trait] = columns
		if s.Test.Cases == nil && (s.AUC != nil || s.Prevalence != nil) {
			r.t.Fatalf("a subgroup by %s has figures but no count", s.Trait)
		}
	}
	totals := [6]*float64{e.TrainRows, e.TrainCases, less(e.TrainRows, e.TrainCases), e.TestRows, e.TestCases, less(e.TestRows, e.TestCases)}
	wholes := [3]*float64{e.Rows, e.Cases, less(e.Rows, e.Cases)}
	for trait, columns := range byTrait {
		for i, total := range totals {
			r.learnRest(trait, total, columns[i]...)
		}
		for i, whole := range wholes {
			r.learnRest(trait+" in both sets", whole, slices.Concat(columns[i], columns[3+i])...)
		}
	}
}

// A place is the cases and controls above a cut.
type place struct{ cases, controls float64 }

// readCuts gathers every cut of one model's ranking from every file, and takes all their differences.
func (r *reader) readCuts(model string, series int, entry publicCuts) []place {
	places := []place{{0, 0}, {r.cases, r.controls}}
	for _, cut := range append(entry.Top, entry.Threshold) {
		if cut.Flagged != nil {
			places = append(places, place{*cut.TruePositives, *cut.Flagged - *cut.TruePositives})
		} else if cut.PPV != nil {
			r.t.Fatalf("a cut has figures but no count")
		}
	}
	for _, row := range r.table("curves") {
		if row[0] == model {
			places = append(places, place{number(row[1]) * r.cases, number(row[2]) * r.controls})
		}
	}
	places = append(places, r.readROC(series)...)
	if model == modelName {
		var above place
		for _, bin := range slices.Backward(r.entry.Calibration) {
			above = place{above.cases + bin.Cases, above.controls + bin.Rows - bin.Cases}
			places = append(places, above)
		}
	}
	for _, a := range places {
		for _, b := range places {
			r.learn("two cuts of "+model, a.cases-b.cases, a.controls-b.controls)
		}
	}
	for _, row := range r.table("decision-curve") {
		risk, benefit := number(row[0]), number(row[1+3*series])
		if !slices.ContainsFunc(places, func(p place) bool {
			return math.Abs((math.Round(p.cases)-math.Round(p.controls)*risk/(1-risk))/(r.cases+r.controls)-benefit) < 1e-5
		}) {
			r.t.Fatalf("the net benefit of %s at %v comes from a cut of its own", model, risk)
		}
	}
	return places
}

// readROC measures a curve in the SVG file.
func (r *reader) readROC(series int) (places []place) {
	pattern := regexp.MustCompile(`d="M([^"]*)" style="[^"]*stroke:#` + []string{"0072B2", "D55E00"}[series])
	path := pattern.FindStringSubmatch(r.files["figures/roc.svg"])
	if path == nil {
		r.t.Fatalf("roc.svg lacks curve %d", series)
	}
	var xs, ys []float64
	for point := range strings.SplitSeq(path[1], "L") {
		x, y, _ := strings.Cut(point, ",")
		xs, ys = append(xs, number(x)), append(ys, number(y))
	}
	last := len(xs) - 1
	for i := range xs {
		places = append(places, place{(ys[i] - ys[0]) / (ys[last] - ys[0]) * r.cases, (xs[i] - xs[0]) / (xs[last] - xs[0]) * r.controls})
	}
	return places
}

// readCountCells checks the columns of counts in the tables.
func (r *reader) readCountCells() {
	counts := regexp.MustCompile(`(?i)(cases|controls|patients|flagged|removed|left|rows|count)$`)
	for name, text := range r.files {
		if !strings.HasSuffix(name, ".csv") {
			continue
		}
		records := must(csv.NewReader(strings.NewReader(text)).ReadAll())
		for _, record := range records[1:] {
			for column, cell := range record {
				if n, err := strconv.Atoi(cell); err == nil && (counts.MatchString(records[0][column]) || counts.MatchString(record[0])) {
					r.learn(name, float64(n))
				}
			}
		}
	}
}

func TestPlantedGroupsStayHidden(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		level := rapid.SampledFrom([]float64{-6, -4, -2, 0, 3}).Draw(t, "log-odds")
		train := simulate(random, rapid.SampledFrom([]int{2000, 400, 20}).Draw(t, "training rows"), level)
		test := simulate(random, rapid.SampledFrom([]int{3000, 600, 60, 10}).Draw(t, "test rows"), level)
		plant(t, test)
		bySexAlone := rapid.Bool().Draw(t, "baseline by sex alone")
		if bySexAlone {
			for i, p := range test {
				test[i].baseline = []float64{0.3, 0.1, 0.2}[p.sex]
			}
		}
		cohort := len(train) + len(test)
		lost := rapid.SliceOfN(rapid.IntRange(0, 25), 3, 3).Draw(t, "lost")
		steps := []Step{{Name: "Read", Remaining: cohort + lost[0] + lost[1]}, {Name: "Adults", Remaining: cohort + lost[0]}, {Name: "Alive", Remaining: cohort}}
		origin := claims.Origin{
			Files:   []claims.File{{Path: "claims.csv", Rows: steps[0].Remaining + lost[2]}},
			Tallies: []claims.Tally{{Reason: "no patient", Dropped: true, Count: lost[2], File: "claims.csv", Line: 987654}},
		}

		rule := report.Rule{}
		e := must(Evaluate(t.Context(), outcomeOf(train, test), rule, 1))
		r := reader{t: t, files: map[string]string{MetricsFile: string(must(json.Marshal(e.Under(rule))))}}
		for _, file := range must(report.Render(t.Context(), document(rule, e, origin, steps), 1)) {
			r.files[file.Path] = string(file.Data)
		}
		for name, text := range r.files {
			if strings.Contains(text, plantedRace) || strings.Contains(text, "line 987654") {
				t.Fatalf("%s names a planted patient's race or line", name)
			}
		}
		if err := json.Unmarshal([]byte(r.files[MetricsFile]), &r.entry); err != nil {
			t.Fatal(err)
		}
		r.readCounts()
		r.readCountCells()
		r.readAttrition()
		if r.entry.AUC == nil {
			if _, drawn := r.files["figures/roc.svg"]; drawn {
				t.Fatalf("there is a curve but no AUC")
			}
			return
		}
		r.cases, r.controls = *r.entry.TestCases, *r.entry.TestRows-*r.entry.TestCases
		r.readCuts(modelName, 0, r.entry.publicCuts)
		r.readCuts(modelName, 0, r.entry.Weighted)
		if places := r.readCuts("Age and sex", 1, r.entry.Baseline); bySexAlone {
			r.readCutsAgainstSexes(places)
		}
	})
}

func (r *reader) readAttrition() {
	var sizes []float64
	for _, cell := range []string{r.table("files")[0][1], r.table("attrition")[0][2], r.table("attrition")[1][2], r.table("attrition")[2][2]} {
		if cell != report.Withheld {
			sizes = append(sizes, number(cell))
		}
	}
	for _, a := range sizes {
		for _, b := range sizes {
			r.learn("the attrition", a-b)
		}
	}
}

// readCutsAgainstSexes sets the cuts of a model that knows only sex against the table by sex.
// Its scores put unknown sex first and men next, so a cut less the men is those of unknown sex.
func (r *reader) readCutsAgainstSexes(places []place) {
	for _, s := range r.entry.Subgroups {
		for _, p := range places {
			if s.Level == "Male" && s.Test.Rows != nil && p.cases+p.controls < r.cases+r.controls-0.5 {
				r.learn("a cut less the men", max(p.cases+p.controls-*s.Test.Rows, 0))
			}
		}
	}
}
