package svm

import (
	"slices"

	"github.com/claimml/claimml/internal/kernel"
)

const (
	// panelRows keeps a panel's distances and sums in the first-level cache.
	panelRows = 1024
	// A panel stores a column in full if more than one in denseEvery of its points have it.
	denseEvery = 24
)

// A panel holds a few points by column: common columns in full, for vector arithmetic, and rare ones
// as lists. Both round alike, so a kernel value does not depend on what else is in the panel.
type panel struct {
	spans   []span // for each column
	dense   []float32
	entries []entry
	// lengths has the points' squared lengths, padded to a multiple of kernel.DenseLanes.
	lengths, distances []float32
}

// A span is a column's range of entries or, if end is negative, its start in dense.
type span struct{ start, end int }

type entry struct {
	point int32
	value float32
}

// padded returns the number of sums that a panel of n points writes.
func padded(n int) int { return (n + kernel.DenseLanes - 1) / kernel.DenseLanes * kernel.DenseLanes }

// zeros returns n zeros, in the slice's memory if that is enough.
func zeros[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

// fill makes the panel that of the points from lo to hi.
func (p *panel) fill(from *points, lo, hi int) {
	n := padded(hi - lo)
	p.spans, p.lengths, p.distances = zeros(p.spans, from.width), zeros(p.lengths, n), zeros(p.distances, n)
	for _, j := range from.columns[from.start[lo]:from.start[hi]] {
		p.spans[j].end++
	}
	var dense, entries int
	for j, s := range p.spans {
		if count := s.end; count*denseEvery > n {
			p.spans[j] = span{dense, -1}
			dense += n
		} else {
			p.spans[j] = span{entries, entries}
			entries += count
		}
	}
	p.dense, p.entries = zeros(p.dense, dense), zeros(p.entries, entries)
	for i := range hi - lo {
		x := from.at(lo + i)
		p.lengths[i] = x.squaredLength()
		for k, j := range x.columns {
			if s := &p.spans[j]; s.end < 0 {
				p.dense[s.start+i] = x.values[k]
			} else {
				p.entries[s.end] = entry{int32(i), x.values[k]}
				s.end++
			}
		}
	}
}

// addKernel adds amount·exp(-gamma·|x-y|²) to the sum of each point y of the panel. The sums are padded.
func (p *panel) addKernel(sums []float64, amount float64, x point, gamma float32) {
	distances := p.distances
	copy(distances, p.lengths)
	for k, j := range x.columns {
		factor := -2 * x.values[k]
		if s := p.spans[j]; s.end < 0 {
			kernel.AddScaled32(distances, factor, p.dense[s.start:])
		} else {
			for _, e := range p.entries[s.start:s.end] {
				distances[e.point] += float32(factor * e.value) // the conversion forbids a fused add
			}
		}
	}
	kernel.AddGaussian(sums[:len(distances)], amount, distances, x.squaredLength(), gamma)
}
