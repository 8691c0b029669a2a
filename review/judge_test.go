package review

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/claimml/claimml/report"
)

// A code has one chart in each stratum, so that they weigh differently, and both are cases.
func TestAFigureOfAFewChartsIsWithheld(t *testing.T) {
	f, s := twoStrata(times(11, Case), times(1, Case))
	flags, seen := make([]bool, len(f.Episodes)), map[bool]bool{}
	for _, episode := range s.charts {
		if stratum := episode < 100; s.labels[episode] == Case && !seen[stratum] {
			flags[episode], seen[stratum] = true, true
		}
	}
	if ppv := s.PPV(flags); ppv.Value != 1 || ppv.Under(report.Rule{}).String() != report.Withheld {
		t.Errorf("the PPV of two charts is %v, shown as %v", ppv.Value, ppv.Under(report.Rule{}))
	}
}

// Every other episode is a case. The second rule adds 3 cases to the first, and the third adds 20.
func TestNestedRulesGiveNoChartsAway(t *testing.T) {
	f, labels := &Frame{Rules: []Classifier{{Name: "a"}, {Name: "b"}, {Name: "c"}}}, make([]Label, 200)
	for i := range labels {
		f.Episodes, labels[i] = append(f.Episodes, Episode{Patient: fmt.Sprint(i)}), []Label{Case, NonCase}[i%2]
		for k, n := range []int{60, 66, 100} {
			f.Rules[k].Flags = append(f.Rules[k].Flags, i < n)
		}
	}
	for k, j := range must(NewSample(f, nil, labels)).Findings(report.Rule{}).Classifiers {
		if _, shown := j.Sensitivity.Estimate(); shown == (k == 1) || j.TruePositives.Suppressed() != (k == 1) {
			t.Errorf("rule %s has %v true positives and a sensitivity of %v", j.Name, j.TruePositives, j.Sensitivity)
		}
	}
}

// Of 40 charts, 3 are unsure, and the 11 unreviewed ones are withheld to protect them.
func TestANoteGivesNoWithheldCountBack(t *testing.T) {
	_, s := twoStrata(slices.Concat(times(12, Case), times(3, Unsure)), times(11, Unreviewed))
	if f := s.Findings(report.Rule{}); !f.Charts.Unreviewed.Suppressed() || strings.Contains(strings.Join(f.Notes, " "), "11") {
		t.Errorf("the charts are %v, with the notes %q", f.Charts, f.Notes)
	}
}
