package cohort_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/cohort"
)

func TestStrayDatesDoNotStretchTheData(t *testing.T) {
	var daily []string
	for day := 1000; day <= 1400; day++ {
		daily = append(daily, fmt.Sprintf("office %d A", day))
	}
	busy := tableOf(history(strings.Join(daily, "; ")))
	for extra, want := range map[string]cohort.Extent{
		"office 1200 A":                {First: 1000, Last: 1400},
		"office 1403 A":                {First: 1000, Last: 1403}, // a long weekend is no gap
		"office 1430 A":                {First: 1000, Last: 1400, Strays: true},
		"office 1500 A; office 9000 A": {First: 1000, Last: 1400, Strays: true},
		"office 3 A":                   {First: 1000, Last: 1400, Strays: true},
	} {
		data := claims.InMemory(claims.Origin{}, busy, busy, busy, busy, busy, tableOf(history(extra)))
		if got := must(cohort.Survey(t.Context(), data))(t); got != want {
			t.Errorf("with %s: got %+v, want %+v", extra, got, want)
		}
	}
}
