package review

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/claimml/claimml/metrics"
)

// An interval is read from this many replicates. Their seed is fixed, so it never changes.
const replicates = 4000

// A tabulation is a sample's table of flag against label, with its uncertainty.
//
// Each replicate draws every group's cells from the Dirichlet distribution of its counts (Rubin's
// Bayesian bootstrap). That alone has no doubt about a cell with no chart. So, as in the mid-P form of
// Fay and Feuer's interval for weighted counts (Fay and Kim, 2017), one more chart is imagined where
// it would weigh most: in half of the replicates it raises the figure, and in the others lowers it.
// For a small simple random sample this gives the mid-P Clopper-Pearson interval.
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
		g := &s.groups[i]
		table := groupTable{answered: float64(len(g.answered)), mass: g.mass(), spread: g.spread()}
		for _, episode := range g.answered {
			table.counts[cellOf(flags[episode], s.labels[episode] == Case)]++
		}
		var unseen cells
		for _, episode := range g.pool {
			if !s.labels[episode].Answered() {
				unseen[cellOf(flags[episode], false)]++
			}
		}
		agreeing, differing := table.counts, table.counts
		for _, episode := range g.unanswered {
			agreeing[cellOf(flags[episode], flags[episode])]++
			differing[cellOf(flags[episode], !flags[episode])]++
		}
		for cell, count := range table.counts {
			table.room[cell] = unseen[cell&^1] * (g.share + g.later)
			t.total[cell] += count * table.mass / table.answered
			weight := table.mass / (table.answered + float64(len(g.unanswered)))
			t.agreeing[cell] += agreeing[cell] * weight
			t.differing[cell] += differing[cell] * weight
		}
		t.groups = append(t.groups, table)
	}
	t.replicate()
	return t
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

func (t *tabulation) replicate() {
	if len(t.groups) == 0 {
		return
	}
	source := rand.NewPCG(1, 1)
	random := rand.New(source)
	var heaviest [4]int
	for cell := range heaviest {
		heaviest[cell] = t.heaviest(cell)
	}
	shares, sums := make([]cells, len(t.groups)), make([]float64, len(t.groups))
	t.replicates = make([]replicate, replicates)
	for r := range t.replicates {
		total := t.total
		for i := range t.groups {
			g := &t.groups[i]
			shares[i], sums[i] = dirichlet(g.counts, source)
			for cell, share := range shares[i] {
				total[cell] = max(0, total[cell]+g.spread*(share-g.counts[cell]/g.answered))
			}
		}
		imagined := random.ExpFloat64()
		for cell, i := range heaviest {
			moved := min(t.groups[i].spread*imagined/(sums[i]+imagined), t.groups[i].room[cell])
			with := total
			for from, share := range shares[i] {
				with[from] = max(0, with[from]-moved*share)
			}
			with[cell] += moved
			t.replicates[r][cell] = with
		}
	}
}

// dirichlet returns random shares, and the sum of the gamma variates that they came from.
func dirichlet(counts cells, source rand.Source) (shares cells, sum float64) {
	for cell, count := range counts {
		if count > 0 {
			shares[cell] = distuv.Gamma{Alpha: count, Beta: 1, Src: source}.Rand()
			sum += shares[cell]
		}
	}
	for cell := range shares {
		shares[cell] /= sum
	}
	return shares, sum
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

// revealed returns the counts of charts that a ratio gives away: its own, if its charts weigh the same.
func (t *tabulation) revealed(r ratio) []int {
	const same = 1e-6
	var part, rest, weight float64
	for _, g := range t.groups {
		if g.counts[r.part]+g.counts[r.rest] == 0 {
			continue
		}
		if weight > 0 && math.Abs(g.mass/g.answered/weight-1) > same {
			return nil
		}
		part, rest, weight = part+g.counts[r.part], rest+g.counts[r.rest], g.mass/g.answered
	}
	return []int{int(part), int(rest)}
}
