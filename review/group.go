package review

import "math"

// A group is a stratum of one wave, with any neighbours that have no answer of their own.
type group struct {
	// pool are the episodes that it could have drawn. Of those that it did, unanswered ones are
	// unsure or unavailable.
	pool, drawn, answered, unanswered []int
	// share is its wave's, and later the sum of those of later waves, to which its charts are known.
	share, later float64
}

// mass returns how many episodes the group's charts stand for.
func (g *group) mass() float64 { return g.share*float64(len(g.pool)) + g.later*float64(len(g.drawn)) }

// spread returns the part of the mass that is in doubt, with the correction for a finite pool.
func (g *group) spread() float64 {
	pool, drawn, answered := float64(len(g.pool)), float64(len(g.drawn)), float64(len(g.answered))
	return math.Sqrt(g.share*g.share*pool*(pool-answered) + g.later*(g.later+2*g.share)*drawn*(drawn-answered))
}

func (g *group) add(episode int, drawn bool, label Label) {
	g.pool = append(g.pool, episode)
	if !drawn {
		return
	}
	g.drawn = append(g.drawn, episode)
	if label.Answered() {
		g.answered = append(g.answered, episode)
	} else if label != Unreviewed {
		g.unanswered = append(g.unanswered, episode)
	}
}

func (g *group) absorb(other *group) {
	g.pool, g.drawn = append(g.pool, other.pool...), append(g.drawn, other.drawn...)
	g.unanswered = append(g.unanswered, other.unanswered...)
}
