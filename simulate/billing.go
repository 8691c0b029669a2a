package simulate

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/codes"
)

// An item is a bill's choice among codes.
type item struct {
	codes  []codes.Code
	chance float64
}

func (b bill) items() []item {
	var items []item
	systems := []codes.System{codes.ICD10CM, codes.HCPCS, codes.ICD10PCS}
	for i, list := range []string{b.icd10cm, b.hcpcs, b.icd10pcs} {
		for field := range strings.FieldsSeq(list) {
			values, chance, optional := strings.Cut(field, ":")
			it := item{chance: 1}
			if optional {
				it.chance, _ = strconv.ParseFloat(chance, 64)
			}
			for value := range strings.SplitSeq(values, "|") {
				it.codes = append(it.codes, codes.Code{System: systems[i], Value: value})
			}
			items = append(items, it)
		}
	}
	return items
}

// A billing is the bills of [Anaphylaxis], made ready for drawing.
type billing struct {
	*catalog
	choices map[bill][]choice
}

// A choice is a billing's form of an item.
type choice struct {
	entry
	chance float64
}

var anaphylaxisBilling = sync.OnceValue(func() *billing {
	bills := append([]bill{{icd10cm: anaphylaxisCodes}, {icd10cm: afterVaccineCode}, uncodedAs, laterCare}, ordinaryBills[:]...)
	for _, s := range slices.Concat(caseScenes, miscodedScenes, followUpScenes, mimicScenes, lookalikeScenes, vaccineScenes) {
		bills = append(bills, s.bill)
	}
	var extra []codes.Code
	for _, b := range bills {
		for _, it := range b.items() {
			extra = append(extra, it.codes...)
		}
	}
	ready := &billing{newCatalog(codes.ICD10CM, extra...), map[bill][]choice{}}
	for _, b := range bills {
		var choices []choice
		for _, it := range b.items() {
			c := choice{chance: it.chance}
			weights := make([]float64, len(it.codes))
			for rank, code := range it.codes {
				c.codes, weights[rank] = append(c.codes, ready.id(code)), 1/float64(rank+1)
			}
			c.totals = runningTotals(weights...)
			choices = append(choices, c)
		}
		ready.choices[b] = choices
	}
	return ready
})

// draw appends the codes of a bill.
func (b *billing) draw(random *stream, of bill, to []claims.CodeID) []claims.CodeID {
	for _, c := range b.choices[of] {
		if random.chance(c.chance) {
			to = append(to, c.codes[random.pick(c.totals)])
		}
	}
	return to
}

// professional reports whether a code is a physician's service, which a facility does not bill.
func (b *billing) professional(id claims.CodeID) bool {
	code := b.codes[id]
	return code.System == codes.HCPCS && (strings.HasPrefix(code.Value, "99") || slices.Contains([]string{"31500", "92950", "93010"}, code.Value))
}

func pickScene(random *stream, scenes []scene) *scene {
	u := random.uniform()
	for i := range scenes {
		if u -= scenes[i].weight; u < 0 {
			return &scenes[i]
		}
	}
	return &scenes[len(scenes)-1]
}
