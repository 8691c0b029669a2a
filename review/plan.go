package review

import (
	"cmp"
	"math"
	"slices"
)

const (
	// A half has a band of scores for every so many charts, up to a limit.
	chartsPerBand, mostBands = 12, 4
	// leastCharts in each stratum show how it varies.
	leastCharts = 2
	// priorCharts is how many answers the scores count for, in guessing a stratum's share of cases.
	priorCharts = 20
)

// A band is a stratum of a wave in the making.
type band struct {
	Stratum
	// members are all its episodes, and pool those that are neither drawn nor reviewed.
	members, pool []int
	// share is the guess at its share of cases.
	share float64
}

// A planner lays out the next wave.
type planner struct {
	*history
	frame  *Frame
	labels []Label
}

func (p *planner) open(episode int) bool {
	return p.drawnIn[episode] < 0 && p.labels[episode] == Unreviewed
}

func (p *planner) openIn(episodes []int) []int {
	return slices.DeleteFunc(slices.Clone(episodes), func(episode int) bool { return !p.open(episode) })
}

func (p *planner) score(episode int) float64 {
	if p.frame.Model.Scores == nil {
		return 0.5
	}
	return min(max(p.frame.Model.Scores[episode], 0), 1)
}

func (p *planner) called(episode int) int {
	return indicator(p.frame.Model.Flags != nil && p.frame.Model.Flags[episode])
}

// bands shares out n charts, or as many as are left. The flagged episodes get half, or their share
// of the episodes if that is more; no label affects that, as the waves' shares require.
func (p *planner) bands(n int) []band {
	flagged, unflagged := p.half(true), p.half(false)
	openFlagged, openUnflagged := len(p.openIn(flagged)), len(p.openIn(unflagged))
	n = min(n, openFlagged+openUnflagged)
	toFlagged := min(max((n+1)/2, n*openFlagged/max(openFlagged+openUnflagged, 1)), openFlagged)
	return slices.Concat(p.bandsOf(flagged, true, toFlagged), p.bandsOf(unflagged, false, n-toFlagged))
}

// bandsOf cuts a half into bands, from the highest scores down, and shares n charts among them.
func (p *planner) bandsOf(half []int, flagged bool, n int) []band {
	if len(half) == 0 {
		return nil
	}
	slices.SortFunc(half, func(a, b int) int {
		if order := cmp.Or(p.called(b)-p.called(a), cmp.Compare(p.score(b), p.score(a))); order != 0 {
			return order
		}
		return cmp.Compare(p.keys[a], p.keys[b])
	})
	// No share is taken to be so near 0 or 1 that the half's charts could not show it.
	floor, scale := 0.25/float64(n+1), p.scale(half)
	clamp := func(share float64) float64 { return min(max(share, floor), 1-floor) }

	var bands []band
	for _, members := range p.cut(half, n, func(episode int) float64 { return deviation(clamp(scale * p.score(episode))) }) {
		b := band{Stratum: Stratum{Flagged: flagged, Low: 1}, members: members, pool: p.openIn(members)}
		b.Episodes = len(b.pool)
		var prior, cases, answers float64
		for _, episode := range members {
			b.Low, b.High = min(b.Low, p.score(episode)), max(b.High, p.score(episode))
			prior += clamp(scale*p.score(episode)) / float64(len(members))
			cases, answers = cases+float64(indicator(p.labels[episode] == Case)), answers+float64(indicator(p.labels[episode].Answered()))
		}
		b.share = clamp((cases + priorCharts*prior) / (answers + priorCharts))
		bands = append(bands, b)
	}
	allocate(bands, n)
	return bands
}

// scale returns the factor by which the answers so far say that the scores are off.
func (p *planner) scale(half []int) float64 {
	observed, expected := 1.0, 1.0
	for _, episode := range half {
		if p.labels[episode].Answered() {
			observed, expected = observed+float64(indicator(p.labels[episode] == Case)), expected+p.score(episode)
		}
	}
	return observed / expected
}

func deviation(share float64) float64 { return math.Sqrt(share * (1 - share)) }

// cut parts sorted episodes where the model's flag changes, and each side into runs with equal sums
// of the deviation, which Neyman's rule then gives equal charts. It never parts tied scores.
func (p *planner) cut(sorted []int, n int, deviation func(episode int) float64) (runs [][]int) {
	sum := func(episodes []int) (total float64) {
		for _, episode := range episodes {
			total += deviation(episode)
		}
		return total
	}
	sides := [][]int{sorted}
	if at := slices.IndexFunc(sorted, func(episode int) bool { return p.called(episode) == 0 }); at > 0 && n >= 2*leastCharts {
		sides = [][]int{sorted[:at], sorted[at:]}
	}
	each := sum(sorted) / float64(min(max(n/chartsPerBand, 1), mostBands))
	for _, side := range sides {
		total := sum(side)
		step := total / max(math.Round(total/each), 1)
		first, run := 0, 0.0
		for i, episode := range side {
			if run >= step && p.score(episode) != p.score(side[i-1]) {
				runs, first, run = append(runs, side[first:i]), i, 0
			}
			run += deviation(episode)
		}
		runs = append(runs, side[first:])
	}
	return runs
}

// allocate follows Neyman, n ∝ N·sqrt(p(1-p)), in whole numbers: each chart goes where it lowers the
// variance most (Wright, 2012).
func allocate(bands []band, n int) {
	gain := func(b *band) float64 {
		switch {
		case b.Charts == b.Episodes:
			return 0
		case b.Charts < leastCharts:
			return math.MaxFloat64 / float64(b.Charts+1)
		}
		return float64(b.Episodes) * deviation(b.share) / math.Sqrt(float64(b.Charts)*float64(b.Charts+1))
	}
	for range n {
		best := &bands[0]
		for i := range bands {
			if gain(&bands[i]) > gain(best) {
				best = &bands[i]
			}
		}
		best.Charts++
	}
}
