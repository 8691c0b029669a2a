package cohort

import (
	"math/bits"

	"github.com/claimml/claimml/claims"
)

// gatherBlock returns the facts of the events that are in any set, for the patients lo to hi-1.
func (e *engine) gatherBlock(lo, hi int) []fact {
	t := e.table
	encounter := t.Patients.First[lo]
	rows := e.pick(t.Encounters.First[encounter], t.Encounters.First[t.Patients.First[hi]])
	for i := range rows {
		r := &rows[i]
		encounter = holderOf(t.Encounters.First, encounter, r.event)
		r.encounter, r.code = encounter, t.Events.Code[r.event]
	}
	e.rows, e.picked = rows, e.factsOf(rows, e.picked)
	return e.picked
}

// fillRows reads the rows' dates and settings. Picked rows lie far apart, so the loop is kept short
// and its branches predictable: that lets its loads from memory overlap.
func fillRows(t *claims.Table, rows []row) {
	dates, ends, starts, settings := t.Events.Date, t.Events.End, t.Encounters.Date, t.Encounters.Setting
	for i := range rows {
		r := &rows[i]
		if r.start = dayAt(starts, int(r.encounter)); r.code != claims.NoCode {
			r.date, r.end = dayAt(dates, int(r.event)), dayAt(ends, int(r.event))
		} else {
			r.date, r.end = r.start, claims.NoDay
		}
		if len(settings) > 0 {
			r.setting = settings[r.encounter]
		}
	}
}

// pick returns a row for each of the events first to end-1 that is in a set. It tests 64 at a time.
func (e *engine) pick(first, end uint32) []row {
	picks, used, ids := e.rows[:0], e.used, e.table.Events.Code[:end]
	for ; first+64 <= end; first += 64 {
		var word uint64
		for i := 56; i >= 0; i -= 8 {
			c := ids[int(first)+i:][:8]
			low := uint64(used[c[0]]) + 2*uint64(used[c[1]]) + 4*(uint64(used[c[2]])+2*uint64(used[c[3]]))
			high := uint64(used[c[4]]) + 2*uint64(used[c[5]]) + 4*(uint64(used[c[6]])+2*uint64(used[c[7]]))
			word = word<<8 | high<<4 | low
		}
		for ; word != 0; word &= word - 1 {
			picks = append(picks, row{event: first + uint32(bits.TrailingZeros64(word))})
		}
	}
	for ; first < end; first++ {
		if used[ids[first]] != 0 {
			picks = append(picks, row{event: first})
		}
	}
	return picks
}

// holderOf returns the encounter that holds an event, or the patient who holds an encounter, given
// each holder's first item and a holder that is not after it. It steps eight at a time, and counts its
// way through the last eight without a branch.
func holderOf(firsts []uint32, holder, item uint32) uint32 {
	begun := func(first uint32) uint32 { return uint32((uint64(first) - uint64(item) - 1) >> 63) }
	for ; int(holder)+8 < len(firsts); holder += 8 {
		if f := firsts[holder:][:9]; f[8] > item {
			return holder + begun(f[1]) + begun(f[2]) + begun(f[3]) + begun(f[4]) + begun(f[5]) + begun(f[6]) + begun(f[7])
		}
	}
	for firsts[holder+1] <= item {
		holder++
	}
	return holder
}
