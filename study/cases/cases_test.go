package cases

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/claimml/claimml/codes"
	"github.com/claimml/claimml/cohort"
	"github.com/claimml/claimml/features"
	"github.com/claimml/claimml/model"
	"github.com/claimml/claimml/report"
	"github.com/claimml/claimml/review"
	"github.com/claimml/claimml/source"
)

var update = flag.Bool("update", false, "write the model fixture; never do so for a format version that was released")

func TestProposedRuleBeatsTheBareCodeOnNewPatients(t *testing.T) {
	result, other := must(Run(t.Context(), training().data, quick())), simulated(600, 2)
	rules := must(Run(t.Context(), other.data, Options{Definition: result.Proposed, RuleOnly: true})).Frame.Rules
	if proposed, bare := other.f1(rules[0].Flags), other.f1(rules[1].Flags); proposed <= bare {
		t.Errorf("F1 of the proposed rule %.3f, of the bare code %.3f", proposed, bare)
	}
	// Without charts there are ranks and counts, and no more.
	m := result.Metrics().Targets[0]
	if _, known := m.PPV.Estimate(); known || m.Calibrated || result.Model.Design.(*model.Episodes).Calibrated {
		t.Errorf("PPV %v, calibrated %v", m.PPV, m.Calibrated)
	}
}

func TestAFlaggedEpisodeIsNotTakenAsTrue(t *testing.T) {
	w := training()
	frame := must(Run(t.Context(), w.data, quick())).Frame
	var overruled [review.Case + 1]int
	for i, coded := range frame.Rules[1].Flags {
		if coded && !frame.Model.Flags[i] {
			overruled[w.truth[i].Label]++
		}
	}
	if overruled[review.NonCase] <= 2*overruled[review.Case] {
		t.Errorf("the model overruled the code in %d non-cases and %d cases", overruled[review.NonCase], overruled[review.Case])
	}
}

// Turning round every label of a fold must change nothing that those labels judge, and something else.
func TestNoChartJudgesWhatItImproved(t *testing.T) {
	for name, c := range map[string]struct {
		world    world
		n, views int
	}{
		"one filtered model":   {training(), 397, 3},
		"one for each fold":    {training(), 23, 3},
		"a view of the charts": {simulated(1800, 3), 5, 4},
	} {
		t.Run(name, func(t *testing.T) {
			options := quick()
			options.Charts = c.world.everyNth(c.n)
			before := must(Run(t.Context(), c.world.data, options))
			fold := before.run.fold
			if views := len(before.run.final.views); views != c.views {
				t.Errorf("%d views, want %d", views, c.views)
			}
			for k := range options.Charts {
				if fold[k*c.n] == fold[0] {
					options.Charts[k] = flipped(options.Charts[k])
				}
			}
			a, b := before.Frame, must(Run(t.Context(), c.world.data, options)).Frame
			for i := range fold {
				same := a.Model.Scores[i] == b.Model.Scores[i] && a.Model.Flags[i] == b.Model.Flags[i] && a.Rules[2].Flags[i] == b.Rules[2].Flags[i]
				if fold[i] == fold[0] && !same {
					t.Fatalf("episode %d: the score went from %v to %v", i, a.Model.Scores[i], b.Model.Scores[i])
				}
			}
			if slices.Equal(a.Model.Scores, b.Model.Scores) {
				t.Error("the charts changed no score")
			}
		})
	}
}

func TestTestPatientsTakePartInNothingElse(t *testing.T) {
	options := quick()
	options.Charts, options.TestShare, options.Skip, options.Top = training().everyNth(5), 0.4, nil, 20
	result := must(Run(t.Context(), training().data, options))
	r := result.run
	used := slices.Concat(r.final.training.rows, r.atlas.rows)
	for _, s := range r.bench.sources {
		used = append(used, s.rows...)
	}
	if slices.ContainsFunc(used, func(row int32) bool { return r.episodes[row].tested }) {
		t.Error("a test patient was trained on")
	}
	if r.tally(func(i int) bool { return slices.Contains(r.final.training.rows, int32(i)) }).patients != len(r.final.training.rows) {
		t.Error("a patient has several training episodes, so a leaf may describe too few patients")
	}
	if cells := len(r.bench.cells); cells != 4*4*3 {
		t.Errorf("the grid has %d cells, want four sources by four feature sets by three learners", cells)
	}
	for c := range options.Charts {
		if r.episodes[5*c].tested {
			options.Charts[c] = flipped(options.Charts[c])
		}
	}
	options.Skip, options.Threads = quick().Skip, 3
	again := must(Run(t.Context(), training().data, options))
	if !bytes.Equal(modelBytes(t, result), modelBytes(t, again)) || result.Proposed.String() != again.Proposed.String() {
		t.Error("the test charts, the threads or the skipped parts changed the model or the rule")
	}
	// The stored model gives the test episodes the scores that the study judged.
	for i, score := range must(result.Model.Predict(t.Context(), training().data)) {
		if want := result.Frame.Model.Scores[i]; r.episodes[i].tested && math.Abs(score.Probability-want) > 1e-9 || score.Target != "case" {
			t.Fatalf("episode %d: %+v, want %v", i, score, want)
		}
	}
}

func TestNoFeatureGivesTheDefinitionAway(t *testing.T) {
	r := must(Run(t.Context(), training().data, quick())).run
	for _, feature := range r.final.recipe.Codes {
		own := func(set codes.Set) bool {
			return feature.Level == codes.LevelCode && r.Vocab.Match(set, feature.Code) != codes.Outside
		}
		if slices.ContainsFunc(r.Definition.Sets(), own) || r.stemIn(r.Vocab.Describe(feature.Level, feature.Code)) != "" {
			t.Errorf("%v is a feature", feature)
		}
	}
	for _, v := range r.final.views {
		for _, column := range findingColumns(r.final.recipe) {
			if v.Importances[0].Values[column] != 0 {
				t.Errorf("the view of %s splits on %s", v.name, features.DescribeFact(r.final.recipe.Codes[column].Code))
			}
		}
	}
	reasons := map[string]string{}
	for _, removed := range r.filter.removed {
		reasons[removed.code.Value] = removed.reason
	}
	if reasons["J0171"] != ownCode || !strings.HasSuffix(reasons["T782XXD"], "anaph") {
		t.Errorf("filtered %v", reasons)
	}
	if !slices.ContainsFunc(r.filter.undescribed, func(u undescribed) bool { return u.system == codes.HCPCS && u.codes == u.all }) {
		t.Errorf("undescribed %v", r.filter.undescribed)
	}
}

// Five episodes with a cut code are set aside. Their count must not follow from the others'.
func TestASmallGroupStaysHidden(t *testing.T) {
	rows := []byte("patient,system,code\n")
	for i, code := range slices.Concat(slices.Repeat([]string{"I110", "R05", "R51", "R05"}, 40), slices.Repeat([]string{"I11"}, 5)) {
		rows = fmt.Appendf(rows, "%d,icd10cm,%s\n%[1]d,drug,d%[3]d\n", i, code, i%3)
	}
	path := filepath.Join(t.TempDir(), "visits.csv")
	if err := os.WriteFile(path, rows, 0o600); err != nil {
		t.Fatal(err)
	}
	d := must(cohort.NewCases(must(codes.ParseSet("icd10cm:I110")), codes.Set{}, codes.Set{}))
	result := must(Run(t.Context(), must(source.Read(t.Context(), []string{path}, source.Options{})), Options{Definition: d}))
	m := result.Metrics().Targets[0]
	got := fmt.Sprint(m.Episodes, m.Groups, m.TrainRows, m.Rules[0].Flagged)
	if want := "165 [{probable 40} {possible 0} {mimic 0} {background *} {set aside *}] * 40"; got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

// A logistic regression with an intercept makes the scores sum to about the cases.
func TestChartsCalibrateTheScores(t *testing.T) {
	options := quick()
	options.Charts = training().everyNth(8)
	result, other := must(Run(t.Context(), training().data, options)), simulated(600, 2)
	expected, observed := 0.0, 0.0
	for i, score := range must(result.Model.Predict(t.Context(), other.data)) {
		expected, observed = expected+score.Probability, observed+indicator(other.truth[i].Label == review.Case)
	}
	m := result.run.metrics(report.Private).Targets[0]
	if ratio := observed / expected; ratio < 0.85 || ratio > 1.15 || !m.Calibrated || m.Validation != "cross-fitted charts" {
		t.Errorf("observed over expected %.2f, calibrated %v, validation %s", ratio, m.Calibrated, m.Validation)
	}
}

// The fixture has the scores that it gave when it was written. Another CPU may round otherwise.
func TestStoredModelStillOpens(t *testing.T) {
	path := filepath.Join("testdata", "anaphylaxis.v1")
	data := must(source.Read(t.Context(), []string{filepath.Join("testdata", "claims.csv")}, source.Options{}))
	scoresOf := func(m *model.Model) (scores []float64) {
		for _, score := range must(m.Predict(t.Context(), data)) {
			scores = append(scores, score.Probability)
		}
		return scores
	}
	if *update {
		result := must(Run(t.Context(), training().data, quick()))
		scores := must(json.Marshal(scoresOf(result.Model)))
		if err := errors.Join(os.WriteFile(path+".claimml", modelBytes(t, result), 0o666), os.WriteFile(path+".json", scores, 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	var want []float64
	if err := json.Unmarshal(must(os.ReadFile(path+".json")), &want); err != nil {
		t.Fatal(err)
	}
	got := scoresOf(must(model.Load(path + ".claimml")))
	if len(got) != 4 || !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= 1e-5 }) {
		t.Errorf("got %v, want %v", got, want)
	}
}
