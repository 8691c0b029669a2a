package review

import (
	"fmt"
	"math"
	"slices"
)

// A Design says how the reviewed charts were chosen.
type Design string

// The designs. The last two give no figure for the frame.
const (
	// Stratified charts come from stored waves.
	Stratified Design = "stratified"
	// Random charts have no stored draw, and are taken as a simple random sample.
	Random Design = "simple random"
	// Census charts are those of every episode.
	Census Design = "census"
	// Selected charts have no stored draw, and plainly are no random sample.
	Selected Design = "not random"
	// TooFew charts have been answered to speak for the flagged or the unflagged episodes.
	TooFew Design = "too few"
)

// A Sample is the reviewed charts of a frame, weighed to stand for it.
type Sample struct {
	Design Design
	// Episodes counts those that the figures speak of.
	Episodes int
	// Late counts the episodes that joined the frame after a wave was drawn. No figure speaks of them.
	Late int
	// Charts counts the sample's charts by label; the unreviewed ones are drawn and still to do.
	Charts [Case + 1]int
	// Outside counts the reviewed charts that are outside the frame, and Undrawn those inside that no
	// wave drew. Neither are in the sample.
	Outside, Undrawn int

	frame  *Frame
	labels []Label
	// members are the episodes that the figures speak of, and charts those in the sample.
	members, charts []int
	groups          []group
}

// A group is a stratum of one wave, with any neighbours that have no answer of their own.
type group struct {
	// pool are the episodes that it could have drawn, and answered and unanswered those that it did.
	// Unanswered ones are unsure or unavailable.
	pool, answered, unanswered []int
	drawn                      int
	// share is its wave's, and later the sum of those of later waves, to which its charts are known.
	share, later float64
}

// mass returns how many episodes the group's charts stand for.
func (g *group) mass() float64 { return g.share*float64(len(g.pool)) + g.later*float64(g.drawn) }

// spread returns the part of the mass that is in doubt, with the correction for a finite pool.
func (g *group) spread() float64 {
	pool, drawn, answered := float64(len(g.pool)), float64(g.drawn), float64(len(g.answered))
	return math.Sqrt(g.share*g.share*pool*(pool-answered) + g.later*(g.later+2*g.share)*drawn*(drawn-answered))
}

func (g *group) add(episode int, drawn bool, label Label) {
	g.pool = append(g.pool, episode)
	if !drawn {
		return
	}
	g.drawn++
	if label.Answered() {
		g.answered = append(g.answered, episode)
	} else if label != Unreviewed {
		g.unanswered = append(g.unanswered, episode)
	}
}

func (g *group) absorb(other *group) {
	g.pool, g.unanswered = append(g.pool, other.pool...), append(g.unanswered, other.unanswered...)
	g.drawn += other.drawn
}

// NewSample weighs the labels, of which there is one for each episode. If no wave has a reviewed
// chart, they are taken as a simple random sample of the frame, unless its rules or scores show that
// they plainly are not one.
func NewSample(f *Frame, waves []Wave, labels []Label) (*Sample, error) {
	h, err := checkedHistory(f, waves, labels)
	if err != nil {
		return nil, err
	}
	drawn, undrawn := 0, 0
	for _, episode := range h.members {
		if labels[episode] == Unreviewed {
			continue
		} else if h.drawnIn[episode] >= 0 {
			drawn++
		} else {
			undrawn++
		}
	}
	// Charts that were chosen with no regard to the waves will hold a few of theirs by chance.
	if len(waves) > 0 && undrawn > 0 && 2*drawn < min(undrawn, chartsIn(waves)) {
		return NewSample(f, nil, labels)
	}
	s := &Sample{frame: f, labels: labels, members: h.members, Episodes: len(h.members), Late: h.late}
	for episode, label := range labels {
		if label != Unreviewed && f.Episodes[episode].Outside {
			s.Outside++
		}
	}
	if len(waves) == 0 || drawn+undrawn == len(h.members) && undrawn > 0 {
		s.takeAsRandom(h.members)
	} else {
		s.Undrawn = undrawn
		s.stratify(h, waves)
	}
	for _, episode := range s.charts {
		s.Charts[labels[episode]]++
	}
	if !s.Representative() {
		s.groups = nil
	}
	return s, nil
}

func checkedHistory(f *Frame, waves []Wave, labels []Label) (*history, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	if len(labels) != len(f.Episodes) || slices.ContainsFunc(labels, func(l Label) bool { return l > Case }) {
		return nil, fmt.Errorf("the %d episodes need a label each, as Match gives them", len(f.Episodes))
	}
	return newHistory(f, waves)
}

func chartsIn(waves []Wave) (n int) {
	for i := range waves {
		n += len(waves[i].drawn)
	}
	return n
}

// Representative reports whether the charts can speak for the frame.
func (s *Sample) Representative() bool { return s.Design != Selected && s.Design != TooFew }

// Weights returns how many episodes each episode's chart stands for, which is 0 unless it is an
// answered chart of a representative sample.
func (s *Sample) Weights() []float64 {
	weights := make([]float64, len(s.labels))
	for _, g := range s.groups {
		for _, episode := range g.answered {
			weights[episode] = g.mass() / float64(len(g.answered))
		}
	}
	return weights
}

func (s *Sample) takeAsRandom(members []int) {
	g := group{share: 1}
	for _, episode := range members {
		g.add(episode, s.labels[episode] != Unreviewed, s.labels[episode])
	}
	s.groups, s.charts = []group{g}, slices.Concat(g.answered, g.unanswered)
	switch {
	case len(g.answered) == 0:
		s.Design = TooFew
	case g.drawn == len(members):
		s.Design = Census
	case plainlySelected(s.frame, members, s.charts):
		s.Design = Selected
	default:
		s.Design = Random
	}
}

func (s *Sample) stratify(h *history, waves []Wave) {
	s.Design = Stratified
	for _, episode := range h.members {
		if h.drawnIn[episode] >= 0 {
			s.charts = append(s.charts, episode)
		}
	}
	for _, flagged := range []bool{true, false} {
		half := h.half(flagged)
		groups := s.groupsOf(half, h, waves)
		if len(groups) == 0 && len(half) > 0 {
			s.Design = TooFew
		}
		s.groups = append(s.groups, groups...)
	}
}

// groupsOf returns the groups of one half. A wave's share is the one that, were there a single
// stratum, would weigh all charts alike; so a wave that exhausts the half takes it all. A wave with
// no answer in the half is passed over.
func (s *Sample) groupsOf(pool []int, h *history, waves []Wave) []group {
	var byWave [][]group
	var precisions []float64
	total := 0.0
	for w := range waves {
		groups := make([]group, len(waves[w].Strata))
		for _, episode := range pool {
			groups[h.stratum[w][episode]].add(episode, h.drawnIn[episode] == w, s.labels[episode])
		}
		groups, size, answered := collapse(groups, waves[w].Strata)
		if len(groups) == 0 {
			continue
		}
		const exhausted = 1e-12
		precision := max(answered, exhausted) / (max(size, 1) * max(size-answered, exhausted*exhausted))
		byWave, precisions, total = append(byWave, groups), append(precisions, precision), total+precision
		pool = slices.DeleteFunc(pool, func(episode int) bool { return h.drawnIn[episode] == w })
	}
	later := 0.0
	for w, groups := range slices.Backward(byWave) {
		for i := range groups {
			groups[i].share, groups[i].later = precisions[w]/total, later
		}
		later += precisions[w] / total
	}
	return slices.Concat(byWave...)
}

// collapse joins each stratum that has no answer to the nearest drawn one that has, and returns
// nothing if there is none. It also returns the size and the answers of all but the given strata.
func collapse(groups []group, strata []Stratum) (kept []group, size, answered float64) {
	for i := range groups {
		if len(groups[i].answered) > 0 || len(groups[i].pool) == 0 {
			continue
		}
		nearest := -1
		for j := range groups {
			if len(groups[j].answered) > 0 && !strata[j].Given && (nearest < 0 || max(i-j, j-i) < max(i-nearest, nearest-i)) {
				nearest = j
			}
		}
		if nearest < 0 {
			return nil, 0, 0
		}
		groups[nearest].absorb(&groups[i])
	}
	for i, g := range groups {
		if len(g.answered) == 0 {
			continue
		}
		kept = append(kept, g)
		if !strata[i].Given {
			size, answered = size+float64(len(g.pool)), answered+float64(len(g.answered))
		}
	}
	return kept, size, answered
}
