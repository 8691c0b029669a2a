package risk

import (
	"slices"
	"testing"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/codes"
	"github.com/claimml/claimml/report"
	"github.com/claimml/claimml/study"
)

// with returns the records and n more, each with a common code and the given ones.
func with(records []record, n int, own ...string) []record {
	for i := range n {
		records = append(records, record{len(records), float32(i % 90), claims.Sex(1 + i%2), append([]string{"5300"}, own...)})
	}
	return records
}

func sourceOf(records []record) claims.Source {
	return claims.InMemory(claims.Origin{}, tableOf(records))
}

func runOn(t *testing.T, records []record, selectors ...string) *Result {
	options := Options{Method: "logistic"}
	for _, selector := range selectors {
		options.Targets = append(options.Targets, must(codes.ParseSet(selector)))
	}
	return must(Run(t.Context(), sourceOf(records), options))
}

// shownCounts lists a target's public counts, in an order that all targets share.
func shownCounts(f *study.Findings, steps []StepMetrics) []report.Count {
	counts := []report.Count{f.Rows, f.Cases, f.Controls, f.Patients, f.TrainRows, f.TrainCases, f.TestRows, f.TestCases}
	for _, step := range steps {
		counts = append(counts, step.Remaining)
	}
	for _, s := range f.Subgroups {
		counts = append(counts, s.Train.Rows, s.Train.Cases, s.Test.Rows, s.Test.Cases)
	}
	return counts
}

func TestNestedTargetsCannotBeSubtracted(t *testing.T) {
	// 4 are few in all, 30 are few in the test set, and 150 are few only in subgroups.
	for _, more := range []int{4, 30, 150} {
		m := runOn(t, with(randomRecords(3000), more, "4281"), "icd9cm:4280", "icd9cm:428*").Metrics()
		inner, outer := m.Targets[0], m.Targets[1]
		theirs := shownCounts(outer.Findings, outer.Attrition)
		for i, count := range shownCounts(inner.Findings, inner.Attrition) {
			a, shown := count.Value()
			if b, both := theirs[i].Value(); shown && both && (report.Rule{}).Small(b-a) {
				t.Errorf("%d more cases: count %d is %d for one target and %d for the other", more, i, a, b)
			}
		}
		if _, known := inner.AUC.Estimate(); !known || outer.TestCases.Suppressed() || inner.Cases.Suppressed() != (more == 4) {
			t.Errorf("%d more cases: AUC %v, cases %v, and the wider target's test cases %v", more, inner.AUC, inner.Cases, outer.TestCases)
		}
	}
}

func TestAFewCutCodesDoNotShowBesideAnotherTarget(t *testing.T) {
	records := with(with(randomRecords(3000), 400, "4019"), 4, "428")
	result := runOn(t, records, "icd9cm:4280", "icd9cm:4019")
	evaluation := must(Evaluate(t.Context(), result.Model, sourceOf(records), EvaluateOptions{}))
	studied, evaluated := result.Metrics().Targets, evaluation.Metrics().Targets
	for _, counts := range [][]report.Count{
		shownCounts(studied[0].Findings, studied[0].Attrition), shownCounts(evaluated[0].Findings, evaluated[0].Attrition),
	} {
		if slices.Contains(counts, report.Rule{}.Count(len(records)-4)) {
			t.Errorf("the cohort's size shows among %v", counts)
		}
	}
	if _, known := studied[0].Prevalence.Estimate(); known || studied[0].Bins != nil || len(studied[0].Top) > 0 {
		t.Error("figures show from which the cohort's size follows")
	}
	if _, kept := result.Model.Targets[0].Reference.Figures[prevalenceKey]; kept {
		t.Error("the model keeps the prevalence")
	}
	if _, known := evaluated[0].Change[aucKey].Estimate(); !known {
		t.Error("the evaluation does not compare the AUC, which both show")
	}
	if rows, _ := studied[1].Rows.Value(); rows != len(records) || studied[1].Bins == nil {
		t.Errorf("the other target shows %d patients and the bands %v", rows, studied[1].Bins)
	}
}
