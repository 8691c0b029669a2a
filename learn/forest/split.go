package forest

import (
	"math/bits"

	"github.com/claimml/claimml/internal/kernel"
)

const batch = kernel.Batch

// A split is a test and the tally of the draws that pass it.
type split struct {
	column, test uint32
	// bin is the last bin of a number column that fails.
	bin     int
	passing tally
}

// A search is the state of the search for one node's split.
type search struct {
	all  tally
	best split
	// score is the best split's, and ties is how many columns have reached it; 0 if there is no split yet.
	score float64
	ties  int

	counts [batch]tally
	// histogram holds the tally of each bin of a number column, and present the bins that have any.
	histogram [maxBins]tally
	present   [maxBins / 64]uint64
	bins      []int
}

// findSplit returns the best split among the node's candidate columns, or nil if there is none.
// Where no candidate varies it draws on until one does, as scikit-learn does: the first to vary in a
// random order is a random one of those that vary in the next hand, so those are all scored alike.
func (g *grower) findSplit(f *frame, set []kernel.Block, all tally) *split {
	s, d := &g.search, &g.deck
	s.all, s.score, s.ties = all, 0, 0
	start := d.cut(g.training, &g.random)
	for lo, end := start, start+len(d.order); lo < end; {
		hi, drawingOn := min(lo+g.Candidates, end), lo > start
		first, last := int(d.slotsBefore[lo]), int(d.slotsBefore[hi])
		for i := first; i < last; i += batch {
			slots := (*[batch]uint32)(d.slots[i:])
			varied := kernel.CountBits(&s.counts, set, f.flags, f.stride, slots, f.caseWords, all) & (1<<min(last-i, batch) - 1)
			for ; varied != 0; varied &= varied - 1 {
				j := bits.TrailingZeros32(varied) % batch
				if g.takes(g.purity(s.counts[j]), drawingOn) {
					s.best = flagSplit(g.column[slots[j]], s.counts[j])
				}
			}
		}
		for _, column := range d.others[lo-first : hi-last] {
			if candidate, score := g.tryColumn(f, set, column); g.takes(score, drawingOn) {
				s.best = candidate
			}
		}
		if s.ties > 0 {
			return &s.best
		}
		if lo = hi; g.StopAtConstant {
			break
		}
	}
	return nil
}

func flagSplit(column uint32, passing tally) split {
	return split{column: column, test: column + 1, passing: passing}
}

// takes reports whether a column's split of this score becomes the best. Ties go to a random one.
func (g *grower) takes(score float64, drawingOn bool) bool {
	s := &g.search
	if score < s.score || score == 0 {
		return false
	}
	if drawingOn {
		score = 0
	}
	if score > s.score || s.ties == 0 {
		s.score, s.ties = score, 1
		return true
	}
	s.ties++
	return g.random.below(s.ties) == 0
}

// purity returns Σ cases²/weight over the sides of a split, which rises as Gini impurity falls. It
// is positive, since the node has cases, but 0 if a side is too small.
func (g *grower) purity(passing tally) float64 {
	failing := g.search.all - passing
	if min(sizeOf(passing), sizeOf(failing)) < g.MinLeaf {
		return 0
	}
	a, b := g.CaseWeight*float64(casesOf(passing)), g.CaseWeight*float64(casesOf(failing))
	m, n := a+float64(controlsOf(passing)), b+float64(controlsOf(failing))
	return (a*a*n + b*b*m) / (m * n)
}

// tryColumn returns the best split on a rare flag or a number, and its purity.
func (g *grower) tryColumn(f *frame, set []kernel.Block, column uint32) (split, float64) {
	if int(column) < g.X.FlagColumns() {
		passing := f.countRare(set, column)
		return flagSplit(column, passing), g.purity(passing)
	}
	s, number := &g.search, int(column)-g.X.FlagColumns()
	values, bins := &g.numbers[number], &g.splits.Numbers[number]
	for _, first := range g.list(f, set, s.all) {
		d := f.draws[first]
		bin := values.bin(d.row) % maxBins
		s.histogram[bin] += f.tallyAt(int(first/64), d.times)
		s.present[bin/64] |= 1 << (bin % 64)
	}
	s.bins = s.bins[:0]
	for w := range bins.Missing()/64 + 1 {
		for ; s.present[w] != 0; s.present[w] &= s.present[w] - 1 {
			s.bins = append(s.bins, 64*w+bits.TrailingZeros64(s.present[w]))
		}
	}

	var (
		best          split
		score         float64
		missingPasses bool
	)
	missing, above := s.histogram[bins.Missing()], s.all
	for i, bin := range s.bins {
		above -= s.histogram[bin]
		if s.histogram[bin] = 0; i+1 == len(s.bins) {
			break
		}
		// The threshold lies midway between the node's values. Missing ones may go either way; if
		// the node has none, they will follow the larger side.
		middle := (bin + s.bins[i+1] - 1) / 2
		if above == missing {
			middle = bins.Missing() - 1
		}
		if p := g.purity(above); p > score {
			score, best.bin, best.passing, missingPasses = p, middle, above, missing != 0 || 2*sizeOf(above) > sizeOf(s.all)
		}
		if missing == 0 {
			continue
		}
		if p := g.purity(above - missing); p > score {
			score, best.bin, best.passing, missingPasses = p, middle, above-missing, false
		}
	}
	best.column, best.test = column, bins.Test(best.bin, missingPasses)
	return best, score
}
