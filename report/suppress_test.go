package report

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/claimml/claimml/metrics"
)

var anyCount = rapid.OneOf(rapid.Just(0), rapid.IntRange(1, 12), rapid.IntRange(11, 60))

func TestSuppressedInEveryFormat(t *testing.T) {
	for _, c := range []struct {
		rule        Rule
		part, whole int
		text, json  string
	}{
		{Rule{}, 0, 50, "0 0.0% (0.0 to 7.1)", "0"},
		{Rule{}, 10, 50, "* *", "null"},
		{Rule{}, 40, 50, "* *", "null"}, // the other ten would follow
		{Rule{}, 0, 4, "* *", "null"},
		{Rule{}, 1100, 4400, "1,100 25.0% (23.7 to 26.3)", "1100"},
		{Rule{MinCell: 5}, 5, 10, "5 50.0% (23.7 to 76.3)", "5"},
		{Private, 1, 2, "1 50.0% (9.5 to 90.5)", "1"},
	} {
		count, share := c.rule.Share(c.part, c.whole)
		encoded, _ := json.Marshal(count)
		if text := fmt.Sprint(count, share); text != c.text || string(encoded) != c.json {
			t.Errorf("%d of %d is %q and %s, want %q and %s", c.part, c.whole, text, encoded, c.text, c.json)
		}
		if count.Suppressed() && (count != Suppressed || share != Figure{withheld: true}) {
			t.Errorf("%d of %d is suppressed but still holds a number: %#v, %#v", c.part, c.whole, count, share)
		}
	}
}

func TestFigureText(t *testing.T) {
	interval := func(value, low, high float64) metrics.Estimate {
		return metrics.Estimate{Value: value, Low: low, High: high}
	}
	for want, figure := range map[string]Figure{
		"0.00 (-1,234.57 to 0.10)": Decimal(interval(-0.001, -1234.567, 0.1), 2),
		"0.032% (0.020 to 0.051)":  Percent(interval(0.00032, 0.0002, 0.00051)),
		"n/a":                      Decimal(metrics.Unknown(), 2),
		"<0.001":                   PValue(1e-9),
		"123,456":                  Number(123456, 0),
	} {
		if got := figure.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// What is hidden in a column or a row sums to its total less what is shown, so that sum must not be small.
func TestCrossLeavesNoSmallCount(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rule, width := Rule{}, rapid.IntRange(1, 3).Draw(t, "columns")
		cells := rapid.SliceOfN(rapid.SliceOfN(anyCount, width, width), 1, 6).Draw(t, "cells")
		var groups, totalsAlone []Group
		for _, row := range cells {
			groups, totalsAlone = append(groups, Group{Records: row}), append(totalsAlone, Group{Records: []int{sum(row)}})
		}
		table := rule.Cross(groups)
		checkLine := func(total Count, parts []Count) {
			rest, shown := total.Value()
			for _, part := range append(parts, total) {
				if n, _ := part.Value(); rule.Small(n) {
					t.Fatalf("%d is shown in %v", n, table)
				}
			}
			for _, part := range parts {
				rest -= part.n
			}
			if shown && rule.Small(rest) {
				t.Fatalf("%d follows from %v", rest, table)
			}
		}
		for i, row := range table.Cells {
			checkLine(table.Rows[i], slices.Clone(row))
		}
		for column := range width {
			var parts []Count
			for _, row := range table.Cells {
				parts = append(parts, row[column])
			}
			checkLine(table.Columns[column], parts)
		}
		checkLine(table.Total, slices.Clone(table.Rows))
		checkLine(table.Total, slices.Clone(table.Columns))
		if other := rule.Cross(totalsAlone); !slices.Equal(other.Rows, table.Rows) {
			t.Fatalf("the row totals are %v with these columns and %v with others", table.Rows, other.Rows)
		}
	})
}

func TestCrossHidesNoMoreThanItMust(t *testing.T) {
	table := Rule{}.Cross([]Group{
		{Records: []int{3, 400}}, {Records: []int{0, 20}}, {Records: []int{30, 500}}, {Records: []int{90, 900}},
	})
	if got, want := fmt.Sprint(table), "{[[* *] [0 20] [* *] [90 900]] [403 20 530 990] [123 1,820] 1,943}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCrossJudgesPatientsNotRecords(t *testing.T) {
	table := Rule{}.Cross([]Group{
		{Records: []int{40, 70}, Patients: []int{2, 2}, AllPatients: 2},
		{Records: []int{50, 80}, Patients: []int{20, 30}, AllPatients: 40},
		{Records: []int{90, 900}, Patients: []int{50, 300}, AllPatients: 320},
	})
	if got, want := fmt.Sprint(table.Cells, table.Rows), "[[* *] [* *] [90 900]] [* * 990]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestStepsLeaveNoSmallDifference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		drops := rapid.SliceOfN(anyCount, 1, 8).Draw(t, "drops")
		left := make([]int, len(drops))
		for i := range left {
			left[i] = sum(drops[i:])
		}
		remaining, removed := Rule{}.Steps(left)
		known := []int{0}
		for i, count := range remaining {
			if n, shown := count.Value(); shown {
				known = append(known, n)
			} else if i > 0 && !removed[i].Suppressed() || i+1 < len(left) && !removed[i+1].Suppressed() {
				t.Fatalf("step %d follows from %v and %v", i, remaining, removed)
			}
		}
		for _, a := range known {
			for _, b := range known {
				if (Rule{}).Small(a - b) {
					t.Fatalf("%d - %d follows from %v", a, b, remaining)
				}
			}
		}
		if last := len(left) - 1; remaining[last] != (Rule{}).Count(left[last]) {
			t.Fatalf("the cohort of %d is shown as %v", left[last], remaining[last])
		}
	})
}
