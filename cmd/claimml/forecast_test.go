package main

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
)

// forecastMetrics is what the tests read of a forecast's entry in metrics.json.
type forecastMetrics struct {
	Rows, Cases int
	AUC         estimate
	Attrition   []step
	Excluding   []string `json:"excluding_codes"`
	Baseline    struct {
		AUC  estimate
		Gain estimate `json:"auc_gain"`
	}
}

type step struct {
	Step                                string
	Removed, Remaining, Cases, Controls int
}

func (m forecastMetrics) step(name string) step {
	return m.Attrition[slices.IndexFunc(m.Attrition, func(s step) bool { return s.Step == name })]
}

// columns returns a file's rows as maps from heading to cell.
func (w workspace) columns(name string) []map[string]string {
	rows := w.readCSV(name)
	records := make([]map[string]string, len(rows)-1)
	for i, row := range rows[1:] {
		records[i] = map[string]string{}
		for column, heading := range rows[0] {
			records[i][heading] = row[column]
		}
	}
	return records
}

func (w workspace) number(text string) float64 {
	w.Helper()
	value, err := strconv.ParseFloat(text, 64)
	w.check(err)
	return value
}

// The counts were made from the same files by other means, before claimml could forecast.
func TestForecastOfHypertensionInOfficeVisits(t *testing.T) {
	w := newWorkspace(t)
	if os.Getenv("CLAIMML_TEST_DATA") == "" {
		t.Skip("CLAIMML_TEST_DATA is not set")
	}
	folder := filepath.Join(os.Getenv("CLAIMML_TEST_DATA"), "tasks", "office-visits")
	w.claimml("risk", filepath.Join(folder, "train.csv.gz"), filepath.Join(folder, "test.csv.gz"),
		"--target", "ccs:98", "--index", "2012-06-30", "--horizon", "180d", "--out", "study")
	m := w.forecast()
	if free := m.step("Free of the target on the index date"); free.Cases != 432 || free.Controls != 9658 {
		t.Errorf("got %+v, want 432 cases and 9,658 controls", free)
	}
	if m.Baseline.Gain.Low <= 0 {
		t.Errorf("AUC %v does not beat the baseline's %v", m.AUC, m.Baseline.AUC)
	}
}

func TestNothingAfterTheIndexDayChangesAForecast(t *testing.T) {
	const index = "2013-06-30"
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed+1), func(t *testing.T) {
			w := newWorkspace(t)
			w.claimml("simulate", "--patients", "5000", "--disenrolment", "heavy", "--mortality", "3", "--seed", fmt.Sprint(seed+1), "--out", "claims.csv")
			w.claimml("risk", "claims.csv", "--target", "icd9cm:401*", "--target", "death", "--index", index, "--horizon", "365d",
				"--method", "logistic", "--out", "study")
			rows := w.readCSV("claims.csv")
			w.writeCSV("cut.csv", withFuture(rows, index, nil))
			w.writeCSV("changed.csv", withFuture(rows, index, rand.New(rand.NewPCG(seed, 0))))
			for _, name := range []string{"claims", "cut", "changed"} {
				w.claimml("predict", "study", name+".csv", "--as-of", index, "--explain", "--out", name+"-scores.csv")
				if !slices.Equal(w.read(name+"-scores.csv"), w.read("claims-scores.csv")) {
					t.Errorf("%s.csv gives other forecasts", name)
				}
			}
			// The study, which saw the future, gave its test patients those very forecasts.
			for _, target := range []string{"icd9cm:401*", "death"} {
				tested, scored := w.probabilities("study/private/predictions.csv", target), w.probabilities("cut-scores.csv", target)
				if len(slices.Compact(slices.Sorted(maps.Values(tested)))) < 100 {
					t.Errorf("%s: too few distinct forecasts to tell", target)
				}
				for patient, probability := range tested {
					if scored[patient] != probability {
						t.Fatalf("%s, %s: %v in the study, and %v without the future", target, patient, probability, scored[patient])
					}
				}
			}
		})
	}
}

// withFuture returns an event table in which all that is dated after the index day is gone or, given
// a random source, is something else.
func withFuture(rows [][]string, index string, random *rand.Rand) [][]string {
	at := func(heading string) int { return slices.Index(rows[0], heading) }
	date, end, system, code, age := at("date"), at("end"), at("system"), at("code"), at("age")
	changed := [][]string{rows[0]}
	for _, row := range rows[1:] {
		row = slices.Clone(row)
		switch {
		case row[date] <= index && row[system] == "person" && row[end] > index:
			if row[end] = index; random != nil {
				row[end] = fmt.Sprintf("2014-%02d-15", 1+random.IntN(12))
			}
		case max(row[date], row[end]) <= index:
		case random == nil:
			continue
		case row[system] == "person":
			row[date], row[end] = fmt.Sprintf("2014-%02d-20", 1+random.IntN(12)), ""
		default:
			row[system], row[code] = "icd9cm", []string{"4019", "4280", "25000", "486"}[random.IntN(4)]
			if row[date] > index && row[end] == "" {
				row[age] = "99"
			}
		}
		changed = append(changed, row)
	}
	return changed
}

// Each study has over 2,500 training cases, so chance alone moves its mean by under 2%.
func TestForecastsAverageTheTrueRisk(t *testing.T) {
	for _, test := range []struct{ seed, target string }{{"1", "icd9cm:401*,460-466,486"}, {"2", "icd9cm:401*,460-466,486"}, {"3", "death"}} {
		t.Run("seed "+test.seed, func(t *testing.T) {
			w := newWorkspace(t)
			design := []string{"--target", test.target, "--index", "2012-04-30", "--horizon", "365d", "--seed", test.seed}
			w.claimml(append([]string{
				"simulate", "--patients", "60000", "--years", "2", "--disenrolment", "heavy", "--mortality", "8",
				"--out", "claims.parquet", "--truth", "truth.csv", "--futures", "2",
			}, design...)...)
			w.claimml(append([]string{"risk", "claims.parquet", "--out", "study"}, design...)...)
			w.claimml("predict", "study", "claims.parquet", "--as-of", "2012-04-30", "--out", "scores.csv")
			scores := w.probabilities("scores.csv", test.target)
			var predicted, truth float64
			for _, row := range w.columns("truth.csv") {
				if probability, scored := scores[row["patient"]]; scored {
					predicted, truth = predicted+probability, truth+w.number(row["risk"])
				}
			}
			m, meanTruth := w.forecast(), truth/float64(len(scores))
			unweighted := float64(m.Cases) / float64(m.Rows) / meanTruth
			t.Logf("%d cases; true risk %.4f; forecasts are %.3f of it, and the unweighted share of cases %.3f", m.Cases, meanTruth, predicted/truth, unweighted)
			if math.Abs(predicted/truth-1) > 0.05 || unweighted < 1.1 {
				t.Error("the forecasts should be within 5%, and censoring heavy enough to matter")
			}
		})
	}
}
