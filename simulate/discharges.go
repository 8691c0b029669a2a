package simulate

import (
	"slices"

	"github.com/claimml/claimml/claims"
)

const (
	// slots is the most diagnoses that a record holds, as in the NIS of 2005.
	slots = 15
	// coding scales all odds, to give records about seven diagnoses.
	coding = 1.12

	dischargesPerTable = 1 << 15
)

// inpatientAges are the bands of age that inpatients come from, and inpatientAgeTotals their shares.
var (
	inpatientAges = []struct {
		from, below int
		femaleShare float64
	}{
		{0, 1, .49},
		{1, 18, .48},
		{18, 35, .77},
		{35, 45, .6},
		{45, 55, .5},
		{55, 65, .49},
		{65, 75, .52},
		{75, 85, .57},
		{85, 92, .65},
		{92, oldest + 1, .73},
	}
	inpatientAgeTotals = runningTotals(11, 5, 15, 9, 12, 13, 13, 14, 6, 2)
)

// Discharges returns a source of undated hospital records, each a patient of its own with an age, a
// sex, a race and from 1 to 15 diagnoses.
func Discharges(o Options) (claims.Source, error) {
	g, err := newDischarges(o)
	if err != nil {
		return nil, err
	}
	return g, nil
}

func newDischarges(o Options) (*generator, error) {
	g, err := newGenerator(o, "discharges", dischargesPerTable)
	if err != nil {
		return nil, err
	}
	g.fill = func(t *claims.Table, lo, hi int) {
		const roomEach = 8
		t.Events.Code = make([]claims.CodeID, 0, roomEach*(hi-lo))
		odds, found := make([]float64, len(conditions)), make([]int, 0, len(conditions))
		for patient := lo; patient < hi; patient++ {
			random := newStream(g.options.Seed, patient, forHealth)
			band := inpatientAges[random.pick(inpatientAgeTotals)]
			age := band.from + random.below(band.below-band.from)
			p := newPerson(&random, band.femaleShare)

			copy(odds, g.catalog.baseOdds[p.sex][age])
			found = g.catalog.drawConditions(&random, odds, p.frailty*coding, found[:0])
			for _, condition := range abstract(&random, found) {
				t.Events.Code = append(t.Events.Code, g.catalog.code(&random, condition))
			}
			closeEncounter(t, claims.Inpatient, age)
			closePatient(t, patient, p)
		}
	}
	return g, nil
}

// drawConditions draws each of the first len(odds) conditions in turn, at its odds times scale, and
// appends those found. Each changes the odds of later ones.
func (c *catalog) drawConditions(random *stream, odds []float64, scale float64, found []int) []int {
	for i := range odds {
		if random.odds(odds[i] * scale) {
			found = append(found, i)
			c.apply(i, odds[:cap(odds)])
		}
	}
	return found
}

// abstract orders a stay's conditions as a coder would: the reason for admission, then as many of
// the others as there are slots for, in no order.
func abstract(random *stream, found []int) []int {
	if len(found) == 0 {
		return append(found, len(conditions)-1)
	}
	principal := slices.IndexFunc(found, func(i int) bool { return conditions[i].course == severe })
	if principal < 0 {
		principal = random.below(len(found))
	}
	found[0], found[principal] = found[principal], found[0]
	for i := 1; i < len(found)-1; i++ {
		j := i + random.below(len(found)-i)
		found[i], found[j] = found[j], found[i]
	}
	return found[:min(len(found), slots)]
}
