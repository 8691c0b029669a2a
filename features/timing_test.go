package features_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/codes"
	"github.com/claimml/claimml/features"
)

const indexDay claims.Day = 18000

// asOfIndexDay returns the cells of the first patient's row, by column, with a look-back of 365 days.
func asOfIndexDay(t *testing.T, excluded []codes.Set, patients ...patient) map[string]int {
	t.Helper()
	table := tableOf(patients...)
	for encounter, date := range table.Encounters.Date {
		first, end := table.EventsOf(encounter)
		table.Events.Date = append(table.Events.Date, slices.Repeat([]claims.Day{date}, end-first)...)
	}
	units, err := features.Gather(t.Context(), claims.InMemory(claims.Origin{}, table), features.Options{
		Timing: features.NewTiming(365), Levels: []codes.Level{codes.LevelCode}, Uncounted: excluded,
		Design: func(windows []features.Window, table *claims.Table, patient int) []features.Window {
			first, end := table.EncountersOf(patient)
			return append(windows, features.Window{First: first, End: end, Index: indexDay})
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	recipe := features.Learn(units.View(features.Mask{Exclude: excluded}), features.Rules{})
	x, err := recipe.Matrix(t.Context(), units, 1)
	if err != nil {
		t.Fatal(err)
	}
	cells, row := map[string]int{}, x.Row(0)
	for _, column := range row.Flags {
		cells[recipe.Column(int(column)).String()] = 1
	}
	for i, column := range row.Columns {
		if name := recipe.Column(int(column)).String(); name == "age" {
			cells[name] = int(row.Values[i])
		} else {
			cells[name] = features.CareValue(row.Values[i])
		}
	}
	return cells
}

func seen(age float32, daysAgo claims.Day, codes ...string) visit {
	return visit{age, indexDay - daysAgo, codes}
}

func TestWindowsEndWithTheIndexDay(t *testing.T) {
	first := patient{id: "first", visits: []visit{
		{noAge, claims.NoDay, []string{"own:undated"}},
		seen(60, 365, "own:old"), seen(noAge, 364, "own:a", "own:d"), seen(noAge, 90, "own:b"), seen(noAge, 30, "own:c"),
		seen(noAge, 29, "own:d"), seen(noAge, 3, "ndc:00002322730"), seen(99, -1, "own:later", "own:a"),
	}}
	// With these, no two windows of a code have the same patients, so each has a column.
	all := []string{"own:a", "own:b", "own:c", "own:d", "own:old", "own:later", "own:undated"}
	others := []patient{{id: "x", visits: []visit{seen(50, 200, all...)}}, {id: "y", visits: []visit{seen(50, 50, all...)}}, {id: "z", visits: []visit{seen(50, 0, all...)}}}
	want := map[string]int{
		"own:a": 1, "own:b": 1, "own:c": 1, "own:c@90d": 1, "own:d": 1, "own:d@90d": 1, "own:d@30d": 1, "ndc:00002322730": 1, "age": 61,
		"care:encounters": 4, "care:encounters@90d": 2, "care:encounters@30d": 1, "care:days-since": 29,
		"care:pharmacy": 1, "care:pharmacy@90d": 1, "care:pharmacy@30d": 1,
	}
	if got := asOfIndexDay(t, nil, append([]patient{first}, others...)...); !maps.Equal(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

func TestExcludedCodesAreNoUseOfCare(t *testing.T) {
	set, err := codes.ParseSet("own:hidden")
	if err != nil {
		t.Fatal(err)
	}
	with := patient{id: "p", visits: []visit{seen(noAge, 100, "own:a", "own:hidden"), seen(noAge, 5, "own:hidden")}}
	want := map[string]int{"own:a": 1, "care:encounters": 1, "care:days-since": 100}
	if got := asOfIndexDay(t, []codes.Set{set}, with); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
