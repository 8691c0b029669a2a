package cohort

import (
	"cmp"
	"slices"

	"github.com/claimml/claimml/claims"
)

// A hit is a fact at which a rule is met.
type hit struct {
	// day is when it was met, and start the first day of all that it rests on.
	day, start claims.Day
	fact       int32
}

func compareHits(a, b hit) int {
	if a.day != b.day {
		return cmp.Compare(a.day, b.day)
	}
	return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.fact, b.fact))
}

// sortHits is quick where, as mostly, the hits are in order already.
func sortHits(hits []hit) {
	for i := 1; i < len(hits); i++ {
		if compareHits(hits[i-1], hits[i]) > 0 {
			slices.SortFunc(hits, compareHits)
			return
		}
	}
}

// eval pushes the hits of a rule on e.hits, in order, and returns where they begin.
func (e *engine) eval(r *rule) (first int) {
	first = len(e.hits)
	switch r.kind {
	case findRule:
		e.find(r)
	case anyRule, noneRule:
		for _, part := range r.parts {
			e.eval(part)
		}
	case allRule:
		e.all(r)
	}
	if len(e.hits) == first {
		return first
	}
	sortHits(e.hits[first:])
	if r.count > 1 {
		e.keep(first, counted(r, e.oncePerGroup(e.hits[first:])))
	}
	if r.washout > 0 {
		e.keep(first, e.washOut(r, e.hits[first:]))
	}
	return first
}

// keep cuts the hits from first on down to those kept, which were filtered in place.
func (e *engine) keep(first int, kept []hit) { e.hits = e.hits[:first+len(kept)] }

func (e *engine) find(r *rule) {
	if r.sex != claims.UnknownSex && r.sex != e.patientSex {
		return
	}
	for i := range e.facts {
		f := &e.facts[i]
		if r.codes != 0 && r.codes&f.codes == 0 || r.codes == 0 && f.person && !r.anyRow {
			continue
		}
		if r.settings != 0 && r.settings>>f.setting&1 == 0 {
			continue
		}
		if r.ages.limited && (len(e.table.Encounters.Age) == 0 || !r.ages.has(float64(e.table.Encounters.Age[f.encounter]))) {
			continue
		}
		e.hits = append(e.hits, hit{day: f.known, start: f.start, fact: int32(i)})
	}
}

// oncePerGroup keeps the first hit of each encounter or episode.
func (e *engine) oncePerGroup(hits []hit) []hit {
	if len(hits) < 2 {
		return hits
	}
	e.seen = slices.Grow(e.seen[:0], e.groups)[:e.groups]
	kept := hits[:0]
	for _, h := range hits {
		if seen := &e.seen[e.facts[h.fact].group]; !*seen {
			*seen, kept = true, append(kept, h)
		}
	}
	for _, h := range kept {
		e.seen[e.facts[h.fact].group] = false
	}
	return kept
}

// counted keeps each hit that ends a series of r.count hits, each r.apart days after the one before
// and all within r.within days. The series is taken to start with the earliest hit that it could.
func counted(r *rule, hits []hit) []hit {
	if r.windowed() {
		hits = hits[:firstFrom(hits, undated)]
	}
	// Working backwards, and packing at the end, leaves the hits that are still needed in place.
	kept := len(hits)
	for i := len(hits) - 1; i > 0; i-- {
		h, window := hits[i], hits[:i]
		if r.limited {
			window = window[firstFrom(window, h.day-claims.Day(r.within)):]
		}
		if endsSeries(r, window, h.day) {
			kept--
			hits[kept] = hit{day: h.day, start: min(h.start, window[0].start), fact: h.fact}
		}
	}
	n := copy(hits, hits[kept:])
	sortHits(hits[:n])
	return hits[:n]
}

// endsSeries reports whether the earlier hits complete a series that ends on the day.
func endsSeries(r *rule, earlier []hit, day claims.Day) bool {
	if r.apart == 0 {
		return len(earlier) >= r.count-1
	}
	for range r.count - 1 {
		n := firstFrom(earlier, day-claims.Day(r.apart)+1)
		if n == 0 {
			return false
		}
		day, earlier = earlier[n-1].day, earlier[:n-1]
	}
	return true
}

// firstFrom returns the index of the first hit on or after the day.
func firstFrom(hits []hit, day claims.Day) int {
	lo, hi := 0, len(hits)
	for lo < hi {
		if mid := int(uint(lo+hi) / 2); hits[mid].day < day {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo
}

// washOut drops the hits that have a washout code in the days before their start.
func (e *engine) washOut(r *rule, hits []hit) []hit {
	// Time is in half days, so that a stay that ends on a hit's first day falls just before it.
	e.halves = e.halves[:0]
	for i := range e.facts {
		if f := &e.facts[i]; f.codes&r.washoutCodes != 0 && f.through != undated {
			half := 2 * int(f.through)
			if f.from < f.through {
				half--
			}
			e.halves = append(e.halves, half)
		}
	}
	slices.Sort(e.halves)
	return slices.DeleteFunc(hits, func(h hit) bool {
		i, _ := slices.BinarySearch(e.halves, 2*(int(h.start)-r.washout)-1)
		return h.day == undated || i < len(e.halves) && e.halves[i] < 2*int(h.start)
	})
}
