package cases

import (
	"cmp"
	"math"
	"slices"

	"github.com/claimml/claimml/cohort"
	"github.com/claimml/claimml/learn"
)

// A group is where minimal curation puts an episode.
type group uint8

const (
	probable group = iota
	possible
	mimic
	background
	// doubtful episodes have no case code, and yet too much sign of the outcome to be controls.
	doubtful
	groupCount
)

var groupNames = [groupCount]string{"probable", "possible", "mimic", "background", "set aside"}

// groupSizes are the most episodes that are drawn from each group.
type groupSizes [groupCount]int

var paperSizes = groupSizes{probable: 500, possible: 500, mimic: 500, background: 1000}

// sizes returns those that the filtered model trains on: all that there are, up to where more only cost time.
func (r *run) sizes(may allowed) groupSizes {
	const most, controlsPerCase, leastControls, mostControls = 50_000, 60, 20_000, 150_000
	if r.Paper {
		return paperSizes
	}
	cases := r.tally(func(i int) bool { return may(i) && r.isMinimalCase(i) })
	controls := min(max(controlsPerCase*cases.episodes, leastControls), mostControls)
	return groupSizes{probable: most, mimic: min(controls, most), background: controls}
}

// fewestCases is the fewest training patients with a case from whom a model is learned.
const fewestCases = 20

func (r *run) groupOf(i int) group {
	switch marks := r.episodes[i].marks; {
	case marks.Has(cohort.Coded) && (marks.Has(cohort.Treated) || r.Definition.Treatment.Empty()):
		return probable
	case marks.Has(cohort.Coded):
		return possible
	case marks.Has(cohort.Ruled | cohort.Treated | cohort.Doubtful):
		return doubtful
	case marks.Has(cohort.Mimicked):
		return mimic
	}
	return background
}

// A labelling is some episodes, in the order of their keys, with the labels to train on.
type labelling struct {
	rows  []int32
	cases []bool
	// offset turns the sample's log-odds into those of the episodes that it was drawn from.
	offset float64
}

// An allowed says which episodes may be trained on.
type allowed func(i int) bool

// draw returns up to n of the rows, at random, and leaves the rest behind them.
func (r *run) draw(rows []int32, n int) []int32 {
	r.sortByKey(rows)
	return rows[:min(n, len(rows))]
}

func (r *run) sortByKey(rows []int32) {
	slices.SortFunc(rows, func(a, b int32) int { return cmp.Compare(r.episodes[a].key, r.episodes[b].key) })
}

// label draws up to n cases from those that pass a test, and controls from the mimic and
// background groups.
func (r *run) label(may allowed, isCase func(i int) bool, n int, sizes groupSizes) labelling {
	cases := r.where(func(i int) bool { return may(i) && isCase(i) })
	l := labelling{rows: r.draw(cases, n)}
	drawnCases, controls := len(l.rows), 0
	for _, g := range []group{mimic, background} {
		members := r.where(func(i int) bool { return may(i) && r.groupOf(i) == g })
		l.rows, controls = slices.Concat(l.rows, r.draw(members, sizes[g])), controls+len(members)
	}
	l.offset = math.Log(float64(len(l.rows)-drawnCases)/float64(controls)) - math.Log(float64(drawnCases)/float64(len(cases)))
	r.sortByKey(l.rows)
	for _, row := range l.rows {
		l.cases = append(l.cases, isCase(int(row)))
	}
	return l
}

// isMinimalCase says whether minimal curation trains on an episode as a case.
func (r *run) isMinimalCase(i int) bool {
	g := r.groupOf(i)
	return g == probable || g == possible && r.fewProbable
}

// patientsIn counts the patients behind a labelling's cases, and behind its controls.
func (r *run) patientsIn(l labelling) (cases, controls int) {
	seen := map[bool]map[uint64]bool{true: {}, false: {}}
	for i, row := range l.rows {
		seen[l.cases[i]][r.episodes[row].patient] = true
	}
	return len(seen[true]), len(seen[false])
}

// task returns a labelling's rows of a matrix that has a row for every episode.
func (r *run) task(x *learn.Matrix, l labelling) learn.Task {
	return learn.Task{X: x.Pick(l.rows), Y: l.cases, Groups: r.patientsOf(l.rows)}
}

func (r *run) patientsOf(rows []int32) []uint64 {
	patients := make([]uint64, len(rows))
	for i, row := range rows {
		patients[i] = r.episodes[row].patient
	}
	return patients
}

// dataOf returns a task as a learner takes it.
func dataOf(task learn.Task) learn.Data {
	labels := make([]learn.Label, len(task.Y))
	for i, isCase := range task.Y {
		if isCase {
			labels[i] = learn.Case
		}
	}
	return learn.Data{Rows: task.X, Labels: [][]learn.Label{labels}, Groups: task.Groups}
}
