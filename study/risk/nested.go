package risk

import (
	"slices"

	"github.com/claimml/claimml/learn"
	"github.com/claimml/claimml/study"
)

// A rowSet has a bit for each unit of a run: the training side's, and then the test side's.
type rowSet []uint64

func (s rowSet) within(other rowSet) bool {
	for i, word := range s {
		if word&^other[i] != 0 {
			return false
		}
	}
	return true
}

// members are the units that one target's public counts are of.
type members struct{ rows, cases rowSet }

// add appends a side's units.
func (m *members) add(side outcomes) {
	for labels := range slices.Chunk(side.labels, 64) {
		var rows, cases uint64
		for bit, label := range labels {
			if label != learn.Unknown {
				rows |= 1 << bit
			}
			if label == learn.Case {
				cases |= 1 << bit
			}
		}
		m.rows, m.cases = append(m.rows, rows), append(m.cases, cases)
	}
}

// protectAcross suppresses the public counts of each target that would give a small count when set
// against another target's, or against the number of patients that all targets start from.
func (r *run) protectAcross(targets []*Target) {
	if len(targets) < 2 {
		return
	}
	rule, shared := r.rule(), r.steps[len(r.steps)-1].Remaining
	for i, t := range targets {
		own := r.ownSteps(t)
		if rule.Small(shared - own[len(own)-1].Remaining) {
			t.Evaluation.WithholdCounts()
		}
		for _, other := range targets {
			if n := (study.Nesting{Rows: t.members.rows.within(other.members.rows), Cases: t.members.cases.within(other.members.cases)}); n.Rows || n.Cases {
				t.Evaluation.Within(other.Evaluation, n)
			}
		}
		// The last step is the cohort, which has been judged above.
		t.withheldSteps = slices.Repeat([]bool{t.Evaluation.Public.Rows.Suppressed()}, len(own))
		for step, s := range own[:len(own)-1] {
			t.withheldSteps[step] = t.withheldSteps[step] || rule.Small(shared-s.Remaining) ||
				slices.ContainsFunc(targets[:i], func(other *Target) bool { return r.nearAt(step, t, other) })
		}
	}
}

// nearAt reports whether two targets differ by a small count after one of their own steps.
func (r *run) nearAt(step int, a, b *Target) bool {
	bar := r.ownBars(a.Target)[step]
	difference := a.flow.all.After(bar) - b.flow.all.After(bar)
	return r.rule().Small(difference, -difference)
}
