package cohort_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/codes"
	"github.com/claimml/claimml/cohort"
)

const noDay = claims.NoDay

type event struct {
	code      codes.Code
	date, end claims.Day
}

type encounter struct {
	id      int
	setting claims.Setting
	age     float32
	events  []event
}

func (e encounter) date() claims.Day {
	date := noDay
	for _, v := range e.events {
		if v.date != noDay && (date == noDay || v.date < date) {
			date = v.date
		}
	}
	return date
}

type patient struct {
	sex        claims.Sex
	encounters []encounter
}

// tableOf sorts each patient's encounters in place, and returns their table.
func tableOf(patients ...patient) *claims.Table {
	t := &claims.Table{Races: []string{""}}
	for _, p := range patients {
		for _, e := range p.encounters {
			for _, v := range e.events {
				t.Codes = append(t.Codes, v.code)
			}
		}
	}
	slices.SortFunc(t.Codes, codes.Compare)
	t.Codes = slices.Compact(t.Codes)
	t.Patients.First, t.Encounters.First = []uint32{0}, []uint32{0}
	for _, p := range patients {
		slices.SortStableFunc(p.encounters, func(a, b encounter) int { return cmp.Compare(a.date(), b.date()) })
		for _, e := range p.encounters {
			for _, v := range e.events {
				id, _ := slices.BinarySearchFunc(t.Codes, v.code, codes.Compare)
				t.Events.Code = append(t.Events.Code, claims.CodeID(id))
				t.Events.Date, t.Events.End = append(t.Events.Date, v.date), append(t.Events.End, v.end)
			}
			t.Encounters.ID.Append([]byte(strconv.Itoa(e.id)))
			t.Encounters.Date = append(t.Encounters.Date, e.date())
			t.Encounters.Setting = append(t.Encounters.Setting, e.setting)
			t.Encounters.Age = append(t.Encounters.Age, e.age)
			t.Encounters.First = append(t.Encounters.First, uint32(t.Events.Len()))
		}
		t.Patients.Sex = append(t.Patients.Sex, p.sex)
		t.Patients.First = append(t.Patients.First, uint32(t.Encounters.Len()))
	}
	return t
}

// history reads encounters such as "office 0 A B; inpatient 3-9 A age=64; other ? person:death":
// a setting, a day or a first and last day, and codes, by default of the system test.
func history(text string) patient {
	p := patient{sex: claims.Female}
	for line := range strings.SplitSeq(text, ";") {
		fields := strings.Fields(line)
		e := encounter{id: len(p.encounters), age: float32(math.NaN())}
		for s := range claims.Inpatient + 1 {
			if s.String() == fields[0] {
				e.setting = s
			}
		}
		date, end := noDay, noDay
		_, _ = fmt.Sscanf(fields[1], "%d-%d", &date, &end) // what is absent stays noDay
		for _, field := range fields[2:] {
			if _, err := fmt.Sscanf(field, "age=%f", &e.age); err == nil {
				continue
			}
			code := codes.Code{System: "test", Value: field}
			if system, value, found := strings.Cut(field, ":"); found {
				code = codes.Code{System: codes.System(system), Value: value}
			}
			e.events = append(e.events, event{code, date, end})
		}
		p.encounters = append(p.encounters, e)
	}
	return p
}

type fataler interface {
	Helper()
	Fatal(...any)
}

func must[T any](value T, err error) func(fataler) T {
	return func(t fataler) T {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// evaluate applies a definition, given without its version and name, to one history.
func evaluate(t *testing.T, body, text string) *cohort.Result {
	t.Helper()
	d := must(cohort.Parse("version: 1\nname: test\n" + body))(t)
	return must(d.Evaluate(t.Context(), tableOf(history(text)), cohort.Options{}))(t)
}

func days(matches []cohort.Match) string {
	var list []string
	for _, m := range matches {
		if m.Day == noDay {
			list = append(list, "?")
		} else {
			list = append(list, strconv.Itoa(int(m.Day)))
		}
	}
	return strings.Join(list, " ")
}
