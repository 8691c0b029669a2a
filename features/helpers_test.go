package features_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/codes"
	"github.com/claimml/claimml/features"
	"github.com/claimml/claimml/learn"
)

// A patient is a history as a test writes it.
type patient struct {
	id     string
	sex    claims.Sex
	race   string
	visits []visit
}

type visit struct {
	age   float32
	date  claims.Day
	codes []string // "icd9cm:4019"
}

var noAge = float32(math.NaN())

// record returns a patient with one undated encounter.
func record(id string, age float32, codes ...string) patient {
	return patient{id: id, visits: []visit{{age, claims.NoDay, codes}}}
}

func parseCode(text string) codes.Code {
	system, value, _ := strings.Cut(text, ":")
	return codes.Code{System: codes.System(system), Value: value}
}

func tableOf(patients ...patient) *claims.Table {
	t := &claims.Table{Races: []string{""}}
	for _, p := range patients {
		for _, v := range p.visits {
			for _, code := range v.codes {
				t.Codes = append(t.Codes, parseCode(code))
			}
		}
	}
	slices.SortFunc(t.Codes, codes.Compare)
	t.Codes = slices.Compact(t.Codes)
	t.Patients.First, t.Encounters.First = []uint32{0}, []uint32{0}
	for _, p := range patients {
		if !slices.Contains(t.Races, p.race) {
			t.Races = append(t.Races, p.race)
		}
		for i, v := range p.visits {
			for _, code := range v.codes {
				t.Events.Code = append(t.Events.Code, claims.CodeID(slices.Index(t.Codes, parseCode(code))))
			}
			t.Encounters.ID.Append(fmt.Appendf(nil, "%s-%d", p.id, i+1))
			t.Encounters.Age, t.Encounters.Date = append(t.Encounters.Age, v.age), append(t.Encounters.Date, v.date)
			t.Encounters.First = append(t.Encounters.First, uint32(t.Events.Len()))
		}
		t.Patients.ID.Append([]byte(p.id))
		t.Patients.Sex = append(t.Patients.Sex, p.sex)
		t.Patients.Race = append(t.Patients.Race, uint16(slices.Index(t.Races, p.race)))
		t.Patients.First = append(t.Patients.First, uint32(t.Encounters.Len()))
	}
	return t
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func gather(options features.Options, tables ...*claims.Table) *features.Units {
	return must(features.Gather(context.Background(), claims.InMemory(claims.Origin{}, tables...), options))
}

func maskOf(selector string) features.Mask {
	return features.Mask{Target: must(codes.ParseSet(selector))}
}

func matrixOf(recipe features.Recipe, units *features.Units) *learn.Matrix {
	return must(recipe.Matrix(context.Background(), units, 0))
}

// spell writes each row as the names of its flags, and its age.
func spell(recipe features.Recipe, units *features.Units) []string {
	x := matrixOf(recipe, units)
	rows := make([]string, x.Len())
	for i := range rows {
		var cells []string
		for _, column := range x.Flags(i) {
			cells = append(cells, recipe.Column(int(column)).String())
		}
		if _, values := x.Numbers(i); len(values) > 0 {
			cells = append(cells, fmt.Sprint(values[0]))
		}
		rows[i] = strings.Join(cells, " ")
	}
	return rows
}
