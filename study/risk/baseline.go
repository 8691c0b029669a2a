package risk

import (
	"context"
	"math"
	"slices"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/features"
	"github.com/claimml/claimml/learn"
	"github.com/claimml/claimml/learn/linear"
	"github.com/claimml/claimml/report"
)

const (
	oldest = 100
	// ageCells counts the whole years from 0 to oldest, and unknown age.
	ageCells = oldest + 2
	sexCells = int(claims.Male) + 1
	stepAges = 5
	// personCells counts the pairs of age and sex.
	personCells = ageCells * sexCells
	// A forecast's baseline has careBands of encounters, bandsPerDoubling for each doubling of them.
	careBands, bandsPerDoubling = 28, 3
)

// A baseline is the risk of each age and sex, by a logistic regression with a line and five-year
// steps in age, and further steps for men. A straight line alone would flatter the model beside it.
// That of a forecast has a line and steps in the logarithm of the number of encounters too.
type baseline []float64

func (o Options) baselineName() string {
	if o.IsForecast() {
		return "age, sex and encounters"
	}
	return "age and sex"
}

func cellOf(units *features.Units, view *features.View, i int) int {
	year, band := ageCells-1, 0
	if age := view.Age(i); !math.IsNaN(float64(age)) {
		year = int(min(max(age, 0), oldest))
	}
	if encounters := units.Encounters(i); encounters > 0 {
		band = min(int(math.Round(bandsPerDoubling*math.Log2(float64(1+encounters)))), careBands-1)
	}
	return band*personCells + year*sexCells + int(units.Sex(i))
}

// anyAgeOrSex reports whether the baseline has anything to go by.
func anyAgeOrSex(units *features.Units) bool {
	view := units.View(features.Mask{})
	for i := range units.Len() {
		if units.Sex(i) != claims.UnknownSex || !math.IsNaN(float64(view.Age(i))) {
			return true
		}
	}
	return false
}

// The flag columns of a baseline: a pair for each step in age, for all and for men, and then these.
const (
	ageSteps                            = oldest/stepAges + 1 // the first is at one year
	unknownAge, female, male, firstCare = 2 * ageSteps, 2*ageSteps + 1, 2*ageSteps + 2, 2*ageSteps + 3
)

// cellMatrix returns a row for each cell. The steps add up, so the ridge penalty smooths over age.
func cellMatrix(bands int) *learn.Matrix {
	end := firstCare + uint32((bands-1)/bandsPerDoubling)
	x := learn.NewMatrix(int(end), min(bands, 2))
	for cell := range bands * personCells {
		band, year, sex := cell/personCells, cell%personCells/sexCells, claims.Sex(cell%sexCells)
		var row learn.Row
		switch {
		case year > oldest:
			row.Flags = []uint32{unknownAge}
		case year > 0:
			row.Columns, row.Values = []uint32{end}, []float32{float32(year) / oldest}
			for step := range uint32(year/stepAges + 1) {
				row.Flags = append(row.Flags, 2*step)
				if sex == claims.Male {
					row.Flags = append(row.Flags, 2*step+1)
				}
			}
		}
		if sex != claims.UnknownSex {
			row.Flags = append(row.Flags, map[claims.Sex]uint32{claims.Female: female, claims.Male: male}[sex])
		}
		for step := range uint32(band / bandsPerDoubling) {
			row.Flags = append(row.Flags, firstCare+step)
		}
		if band > 0 {
			row.Columns, row.Values = append(row.Columns, end+1), append(row.Values, float32(band)/careBands)
		}
		x.Append(row)
	}
	return x
}

// fitBaseline fits on one weighted row for each cell and class, however many patients there are.
func fitBaseline(ctx context.Context, training sample, view *features.View, forecast bool, rule report.Rule) (baseline, error) {
	bands := 1
	if forecast {
		bands = careBands
	}
	weights, patients := make([][2]float64, bands*personCells), make([]int, bands*personCells)
	for i, y := range training.Y {
		cell := cellOf(training.units, view, i)
		weights[cell][classOf(y)] += training.Weight(i)
		patients[cell]++
	}
	var (
		task learn.Task
		rows []int32
	)
	for cell, byClass := range weights {
		for class, weight := range byClass {
			if weight > 0 {
				rows, task.Y, task.Weights = append(rows, int32(cell)), append(task.Y, class == 1), append(task.Weights, float32(weight))
			}
		}
	}
	cells, env := cellMatrix(bands), learn.Env{Threads: 1, ScoreOnly: true}
	cells = cells.WithoutColumns(thinColumns(rule, patients, cells.Columns()))
	task.X = cells.Pick(rows)
	fit, err := linear.Logistic{}.Fit(ctx, task, env)
	if err != nil {
		return nil, err
	}
	risks, err := fit.Scorer.Score(ctx, cells, env)
	for cell, logOdds := range risks {
		risks[cell] = learn.Sigmoid(logOdds)
	}
	return risks, err
}

// thinColumns marks the flags that would give a few patients a risk of their own, given the patients
// of each cell. The model file holds the baseline, and their outcomes could be read from it.
func thinColumns(rule report.Rule, patients []int, columns int) []bool {
	var (
		everyone, men, others [ageSteps + 1]int // by the number of steps that their age has passed
		byCare                [careBands/bandsPerDoubling + 1]int
		bySex                 [sexCells]int
		ageless               int
	)
	for cell, n := range patients {
		year, sex := cell%personCells/sexCells, claims.Sex(cell%sexCells)
		byCare[cell/personCells/bandsPerDoubling] += n
		bySex[sex] += n
		if year > oldest {
			ageless += n
			continue
		}
		passed := min(year, 1) + year/stepAges
		if everyone[passed] += n; sex == claims.Male {
			men[passed] += n
		} else {
			others[passed] += n
		}
	}
	thin := make([]bool, columns)
	thin[unknownAge] = rule.Small(ageless, total(everyone[:]))
	thin[female] = rule.Small(bySex[claims.Female], bySex[claims.UnknownSex], bySex[claims.UnknownSex]+bySex[claims.Male])
	thin[male] = rule.Small(bySex[claims.Male], bySex[claims.UnknownSex]+bySex[claims.Female])
	forAll := thinSteps(rule, make([]bool, ageSteps), everyone[:])
	for step, forMen := range thinSteps(rule, slices.Clone(forAll), men[:], others[:]) {
		thin[2*step], thin[2*step+1] = forAll[step], forMen
	}
	if len(patients) > personCells {
		thinSteps(rule, thin[firstCare:][:len(byCare)-1], byCare[:])
	}
	return thin
}

// thinSteps also marks each step that has few patients of some group above it, or between it and
// the last unmarked one. A group counts its patients by the number of steps that they have passed.
func thinSteps(rule report.Rule, thin []bool, groups ...[]int) []bool {
	from := 0
	for step := range thin {
		for _, group := range groups {
			thin[step] = thin[step] || rule.Small(total(group[from:step+1]), total(group[step+1:]))
		}
		if !thin[step] {
			from = step + 1
		}
	}
	return thin
}

func total(counts []int) (sum int) {
	for _, n := range counts {
		sum += n
	}
	return sum
}

func (b baseline) risks(units *features.Units, view *features.View) []float64 {
	risks := make([]float64, units.Len())
	for i := range risks {
		risks[i] = b[cellOf(units, view, i)]
	}
	return risks
}
