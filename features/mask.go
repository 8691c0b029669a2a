package features

import (
	"math"
	"slices"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/codes"
)

// A Mask says which events a model must not see.
type Mask struct {
	// Target and Exclude hide each set's codes, the cut codes that may be in it, and the ready-made
	// groups and DRGs that may have been derived from it.
	Target  codes.Set
	Exclude []codes.Set
	// Groups hides every code that rolls up to one of these features.
	Groups []codes.Code
}

// Sets returns the target and the excluded sets.
func (m Mask) Sets() []codes.Set { return append([]codes.Set{m.Target}, m.Exclude...) }

// derivedFrom lists, for each system whose codes are assigned from other codes, the systems that
// may hold the same fact. Whoever assigned them used a table that we cannot see, so a set with
// codes of such a system hides all of them; a code table at hand rebuilds the groups from what is left.
var derivedFrom = map[codes.System][]codes.System{
	codes.CCS:          {codes.ICD9CM, codes.ICD10CM, codes.SNOMED, codes.CCSR},
	codes.CCSR:         {codes.ICD9CM, codes.ICD10CM, codes.SNOMED, codes.CCS},
	codes.DRG:          {codes.ICD9CM, codes.ICD10CM, codes.SNOMED, codes.CCS, codes.CCSR, codes.ICD9PCS, codes.ICD10PCS, codes.CCSProcedure},
	codes.CCSProcedure: {codes.ICD9PCS, codes.ICD10PCS, codes.HCPCS},
	codes.ATC:          {codes.NDC, codes.RxNorm},
}

// hidden says, for each code of the dictionary, whether the mask hides it.
func (m Mask) hidden(d *dictionary) []bool {
	sets, derived := m.Sets(), map[codes.System]bool{}
	for _, set := range sets {
		for system, sources := range derivedFrom {
			for _, source := range set.Systems() {
				derived[system] = derived[system] || slices.Contains(sources, source)
			}
		}
	}
	ready := m.ownGroups(d)
	inGroups := make([]bool, len(d.features))
	for _, group := range m.Groups {
		if id, known := d.featureIDs[group]; known {
			inGroups[id] = true
		}
	}
	hidden := make([]bool, len(d.codes))
	for id, code := range d.codes {
		hidden[id] = derived[code.System] || ready[code] ||
			slices.ContainsFunc(d.rollup.at(id), func(feature uint32) bool { return inGroups[feature] }) ||
			slices.ContainsFunc(sets, func(set codes.Set) bool { return d.vocab.Match(set, code) != codes.Outside })
	}
	return hidden
}

// ownGroups returns the groups, in systems of the user's own, to which a table sends masked codes.
func (m Mask) ownGroups(d *dictionary) map[codes.Code]bool {
	if !slices.ContainsFunc(d.codes, func(code codes.Code) bool { return !code.System.Known() }) {
		return nil
	}
	groups := map[codes.Code]bool{}
	for _, set := range m.Sets() {
		for _, group := range d.vocab.GroupsHolding(set) {
			groups[group] = !group.System.Known()
		}
	}
	return groups
}

// A View is units as a mask leaves them.
type View struct {
	units *Units
	mask  Mask
	// hidden and target say, for each code, whether it is masked and whether it is the target's own.
	hidden, target []bool
}

// View returns the units as the mask leaves them.
func (u *Units) View(mask Mask) *View {
	d := u.dictionary
	v := &View{u, mask, mask.hidden(d), make([]bool, len(d.codes))}
	for id, hidden := range v.hidden {
		v.target[id] = hidden && d.vocab.Match(mask.Target, d.codes[id]) == codes.Inside
	}
	return v
}

// Age returns unit i's age in years, or NaN: the highest among the encounters that remain.
func (v *View) Age(i int) float32 { return v.moment(i).age }

// Date returns the date of unit i's latest remaining event, or of the encounter that it stands for.
func (v *View) Date(i int) claims.Day {
	if v.units.date != nil {
		return v.units.date[i]
	}
	return v.moment(i).date
}

// Empty says that unit i has no code left.
func (v *View) Empty(i int) bool {
	return !slices.ContainsFunc(v.units.history.at(i), func(code uint32) bool { return !v.hidden[code] })
}

// moment takes age and date from the codes that remain, else from the encounters that never had
// one. Masked events give them only where nothing else is left, and the target's own come last, so
// that deleting those changes nothing.
func (v *View) moment(i int) moment {
	u := v.units
	unit := u.facts[i]
	if unit.kind == sole {
		return unit.moment
	}
	const visible, masked, target = 0, 1, 2
	moments, best := [...]moment{never, never, never}, target
	for entry := u.history.start[i]; entry < u.history.start[i+1]; entry++ {
		kind := visible
		if code := u.history.values[entry]; v.target[code] {
			kind = target
		} else if v.hidden[code] {
			kind = masked
		}
		moments[kind].extend(u.latest[entry])
		best = min(best, kind)
	}
	if best != visible && unit.kind != noBare {
		return unit.moment
	}
	if math.IsNaN(float64(moments[best].age)) {
		moments[best].age = unit.age
	}
	return moments[best]
}
