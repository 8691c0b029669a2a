package review

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/claimml/claimml/metrics"
)

const (
	// An interval is read from this many replicates. Their seed is fixed, so it never changes.
	replicates = 4000
	// smoothingCharts keep a group whose few charts agree from passing for certain.
	smoothingCharts = 1
)

// A tabulation is a sample's table of flag against label, with its uncertainty.
//
// Each replicate draws every group's cells from the Dirichlet distribution of its counts (Rubin's
// Bayesian bootstrap). That has too little doubt about a cell with few charts or none. So, as in the
// mid-P form of Fay and Feuer's interval for weighted counts (Fay and Kim, 2017), one more chart is
// imagined where it would weigh most: half the time it raises the figure, and half the time lowers it.
type tabulation struct {
	groups []groupTable
	// total is the estimate; agreeing and differing are those were non-response to bear out the flags, or not.
	total, agreeing, differing cells
	replicates                 []replicate
}

type groupTable struct {
	counts                 cells
	answered, mass, spread float64
	// room is how much of the mass could be in each cell without a chart's showing it.
	room cells
}

// A replicate has, for each cell, the totals with the imagined chart in that cell.
type replicate [4]cells

func (s *Sample) tabulate(flags []bool) *tabulation {
	t := &tabulation{}
	for i := range s.groups {
		t.add(&s.groups[i], flags, s.labels)
	}
	if len(t.groups) > 0 {
		t.replicate()
	}
	return t
}

func (t *tabulation) add(g *group, flags []bool, labels []Label) {
	table := groupTable{answered: float64(len(g.answered)), mass: g.mass(), spread: g.spread()}
	for _, episode := range g.answered {
		table.counts[cellOf(flags[episode], labels[episode] == Case)]++
	}
	var unseen cells
	for _, episode := range g.pool {
		if !labels[episode].Answered() {
			unseen[cellOf(flags[episode], false)]++
			unseen[cellOf(flags[episode], true)]++
		}
	}
	agreeing, differing := table.counts, table.counts
	for _, episode := range g.unanswered {
		agreeing[cellOf(flags[episode], flags[episode])]++
		differing[cellOf(flags[episode], !flags[episode])]++
	}
	for cell, count := range table.counts {
		table.room[cell] = unseen[cell] * (g.share + g.later)
		t.total[cell] += count * (table.mass / table.answered)
		weight := table.mass / (table.answered + float64(len(g.unanswered)))
		t.agreeing[cell] += agreeing[cell] * weight
		t.differing[cell] += differing[cell] * weight
	}
	t.groups = append(t.groups, table)
}

// heaviest returns the group in which one more chart of a cell would stand for most.
func (t *tabulation) heaviest(cell int) int {
	best, most := 0, 0.0
	for i, g := range t.groups {
		if weight := min(g.spread/(g.answered+1), g.room[cell]); weight > most {
			best, most = i, weight
		}
	}
	return best
}

// smoothed returns a group's counts with [smoothingCharts] more, which follow the whole sample's
// shares of cases among the flagged and the unflagged.
func (t *tabulation) smoothed(g *groupTable) cells {
	counts := g.counts
	for cell := range counts {
		if whole := t.total[cell] + t.total[otherLabel(cell)]; whole > 0 && g.room[cell] > 0 {
			counts[cell] += smoothingCharts * g.room[cell] / (g.room[truePositive] + g.room[trueNegative]) * t.total[cell] / whole
		}
	}
	return counts
}

func (t *tabulation) replicate() {
	source := rand.NewPCG(1, 1)
	t.replicates = make([]replicate, replicates)
	totals := slices.Repeat([]cells{t.total}, replicates)
	for i := range t.groups {
		g := &t.groups[i]
		if g.spread == 0 {
			continue
		}
		counts := t.smoothed(g)
		sum := counts[0] + counts[1] + counts[2] + counts[3]
		// The scale gives the shares the variance of the group's own charts.
		scale := g.spread * math.Sqrt((sum+1)/g.answered)
		for r := range totals {
			for cell, share := range dirichlet(counts, source) {
				totals[r][cell] += scale * (share - counts[cell]/sum)
			}
		}
	}
	random := rand.New(source)
	for cell := range len(cells{}) {
		g := &t.groups[t.heaviest(cell)]
		for r, total := range totals {
			// The imagined chart's share of its group is Beta(1, n).
			moved := min(g.spread*(1-math.Pow(random.Float64(), 1/g.answered)), g.room[cell])
			for from := range total {
				total[from] = max(0, total[from]-moved*g.counts[from]/g.answered)
			}
			total[cell] += moved
			t.replicates[r][cell] = total
		}
	}
}

func dirichlet(counts cells, source rand.Source) (shares cells) {
	sum := 0.0
	for cell, count := range counts {
		if count > 0 {
			shares[cell] = distuv.Gamma{Alpha: count, Beta: 1, Src: source}.Rand()
			sum += shares[cell]
		}
	}
	for cell := range shares {
		shares[cell] /= sum
	}
	return shares
}

func (t *tabulation) figure(r ratio) Figure {
	value := r.of(t.total)
	if math.IsNaN(value) {
		return unknownFigure()
	}
	values := make([]float64, 0, 2*len(t.replicates))
	for i := range t.replicates {
		with := &t.replicates[i]
		values = append(values, r.of(with[r.part]), r.of(with[r.rest]))
	}
	agreeing, differing := r.of(t.agreeing), r.of(t.differing)
	return Figure{
		Estimate: intervalOf(value, values),
		Least:    min(value, agreeing, differing), Most: max(value, agreeing, differing),
		counts: t.revealed(r),
	}
}

// intervalOf returns a value with the middle 95% of its replicates.
func intervalOf(value float64, values []float64) metrics.Estimate {
	values = slices.DeleteFunc(values, math.IsNaN)
	if len(values) == 0 {
		return metrics.Estimate{Value: value, Low: 0, High: 1, SE: math.NaN()}
	}
	slices.Sort(values)
	tail := len(values) / 40
	return metrics.Estimate{
		Value: value, Low: min(value, values[tail]), High: max(value, values[len(values)-1-tail]), SE: stat.StdDev(values, nil),
	}
}

// revealed returns the counts of charts that a ratio gives away: those of the cases and the
// non-cases, its denominator, and its two cells if its charts weigh the same.
func (t *tabulation) revealed(r ratio) []int {
	const same = 1e-6
	var counts cells
	least, most := math.Inf(1), 0.0
	for _, g := range t.groups {
		for cell, count := range g.counts {
			counts[cell] += count
		}
		if g.counts[r.part]+g.counts[r.rest] > 0 {
			least, most = min(least, g.mass/g.answered), max(most, g.mass/g.answered)
		}
	}
	revealed := []int{int(counts[truePositive] + counts[falseNegative]), int(counts[falsePositive] + counts[trueNegative])}
	// A figure of a few charts tells their labels, and its interval their number, whatever they weigh.
	revealed = append(revealed, int(counts[r.part]+counts[r.rest]))
	if most-least < same*most {
		revealed = append(revealed, int(counts[r.part]), int(counts[r.rest]))
	}
	return revealed
}
