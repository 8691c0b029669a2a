package study

import (
	"cmp"
	"slices"

	"github.com/claimml/claimml/report"
)

// The columns of every table of counts.
const (
	caseColumn = iota
	controlColumn
)

// The sets of rows.
const (
	trainSet = iota
	testSet
)

// A census counts an outcome's cases and controls: in each set, and there by each trait.
type census struct {
	sets   []report.Group
	traits []traitCensus
	// scoredSet is the set that has scores.
	scoredSet int
}

// A traitCensus has the levels of a trait that hold any row, in either set.
type traitCensus struct {
	name   string
	levels []string
	groups [2][]report.Group // by set and level
	// scoredLevel is the index into levels for each scored row.
	scoredLevel []uint16
}

func newCensus(o *Outcome) census {
	c := census{scoredSet: testSet}
	if o.Internal != "" {
		c.scoredSet = trainSet
	}
	sets := [2]Rows{o.Train, o.Test}
	var names []string
	var counters [2]counter
	for set, rows := range sets {
		counters[set] = newCounter(rows)
		c.sets = append(c.sets, counters[set].count(nil, 1)[0])
		for _, trait := range rows.Traits {
			if !slices.Contains(names, trait.Name) {
				names = append(names, trait.Name)
			}
		}
	}
	for _, name := range names {
		traits := [2]Trait{o.Train.trait(name), o.Test.trait(name)}
		if t := countTrait(traits, counters, c.scoredSet); len(t.levels) > 1 || len(t.levels) == 1 && t.levels[0] != unknownLevel {
			c.traits = append(c.traits, t)
		}
	}
	return c
}

// trait returns the named trait; where the rows lack it, it is unknown for each.
func (r Rows) trait(name string) Trait {
	for _, trait := range r.Traits {
		if trait.Name == name && len(trait.Level) > 0 {
			return trait
		}
	}
	return Trait{name, []string{unknownLevel}, make([]uint16, len(r.Labels))}
}

// countTrait joins the levels of the two sets by name, and counts them.
func countTrait(traits [2]Trait, counters [2]counter, scoredSet int) traitCensus {
	t := traitCensus{name: traits[0].Name}
	used := map[string]bool{}
	for _, trait := range traits {
		has := make([]bool, len(trait.Levels))
		for _, level := range trait.Level {
			has[level] = true
		}
		for level, name := range trait.Levels {
			used[name] = used[name] || has[level]
		}
	}
	index := map[string]uint16{}
	for _, name := range slices.Concat(traits[0].Levels, traits[1].Levels) {
		if _, seen := index[name]; !seen && used[name] && name != unknownLevel {
			index[name], t.levels = uint16(len(t.levels)), append(t.levels, name)
		}
	}
	if used[unknownLevel] {
		index[unknownLevel], t.levels = uint16(len(t.levels)), append(t.levels, unknownLevel)
	}
	for set, trait := range traits {
		joined := make([]uint16, len(trait.Levels))
		for level, name := range trait.Levels {
			joined[level] = index[name]
		}
		level := make([]uint16, len(trait.Level))
		for row, own := range trait.Level {
			level[row] = joined[own]
		}
		t.groups[set] = counters[set].count(level, len(t.levels))
		if set == scoredSet {
			t.scoredLevel = level
		}
	}
	return t
}

// A counter counts the rows of one set, and the patients behind them.
type counter struct {
	Rows
	// order lists the rows so that a patient's are adjacent; nil if they already are.
	order []uint32
}

func newCounter(rows Rows) counter {
	c := counter{Rows: rows}
	if !slices.IsSorted(rows.Patients) {
		c.order = make([]uint32, len(rows.Patients))
		for row := range c.order {
			c.order[row] = uint32(row)
		}
		slices.SortFunc(c.order, func(a, b uint32) int { return cmp.Compare(rows.Patients[a], rows.Patients[b]) })
	}
	return c
}

// count returns a group for each level. A nil level puts all rows in the first.
func (c counter) count(level []uint16, levels int) []report.Group {
	const anyColumn = 2
	type tally struct {
		rows     [2]int
		patients [3]int
		last     [3]int // the patient last counted, from 1
	}
	tallies := make([]tally, levels)
	for i := range c.Labels {
		row, t, column := i, &tallies[0], controlColumn
		if c.order != nil {
			row = int(c.order[i])
		}
		if level != nil {
			t = &tallies[level[row]]
		}
		if c.Labels[row] {
			column = caseColumn
		}
		t.rows[column]++
		if c.Patients == nil {
			continue
		}
		for _, column := range [...]int{column, anyColumn} {
			if patient := int(c.Patients[row]) + 1; t.last[column] != patient {
				t.last[column] = patient
				t.patients[column]++
			}
		}
	}
	groups := make([]report.Group, levels)
	for i, t := range tallies {
		if c.Patients == nil {
			t.patients = [3]int{t.rows[0], t.rows[1], t.rows[0] + t.rows[1]}
		}
		groups[i] = report.Group{Records: t.rows[:], Patients: t.patients[:anyColumn], AllPatients: t.patients[anyColumn]}
	}
	return groups
}

// A Tally is the size of a set of rows.
type Tally struct {
	Rows     report.Count `json:"rows"`
	Cases    report.Count `json:"cases"`
	Controls report.Count `json:"controls"`
}

// tallies returns the groups' counts under the rule. They are parts of whole, and would sum to it,
// so they are suppressed where it is.
func tallies(rule report.Rule, groups []report.Group, whole Tally) []Tally {
	table := rule.Cross(groups)
	made := make([]Tally, len(groups))
	for i, cells := range table.Cells {
		made[i] = Tally{
			table.Rows[i].Unless(whole.Rows),
			cells[caseColumn].Unless(whole.Cases), cells[controlColumn].Unless(whole.Cases),
		}
	}
	return made
}
