package cohort

import (
	"cmp"
	"math"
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

// sortHits inserts where, as mostly, the hits are few.
func sortHits(hits []hit) {
	if len(hits) > 24 {
		slices.SortFunc(hits, compareHits)
		return
	}
	for i := 1; i < len(hits); i++ {
		for j := i; j > 0 && hits[j-1].day >= hits[j].day && compareHits(hits[j-1], hits[j]) > 0; j-- {
			hits[j-1], hits[j] = hits[j], hits[j-1]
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
	if len(e.hits) < first+max(r.count, 1) {
		e.keep(first, nil)
		return first
	}
	if len(e.hits) > first+1 {
		sortHits(e.hits[first:])
	}
	if r.count > 1 {
		e.keep(first, e.counted(r, e.oncePerGroup(e.hits[first:])))
	}
	if r.washout > 0 {
		e.keep(first, e.washOut(r, e.hits[first:]))
	}
	return first
}

// keep cuts the hits from first on down to those kept, which were filtered in place.
func (e *engine) keep(first int, kept []hit) { e.hits = e.hits[:first+len(kept)] }

func (e *engine) find(r *rule) {
	if !e.hasSex(r.sex) {
		return
	}
	// Every fact is written and only some are kept, since a branch on the setting is unpredictable.
	n, facts, settings := len(e.hits), e.facts, cmp.Or(r.settings, math.MaxUint8)
	hits := slices.Grow(e.hits, len(facts))[:n+len(facts)]
	for i := range facts {
		f := &facts[i]
		if r.codes&f.codes == 0 && (r.codes != 0 || f.person && !r.anyRow) || r.ages.limited && !r.ages.has(e.ageAt(f)) {
			continue
		}
		hits[n] = hit{day: f.known, start: f.start, fact: int32(i)}
		n += int(settings >> (f.setting & 7) & 1)
	}
	e.hits = hits[:n]
}

func (e *engine) ageAt(f *fact) float64 {
	if len(e.table.Encounters.Age) == 0 {
		return math.NaN()
	}
	return float64(e.table.Encounters.Age[f.encounter])
}

// oncePerGroup keeps the first hit of each encounter or episode.
func (e *engine) oncePerGroup(hits []hit) []hit {
	rising := true
	for i := 1; i < len(hits); i++ {
		rising = rising && e.facts[hits[i-1].fact].group < e.facts[hits[i].fact].group
	}
	if rising {
		return hits
	}
	// Episodes number at most len(e.facts), and take the places before the patient's encounters.
	first, end := e.table.EncountersOf(e.patient)
	e.seen = append(e.seen[:0], make([]bool, len(e.facts)+end-first)...)
	return slices.DeleteFunc(hits, func(h hit) bool {
		place := int(e.facts[h.fact].group)
		if place >= 0 {
			place -= first
		}
		seen := e.seen[len(e.facts)+place]
		e.seen[len(e.facts)+place] = true
		return seen
	})
}

// counted keeps each hit that ends a series of r.count hits, each r.apart days after the one before
// and all within r.within days. The series is taken to start with the earliest hit that it could.
func (e *engine) counted(r *rule, hits []hit) []hit {
	if r.windowed() && hits[len(hits)-1].day == undated {
		hits = hits[:firstFrom(hits, undated)]
	}
	kept := e.series[:0]
	for first, i := 0, seriesEnd(r, hits, 0); i < len(hits); {
		if h := hits[i]; !r.limited || int(h.day-hits[first].day) <= r.within {
			kept = append(kept, hit{day: h.day, start: min(h.start, hits[first].start), fact: h.fact})
			i++
		} else {
			first++
			i = max(i, seriesEnd(r, hits, first))
		}
	}
	e.series = kept
	sortHits(kept)
	return hits[:copy(hits, kept)]
}

// seriesEnd returns the earliest hit that ends a series which starts with hit i, or len(hits).
func seriesEnd(r *rule, hits []hit, i int) int {
	for n := 1; n < r.count && i < len(hits); n++ {
		next := hits[i].day + claims.Day(r.apart)
		if i++; i < len(hits) && hits[i].day < next {
			i += firstFrom(hits[i:], next)
		}
	}
	return i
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
