package cohort_test

import (
	"cmp"
	"math"
	"slices"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/codes"
	"github.com/claimml/claimml/cohort"
)

// The naive engine follows docs/definitions.md word for word. It compares every event with every
// other, and shares no code with the real one.

const never = math.MaxInt32

// A row is an event with all that the rules ask of it.
type row struct {
	code             codes.Code
	encounter, unit  int
	episode          int // or -1
	setting          claims.Setting
	age              float32
	date, dated      int
	start, known     int
	stayEnd          int
	care, inHospital bool
}

type naiveHit struct{ day, start, row int }

type naive struct {
	rows []row
	sex  claims.Sex
}

// endsClaim reports whether an event is dated, as a reader dates a diagnosis, at the end of its claim.
func endsClaim(v event) bool { return v.code.System == "test" && v.end != noDay && v.date == v.end }

func newNaive(p patient, episodes bool) *naive {
	n := &naive{sex: p.sex}
	for i, e := range p.encounters {
		for _, v := range e.events {
			r := row{code: v.code, encounter: i, unit: i, episode: -1, setting: e.setting, age: e.age, stayEnd: never}
			r.date, r.dated, r.start = int(v.date), int(v.date), int(e.date())
			if endsClaim(v) {
				r.date = r.start
			} else if v.end != noDay && v.code.System == "test" && e.setting == claims.Inpatient {
				r.dated = int(v.end)
			}
			if v.date == noDay {
				r.date, r.dated, r.start = never, never, never
			}
			r.known = r.dated
			r.care = v.date != noDay && v.code.System != codes.Person && e.setting != claims.Pharmacy
			r.inHospital = r.care && e.setting == claims.Inpatient
			n.rows = append(n.rows, r)
		}
	}
	original := slices.Clone(n.rows)
	for i := range n.rows {
		r := &n.rows[i]
		if !r.care {
			continue
		}
		if from, through, ok := grow(original, r.date, 0, func(o row) bool { return o.inHospital }); ok && from <= r.date {
			r.stayEnd = through
		}
		if episodes {
			from, through, _ := grow(original, r.date, 1, func(o row) bool { return o.care })
			r.episode, r.start, r.known = from, from, through+1
			r.unit = original[slices.IndexFunc(original, func(o row) bool { return o.care && o.date == from })].encounter
			for _, o := range original {
				if o.care && from <= o.date && o.date <= through {
					r.setting = max(r.setting, o.setting)
				}
			}
		}
	}
	return n
}

// grow widens a day to the run of the chosen rows that lie no more than slack days apart.
func grow(rows []row, day, slack int, chosen func(row) bool) (from, through int, ok bool) {
	from, through = day, day
	for range rows {
		for _, o := range rows {
			if chosen(o) && o.date <= through+slack && o.dated >= from-slack {
				from, through, ok = min(from, o.date), max(through, o.dated), true
			}
		}
	}
	return from, through, ok
}

func inOrder(hits []naiveHit) []naiveHit {
	slices.SortFunc(hits, func(a, b naiveHit) int { return cmp.Or(a.day-b.day, a.start-b.start, a.row-b.row) })
	return hits
}

func (n *naive) eval(s *spec) (hits []naiveHit) {
	switch s.kind {
	case "":
		for i, r := range n.rows {
			if (s.codes == nil && r.code.System != codes.Person || slices.Contains(s.codes, r.code)) && (s.settings == nil || slices.Contains(s.settings, r.setting)) &&
				(s.sex == 0 || s.sex == n.sex) && (s.minAge == 0 || r.age >= float32(s.minAge)) {
				hits = append(hits, naiveHit{r.known, r.start, i})
			}
		}
	case "any", "none":
		for _, part := range s.parts {
			hits = append(hits, n.eval(part)...)
		}
	case "all":
		hits = n.all(s)
	}
	if hits = inOrder(hits); s.count > 1 {
		hits = inOrder(count(s, n.distinct(hits)))
	}
	if s.washout > 0 {
		hits = slices.DeleteFunc(hits, func(h naiveHit) bool {
			return h.day == never || slices.ContainsFunc(n.rows, func(r row) bool {
				return slices.Contains(s.washedOut(), r.code) && r.date < h.start && r.dated <= h.start && h.start-r.dated <= s.washout
			})
		})
	}
	return hits
}

func (n *naive) distinct(hits []naiveHit) (kept []naiveHit) {
	for _, h := range hits {
		if !slices.ContainsFunc(kept, func(k naiveHit) bool { return n.share("episode", k, h) }) {
			kept = append(kept, h)
		}
	}
	return kept
}

func count(s *spec, hits []naiveHit) (kept []naiveHit) {
	windowed := s.within >= 0 || s.apart >= 0
	// series returns the earliest of the hits with which a series of the given length can start,
	// if it ends with hit i and lies within the window that ends on the last day; or -1.
	var series func(i, length, last int) int
	series = func(i, length, last int) int {
		if length == 1 {
			return i
		}
		first := -1
		for j := range i {
			if hits[i].day-hits[j].day >= s.apart && (s.within < 0 || last-hits[j].day <= s.within) {
				if k := series(j, length-1, last); k >= 0 && (first < 0 || k < first) {
					first = k
				}
			}
		}
		return first
	}
	for i, h := range hits {
		if first := series(i, s.count, h.day); first >= 0 && (!windowed || h.day != never) {
			kept = append(kept, naiveHit{h.day, min(h.start, hits[first].start), h.row})
		}
	}
	return kept
}

func (n *naive) share(what string, a, b naiveHit) bool {
	x, y := n.rows[a.row], n.rows[b.row]
	switch what {
	case "day":
		return x.dated == y.dated && x.dated != never
	case "stay":
		return x.stayEnd == y.stayEnd && x.stayEnd != never
	case "episode":
		return x.episode == y.episode && (x.episode >= 0 || x.encounter == y.encounter)
	}
	return x.encounter == y.encounter
}

func (n *naive) related(t specTiming, anchor, other naiveHit, none bool) bool {
	if t.same != nil {
		return slices.ContainsFunc(t.same, func(what string) bool { return n.share(what, anchor, other) })
	}
	if !t.windowed() {
		return true
	}
	gap := other.day - anchor.day
	if none {
		return other.day != never && -gap <= t.within
	}
	distance := max(gap, -gap)
	return other.day != never && (t.within < 0 || distance <= t.within) && distance >= t.apart && (!t.ordered || gap >= 0)
}

func (n *naive) all(s *spec) (hits []naiveHit) {
	timings, results := make([]specTiming, len(s.parts)), make([][]naiveHit, len(s.parts))
	wholeStay := slices.Contains(s.same, "stay")
	for i, part := range s.parts {
		timings[i], results[i] = s.specTiming, n.eval(part)
		if part.kind == "none" && (part.same != nil || part.windowed()) {
			timings[i] = part.specTiming
		} else if part.kind == "none" {
			timings[i].apart, timings[i].ordered = -1, false
		}
		wholeStay = wholeStay || slices.Contains(timings[i].same, "stay")
	}
	for _, anchor := range results[0] {
		result, ok := anchor, true
		if end := n.rows[anchor.row].stayEnd; wholeStay && end != never {
			result.day = max(result.day, end)
		}
		for i := 1; i < len(s.parts); i++ { // a spec lists its nones last
			none := s.parts[i].kind == "none"
			j := slices.IndexFunc(results[i], func(other naiveHit) bool { return n.related(timings[i], anchor, other, none) })
			switch {
			case timings[i].windowed() && anchor.day == never, !none && j < 0:
				ok = false
			case none:
				ok = ok && (j < 0 || results[i][j].day > result.day)
			default:
				result.day, result.start = max(result.day, results[i][j].day), min(result.start, results[i][j].start)
			}
		}
		if ok {
			hits = append(hits, result)
		}
	}
	return hits
}

// matches numbers encounters from the patient's first.
func (n *naive) matches(rule, exclude *spec) (matches []cohort.Match) {
	day := func(d int) claims.Day {
		if d == never {
			return noDay
		}
		return claims.Day(d)
	}
	for _, h := range n.distinct(n.eval(rule)) {
		if exclude == nil || !n.metBy(exclude, h.day) {
			matches = append(matches, cohort.Match{Day: day(h.day), Start: day(h.start), Encounter: int32(n.rows[h.row].unit)})
		}
	}
	return matches
}

func (n *naive) metBy(s *spec, day int) bool {
	return slices.ContainsFunc(n.eval(s), func(h naiveHit) bool { return h.day <= day })
}
