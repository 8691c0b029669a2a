package risk

import (
	"strings"
	"testing"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/codes"
	"github.com/claimml/claimml/report"
)

// withOnly returns the records and n more, of women of 30, that have only the given codes.
func withOnly(records []record, n int, only ...string) []record {
	for range n {
		records = append(records, record{len(records), 30, claims.Female, only})
	}
	return records
}

func TestAnEmptiedRecordIsNoSignOfACase(t *testing.T) {
	records := withOnly(withOnly(randomRecords(3000), 500, "4280"), 20)
	result := must(Run(t.Context(), sourceOf(records), Options{Targets: []codes.Set{target}}))
	evaluation := must(Evaluate(t.Context(), result.Model, sourceOf(records), EvaluateOptions{}))
	for _, steps := range [][]StepMetrics{result.metrics(report.Private).Targets[0].Attrition, evaluation.Metrics().Targets[0].Attrition} {
		if removed, _ := steps[len(steps)-1].Removed.Value(); removed != 520 {
			t.Errorf("the last step removes %d, want the 500 emptied cases and the 20 controls with no code", removed)
		}
	}
	// The true risk of a woman is 0.1.
	scores := must(result.Model.Predict(t.Context(), sourceOf(with(withOnly(nil, 1), 1))))
	if len(scores) != 2 || scores[0].Probability > 0.2 {
		t.Errorf("got %v; want a low risk for the member with no claim", scores)
	}
}

func TestAFewEmptiedCasesStayInTheCohortAndTeachNothing(t *testing.T) {
	var records []record
	for i := range 8000 { // a quarter are cases, whatever their other code
		records = append(records, record{i, 30, claims.Female, []string{[]string{"5300", "4019", "2449"}[i%3], "4280"}[:1+i%4/3]})
	}
	records = withOnly(records, 30, "4280")
	result := must(Run(t.Context(), sourceOf(records), Options{Targets: []codes.Set{target}}))
	if cases, _ := result.Metrics().Targets[0].Cases.Value(); cases != 2030 {
		t.Errorf("%d cases, want all 2,030", cases)
	}
	if risk := must(result.Model.Predict(t.Context(), sourceOf(withOnly(nil, 1))))[0].Probability; risk > 0.3 {
		t.Errorf("a member with no claim has the risk %.2f, want about 0.25", risk)
	}
}

func TestEmptyRecordsStayWhereTheyTellNothing(t *testing.T) {
	for name, records := range map[string][]record{
		"a handful":             withOnly(randomRecords(3000), 5, "4280"),
		"as common in controls": withOnly(withOnly(randomRecords(3000), 100, "4280"), 900),
	} {
		if rows, _ := runOn(t, records, "icd9cm:4280").Metrics().Targets[0].Rows.Value(); rows != len(records) {
			t.Errorf("%s: %d patients, want all %d", name, rows, len(records))
		}
	}
}

func TestOneCodeAPatientIsRefused(t *testing.T) {
	_, err := Run(t.Context(), sourceOf(withOnly(withOnly(nil, 100, "4280"), 400, "4019")), Options{Targets: []codes.Set{target}})
	if err == nil || !strings.Contains(err.Error(), "records are empty") {
		t.Errorf("got %v", err)
	}
}
