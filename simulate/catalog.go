package simulate

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/codes"
)

// oldest is the highest age with rates of its own.
const oldest = 99

// conditions lists the chronic conditions first, so that a bit mask can hold a patient's.
var conditions = slices.Concat(chronicConditions, acuteConditions, rareConditions)

// A catalog is the conditions, made ready for drawing in one code system.
type catalog struct {
	// codes is sorted, and ends with those of the person system.
	codes           []codes.Code
	enrolled, death claims.CodeID
	entries         []entry
	// baseOdds has, by sex and age, each condition's odds for an inpatient with no other.
	baseOdds [claims.Male + 1][oldest + 1][]float64
}

// An entry is a catalog's form of one condition.
type entry struct {
	codes   []claims.CodeID
	totals  []float64 // running totals of the codes' weights
	effects []effect
}

// An effect multiplies the odds of a later condition.
type effect struct {
	on    int
	ratio float64
}

var (
	icd9Catalog  = sync.OnceValue(func() *catalog { return newCatalog(codes.ICD9CM) })
	icd10Catalog = sync.OnceValue(func() *catalog { return newCatalog(codes.ICD10CM) })
)

func catalogOf(system codes.System) (*catalog, error) {
	switch system {
	case "", codes.ICD9CM:
		return icd9Catalog(), nil
	case codes.ICD10CM:
		return icd10Catalog(), nil
	}
	return nil, fmt.Errorf("cannot simulate diagnoses in %q: choose icd9cm or icd10cm", system)
}

// newCatalog returns the catalog of a system, whose codes also include the extra ones.
func newCatalog(system codes.System, extra ...codes.Code) *catalog {
	c := &catalog{entries: make([]entry, len(conditions))}
	c.assignCodes(system, extra)
	index := map[string]int{}
	for i, cond := range conditions {
		for name, ratio := range cond.given {
			cause := &c.entries[index[name]]
			cause.effects = append(cause.effects, effect{i, ratio})
		}
		index[cond.name] = i
	}
	for _, sex := range []claims.Sex{claims.Female, claims.Male} {
		for age := range oldest + 1 {
			for i := range conditions {
				c.baseOdds[sex][age] = append(c.baseOdds[sex][age], conditions[i].odds(sex, age))
			}
		}
	}
	return c
}

// assignCodes gives each code to the first condition that lists it, so no record has one twice.
// Within a condition, weights fall as a power of the rank (Zipf's law).
func (c *catalog) assignCodes(system codes.System, extra []codes.Code) {
	taken := map[string]bool{}
	c.codes = append([]codes.Code{codes.Death, codes.Enrolled}, extra...)
	lists := make([][]string, len(conditions))
	for i, cond := range conditions {
		patterns := cond.icd9
		if system == codes.ICD10CM {
			patterns = cond.icd10
		}
		for pattern := range strings.FieldsSeq(patterns) {
			for _, value := range expand(pattern) {
				if !taken[value] {
					taken[value] = true
					c.codes = append(c.codes, codes.Code{System: system, Value: value})
					lists[i] = append(lists[i], value)
				}
			}
		}
	}
	slices.SortFunc(c.codes, codes.Compare)
	c.codes = slices.Compact(c.codes)
	c.death, c.enrolled = c.id(codes.Death), c.id(codes.Enrolled)

	for i, list := range lists {
		power := -2.0
		if conditions[i].rare {
			power = -1.1
		}
		weights := make([]float64, len(list))
		for rank, value := range list {
			c.entries[i].codes = append(c.entries[i].codes, c.id(codes.Code{System: system, Value: value}))
			weights[rank] = math.Pow(float64(rank+1), power)
		}
		c.entries[i].totals = runningTotals(weights...)
	}
}

// id returns the id of one of the catalog's codes.
func (c *catalog) id(code codes.Code) claims.CodeID {
	at, _ := slices.BinarySearchFunc(c.codes, code, codes.Compare)
	return claims.CodeID(at)
}

// expand returns the codes that a pattern stands for. Brackets hold a choice of characters and
// ranges: 250[0-2]1 is 25001, 25011 and 25021.
func expand(pattern string) []string {
	head, rest, found := strings.Cut(pattern, "[")
	if !found {
		return []string{pattern}
	}
	choice, rest, _ := strings.Cut(rest, "]")
	tails := expand(rest)
	var values []string
	for i := 0; i < len(choice); i++ {
		first, last := choice[i], choice[i]
		if i+2 < len(choice) && choice[i+1] == '-' {
			last = choice[i+2]
			i += 2
		}
		for char := first; char <= last; char++ {
			for _, tail := range tails {
				values = append(values, head+string(char)+tail)
			}
		}
	}
	return values
}

func (c *condition) odds(sex claims.Sex, age int) float64 {
	if c.only != claims.UnknownSex && c.only != sex || age < c.from || c.below > 0 && age >= c.below {
		return 0
	}
	odds := c.share / (1 - c.share)
	if c.decade > 0 {
		odds *= math.Pow(c.decade, float64(age-60)/10)
	}
	if c.female > 0 && sex == claims.Female {
		odds *= c.female
	}
	return odds
}

// code draws one of a condition's codes.
func (c *catalog) code(random *stream, condition int) claims.CodeID {
	e := &c.entries[condition]
	return e.codes[random.pick(e.totals)]
}

// apply multiplies the odds of the conditions that the given one makes more or less likely.
func (c *catalog) apply(condition int, odds []float64) {
	for _, e := range c.entries[condition].effects {
		odds[e.on] *= e.ratio
	}
}
