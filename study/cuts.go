package study

import (
	"slices"

	"github.com/claimml/claimml/metrics"
	"github.com/claimml/claimml/report"
)

// curveSpacing is the least gain in sensitivity plus false positive rate from one point of a curve
// to the next, so a curve has about a hundred points however many rows there are.
const curveSpacing = 0.02

// A cutSet holds the only places where a ranking is cut for a report.
//
// Each point of a curve, each bin and each threshold tells how many cases and controls lie above
// a cut, and any two of them how many lie between. So all of them draw on one set, in which no
// two cuts have a small number of cases or controls between them.
type cutSet struct {
	ranking *metrics.Ranking
	rule    report.Rule
	cuts    []int  // ascending, with both ends
	barred  []bool // by cut; nil if none is
}

func newCutSet(ranking *metrics.Ranking, rule report.Rule) *cutSet {
	return &cutSet{ranking: ranking, rule: rule, cuts: []int{0, ranking.Len()}}
}

// offer adds a cut if it is safe beside those in the set, and reports whether the set has it.
func (s *cutSet) offer(cut int) bool {
	at, found := slices.BinarySearch(s.cuts, cut)
	if found {
		return true
	}
	if !s.ranking.Separates(cut) || s.barred != nil && s.barred[cut] || !s.apart(s.cuts[at-1], cut) || !s.apart(cut, s.cuts[at]) {
		return false
	}
	s.cuts = slices.Insert(s.cuts, at, cut)
	return true
}

func (s *cutSet) apart(from, to int) bool {
	casesAbove, controlsAbove := s.ranking.Flagged(from)
	cases, controls := s.ranking.Flagged(to)
	return !s.rule.Small(cases-casesAbove, controls-controlsAbove)
}

// curve adds what cuts it can between those in the set, and returns the points of all.
func (s *cutSet) curve() []metrics.Point {
	along := func(cut int) float64 {
		point := s.ranking.Point(cut)
		return point.Sensitivity + point.FalsePositiveRate
	}
	for i, cut := 0, 1; cut < s.ranking.Len(); cut++ {
		if cut == s.cuts[i+1] || s.ranking.Separates(cut) && along(cut)-along(s.cuts[i]) >= curveSpacing && s.offer(cut) {
			i++
		}
	}
	points := make([]metrics.Point, len(s.cuts))
	for i, cut := range s.cuts {
		points[i] = s.ranking.Point(cut)
	}
	return points
}

// at returns the cut of the set that stands for a risk threshold. A bin that the threshold falls
// within is flagged whole if its mean risk reaches the threshold.
func (s *cutSet) at(risk float64) int {
	at, found := slices.BinarySearch(s.cuts, s.ranking.CutAt(risk))
	if found || s.ranking.MeanScore(s.cuts[at-1], s.cuts[at]) >= risk {
		return s.cuts[at]
	}
	return s.cuts[at-1]
}

// barNear bars each cut that all but follows the lines between subgroups, as the cuts of a model
// of age and sex do: its counts less the subgroups' would be small. It takes each row's level, and
// the levels' counts as they are shown.
func (s *cutSet) barNear(level []uint16, groups []report.Group, shown []Tally) {
	if s.rule.Smallest() == 1 {
		return
	}
	if s.barred == nil {
		s.barred = make([]bool, s.ranking.Len()+1)
	}
	rows, byClass := newStrays(len(groups)), [2]*strays{newStrays(len(groups)), newStrays(len(groups))}
	for l, group := range groups {
		for column, n := range group.Records {
			rows.add(l, n, shown[l].Rows)
			byClass[column].add(l, n, shown[l].Cases)
		}
	}
	casesAbove := 0
	for rank := range s.ranking.Len() {
		l, column := level[s.ranking.Row(rank)], controlColumn
		if cases, _ := s.ranking.Flagged(rank + 1); cases > casesAbove {
			column, casesAbove = caseColumn, cases
		}
		rows.flag(l)
		byClass[column].flag(l)
		if s.rule.Small(rows.count, byClass[caseColumn].count, byClass[controlColumn].count) {
			s.barred[rank+1] = true
		}
	}
}

// strays counts the fewest rows that would have to change sides for a cut to part no subgroup.
// The levels whose counts are suppressed are one subgroup, since only their sum is known.
type strays struct {
	part         []int // by level
	above, below []int // by part
	count        int
}

func newStrays(levels int) *strays {
	return &strays{part: make([]int, levels), above: make([]int, levels+1), below: make([]int, levels+1)}
}

func (s *strays) add(level, rows int, shown report.Count) {
	if !shown.Suppressed() {
		s.part[level] = level + 1
	}
	s.below[s.part[level]] += rows
}

// flag moves one row of a level above the cut.
func (s *strays) flag(level uint16) {
	part := s.part[level]
	above, below := s.above[part], s.below[part]
	s.above[part], s.below[part] = above+1, below-1
	s.count += min(above+1, below-1) - min(above, below)
}
