package cohort_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/codes"
	"github.com/claimml/claimml/cohort"
)

// Histories and periods are short, so that most rules have matches on the very edges of their windows.
const (
	historyDays = 24
	longestSpan = 6
)

var alphabet = []codes.Code{
	{System: "test", Value: "A"},
	{System: "test", Value: "B"},
	{System: "test", Value: "C"},
	{System: codes.NDC, Value: "00002143380"},
	codes.Enrolled,
}

// A specTiming has -1 for a period that is not set.
type specTiming struct {
	same          []string
	within, apart int
	ordered       bool
}

func (t specTiming) windowed() bool { return t.within >= 0 || t.apart >= 0 || t.ordered }

// A spec is a rule, as the naive engine reads it and as it is written for the real one.
type spec struct {
	specTiming
	kind                   string
	parts                  []*spec
	codes, washoutCodes    []codes.Code
	settings               []claims.Setting
	sex                    claims.Sex
	minAge, count, washout int
}

func (s *spec) washedOut() []codes.Code {
	if s.washoutCodes != nil {
		return s.washoutCodes
	}
	return s.evidence()
}

func (s *spec) evidence() []codes.Code {
	all := slices.Clone(s.codes)
	for _, part := range s.parts {
		if part.kind != "none" {
			all = append(all, part.evidence()...)
		}
	}
	return all
}

func (s *spec) String() string {
	var keys []string
	add := func(set bool, format string, value any) {
		if set {
			keys = append(keys, fmt.Sprintf(format, value))
		}
	}
	add(s.kind != "", s.kind+": %s", list("%v", s.parts))
	add(s.codes != nil, "codes: %s", list("%q", s.codes))
	add(s.settings != nil, "setting: %s", list("%v", s.settings))
	add(s.sex != 0, "sex: %v", s.sex)
	add(s.minAge > 0, "age: %d+", s.minAge)
	add(s.count > 0, "count: %d", s.count)
	add(s.same != nil, "same: %s", list("%v", s.same))
	add(s.within >= 0, "within: %dd", s.within)
	add(s.apart >= 0, "apart: %dd", s.apart)
	add(s.ordered, "ordered: %v", true)
	add(s.washout > 0, "washout: %dd", s.washout)
	add(s.washoutCodes != nil, "washout-codes: %s", list("%q", s.washoutCodes))
	return "{" + strings.Join(keys, ", ") + "}"
}

func list[T any](format string, items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprintf(format, item)
	}
	return "[" + strings.Join(texts, ", ") + "]"
}

// A dealer draws rules and histories.
type dealer struct {
	*rand.Rand
	episodes bool
}

func (d dealer) oneIn(n int) bool { return d.IntN(n) == 0 }

func some[T any](d dealer, from ...T) []T {
	chosen := []T{from[d.IntN(len(from))]}
	if d.oneIn(2) {
		chosen = append(chosen, from[d.IntN(len(from))])
	}
	return chosen
}

func (d dealer) rule(depth int) *spec {
	s := &spec{specTiming: specTiming{within: -1, apart: -1}}
	switch {
	case depth == 0 || d.oneIn(4):
		d.find(s)
	case d.oneIn(3):
		s.kind, s.parts = "any", []*spec{d.rule(depth - 1), d.rule(depth - 1)}
	default:
		d.all(s, depth)
	}
	if s.kind != "all" && d.oneIn(3) {
		s.count = 2 + d.IntN(2)
		d.window(&s.specTiming, s.count-1)
	}
	if d.oneIn(5) {
		if s.washout = 1 + d.IntN(longestSpan); d.oneIn(2) || s.evidence() == nil {
			s.washoutCodes = some(d, alphabet...)
		}
	}
	return s
}

func (d dealer) find(s *spec) {
	if !d.oneIn(10) {
		s.codes = some(d, alphabet...)
	}
	if s.codes == nil || d.oneIn(4) {
		s.settings = some(d, claims.Office, claims.Emergency, claims.Inpatient)
	}
	if d.oneIn(15) {
		s.sex = claims.Female
	}
	if d.oneIn(15) {
		s.minAge = 65
	}
}

func (d dealer) all(s *spec, depth int) {
	s.kind = "all"
	for range 1 + d.IntN(3) {
		s.parts = append(s.parts, d.rule(depth-1))
	}
	if len(s.parts) == 1 || d.oneIn(4) {
		none := &spec{kind: "none", parts: []*spec{d.rule(depth - 1)}, specTiming: specTiming{within: -1, apart: -1}}
		if d.oneIn(3) {
			none.within = d.IntN(longestSpan)
		} else if d.oneIn(3) {
			none.same = d.sharing()
		}
		s.parts = append(s.parts, none)
	}
	if d.oneIn(3) {
		s.same = d.sharing()
	} else {
		d.window(&s.specTiming, 1)
		s.ordered = d.oneIn(4)
	}
}

func (d dealer) sharing() []string {
	if d.episodes {
		return some(d, "day", "stay", "encounter", "episode")
	}
	return some(d, "day", "stay", "encounter")
}

func (d dealer) window(t *specTiming, gaps int) {
	if d.oneIn(2) {
		t.apart = d.IntN(longestSpan)
	}
	if d.oneIn(2) {
		t.within = max(t.apart, 0)*gaps + d.IntN(longestSpan)
	}
}

func (d dealer) patient() patient {
	p := patient{sex: claims.Sex(d.IntN(3))}
	settings := []claims.Setting{claims.Office, claims.Office, claims.Emergency, claims.Inpatient, claims.Pharmacy}
	for id := range 1 + d.IntN(10) {
		e := encounter{id: id, setting: settings[d.IntN(len(settings))], age: float32(63 + d.IntN(4))}
		date, length, isUndated := claims.Day(d.IntN(historyDays)), claims.Day(d.IntN(4)), d.oneIn(12)
		for range 1 + d.IntN(3) {
			v := event{code: alphabet[d.IntN(len(alphabet))], date: date, end: noDay}
			if d.oneIn(8) {
				v.date += claims.Day(d.IntN(4))
			}
			if e.setting == claims.Inpatient || v.code.System != "test" || d.oneIn(10) {
				v.end = v.date + length
			}
			if isUndated {
				v.date, v.end = noDay, noDay
			}
			e.events = append(e.events, v)
		}
		p.encounters = append(p.encounters, e)
	}
	return p
}

// A trial is a random definition and random patients.
type trial struct {
	dealer
	rule, exclude *spec
	definition    *cohort.Definition
	patients      []patient
}

func newTrial(t *testing.T, seed uint64) trial {
	tr := trial{dealer: dealer{Rand: rand.New(rand.NewPCG(seed, 0)), episodes: seed%3 == 0}}
	tr.rule = tr.dealer.rule(tr.IntN(3))
	text := fmt.Sprintf("version: 1\nname: seed %d\nrule: %v\n", seed, tr.rule)
	if tr.episodes {
		text += "over: episodes\n"
	}
	if tr.oneIn(6) {
		tr.exclude = tr.dealer.rule(1)
		text += fmt.Sprintf("exclude: %v\n", tr.exclude)
	}
	definition, err := cohort.Parse(text)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	tr.definition = definition
	for range 25 {
		tr.patients = append(tr.patients, tr.patient())
	}
	return tr
}

// run returns the result and each patient's matches, with encounters numbered from their first.
func (tr trial) run(t *testing.T, patients []patient) (*cohort.Result, [][]cohort.Match) {
	table := tableOf(patients...)
	result := must(tr.definition.Evaluate(t.Context(), table, cohort.Options{}))(t)
	matches := make([][]cohort.Match, len(patients))
	for p := range patients {
		for _, m := range result.Matches(p) {
			m.Encounter -= int32(table.Patients.First[p])
			matches[p] = append(matches[p], m)
		}
	}
	return result, matches
}

func TestAgreesWithNaiveEngine(t *testing.T) {
	met, all := 0, 0
	for seed := range uint64(1500) {
		tr := newTrial(t, seed)
		result, matches := tr.run(t, tr.patients)
		firsts := must(tr.definition.Evaluate(t.Context(), tableOf(tr.patients...), cohort.Options{FirstOnly: true}))(t)
		for p, history := range tr.patients {
			if all := result.Matches(p); !slices.Equal(firsts.Matches(p), all[:min(len(all), 1)]) {
				t.Fatalf("%v\n%+v\nhas the first match %v", tr.definition, history, firsts.Matches(p))
			}
			n := newNaive(history, tr.episodes)
			if want := n.matches(tr.rule, tr.exclude); !slices.Equal(matches[p], want) {
				t.Fatalf("%v\n%+v\ngot  %v\nwant %v", tr.definition, history, matches[p], want)
			}
			day := tr.IntN(historyDays)
			want := n.metBy(tr.rule, day) && (tr.exclude == nil || !n.metBy(tr.exclude, day))
			if result.AsOf(p, claims.Day(day)) != want {
				t.Fatalf("%v\n%+v\nas of day %d, want %v", tr.definition, history, day, want)
			}
			all, met = all+1, met+min(len(matches[p]), 1)
		}
	}
	if met < all/5 || met > all*4/5 {
		t.Errorf("%d of %d patients met their definition: too lopsided to test much", met, all)
	}
}

// rewriteAfter keeps what began by the day, moves the ends that lie after it, and adds a new future.
func (tr trial) rewriteAfter(p patient, day claims.Day) patient {
	changed := patient{sex: p.sex}
	for _, e := range p.encounters {
		e.events = slices.DeleteFunc(slices.Clone(e.events), func(v event) bool {
			return v.date > day && (!endsClaim(v) || e.date() > day)
		})
		for i, v := range e.events {
			if v.end > day {
				e.events[i].end = day + 1 + claims.Day(tr.IntN(5))
			}
			if v.date > day {
				e.events[i].date = e.events[i].end
			}
		}
		if len(e.events) > 0 {
			changed.encounters = append(changed.encounters, e)
		}
	}
	for _, e := range tr.patient().encounters {
		if e.date() > day {
			changed.encounters = append(changed.encounters, e)
		}
	}
	return changed
}

func TestNothingLaterChangesThePast(t *testing.T) {
	for seed := range uint64(1000) {
		tr := newTrial(t, seed)
		day := claims.Day(tr.IntN(historyDays))
		result, matches := tr.run(t, tr.patients)
		var changed []patient
		for _, p := range tr.patients {
			changed = append(changed, tr.rewriteAfter(p, day))
		}
		other, otherMatches := tr.run(t, changed)
		later := func(m cohort.Match) bool { return m.Day > day || m.Day == noDay }
		for p := range tr.patients {
			before, after := slices.DeleteFunc(matches[p], later), slices.DeleteFunc(otherMatches[p], later)
			if !slices.Equal(before, after) || result.AsOf(p, day) != other.AsOf(p, day) {
				t.Fatalf("%v\nby day %d\n%+v\ngives %v\n%+v\ngives %v", tr.definition, day, tr.patients[p], before, changed[p], after)
			}
		}
	}
}
