package cohort

import (
	"cmp"
	"slices"

	"github.com/claimml/claimml/claims"
)

// all pushes the hits of an all rule. They are those of its first part, the anchors, that each other
// part has a hit for, or for a none has not. An anchor is then dated when the last of them was known.
func (e *engine) all(r *rule) {
	first := e.eval(r.parts[0])
	count := len(e.hits) - first
	if count == 0 {
		return
	}
	// The anchors stay as they are, for their dates, beside a copy that is worked on.
	e.hits = append(e.hits, e.hits[first:]...)
	e.waitForDischarge(r, e.hits[first+count:])
	for _, part := range r.parts[1:] {
		if count == 0 {
			break
		}
		others := e.hits[e.eval(part):]
		anchors, results := e.hits[first:first+count], e.hits[first+count:first+2*count]
		t := r.timing
		if part.kind == noneRule {
			t = part.timing
		}
		e.index(t.same, others)
		kept := 0
		for i, anchor := range anchors {
			if result, ok := e.join(anchor, results[i], others, t, part.kind == noneRule); ok {
				anchors[kept], results[kept] = anchor, result
				kept++
			}
		}
		e.hits, count = append(e.hits[:first+kept], results[:kept]...), kept
	}
	e.hits = append(e.hits[:first], e.hits[first+count:]...)
}

// waitForDischarge dates the anchors in a stay no earlier than its end, if the rule looks at the whole stay.
func (e *engine) waitForDischarge(r *rule, results []hit) {
	if r.same&sameStay == 0 && !slices.ContainsFunc(r.parts, func(p *rule) bool { return p.kind == noneRule && p.same&sameStay != 0 }) {
		return
	}
	for i := range results {
		if discharge := e.facts[results[i].fact].discharge; discharge != undated {
			results[i].day = max(results[i].day, discharge)
		}
	}
}

// join adds one part's hits to an anchor's result so far, and reports whether that still stands.
func (e *engine) join(anchor, result hit, others []hit, t timing, none bool) (hit, bool) {
	if t.windowed() && anchor.day == undated {
		return result, false
	}
	var i int
	switch {
	case t.same != 0:
		i = e.firstSharing(t.same, anchor, len(others))
	case none && t.limited:
		i = firstFrom(others, anchor.day-claims.Day(t.within))
	case t.windowed():
		i = firstInWindow(others, anchor.day, t)
	}
	found := i < len(others) && (others[i].day != undated || !t.windowed())
	if none {
		return result, !found || others[i].day > result.day
	}
	if found {
		result.day, result.start = max(result.day, others[i].day), min(result.start, others[i].start)
	}
	return result, found
}

// firstInWindow returns the index of the first hit that lies as far from the day as t asks, or len(hits).
func firstInWindow(hits []hit, day claims.Day, t timing) int {
	apart, within := claims.Day(t.apart), claims.Day(t.within)
	if !t.ordered {
		i := 0
		if t.limited {
			i = firstFrom(hits, day-within)
		}
		if i < len(hits) && hits[i].day <= day-apart {
			return i
		}
	}
	i := firstFrom(hits, day+apart)
	if i < len(hits) && t.limited && hits[i].day > day+within {
		return len(hits)
	}
	return i
}

// A share says that a hit has a day, stay, encounter or episode.
type share struct {
	key int64
	hit int
}

func compareShares(a, b share) int {
	return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.hit, b.hit))
}

// key names the fact's day, stay, encounter or episode, if it has one. what has a single bit.
func (f *fact) key(what sharing) (key int64, ok bool) {
	var value int32
	switch what {
	case sameDay:
		value = int32(f.through)
	case sameStay:
		value = int32(f.discharge)
	case sameEncounter:
		value = f.encounter
	case sameEpisode:
		value = f.group
	}
	return int64(what)<<32 + int64(value), value != int32(undated)
}

// index prepares hits for [engine.firstSharing].
func (e *engine) index(same sharing, hits []hit) {
	e.shares = e.shares[:0]
	for rest := same; rest != 0; rest &= rest - 1 {
		for i, h := range hits {
			if key, ok := e.facts[h.fact].key(rest & -rest); ok {
				e.shares = append(e.shares, share{key, i})
			}
		}
	}
	slices.SortFunc(e.shares, compareShares)
}

// firstSharing returns the index of the first of the n indexed hits that shares something with the anchor, or n.
func (e *engine) firstSharing(same sharing, anchor hit, n int) int {
	for rest := same; rest != 0; rest &= rest - 1 {
		key, ok := e.facts[anchor.fact].key(rest & -rest)
		if i, _ := slices.BinarySearchFunc(e.shares, share{key, 0}, compareShares); ok && i < len(e.shares) && e.shares[i].key == key {
			n = min(n, e.shares[i].hit)
		}
	}
	return n
}
