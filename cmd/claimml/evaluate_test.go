package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// evaluation is what the tests read of an evaluation's metrics.json.
type evaluation struct {
	Overlap    string   `json:"training_patients"`
	ThinMonths []string `json:"thin_months"`
	Targets    []struct {
		Rows, Cases      int
		AUC, Brier       estimate
		Ratio            estimate `json:"observed_over_expected"`
		Original, Change map[string]estimate
		CodesMoved       int `json:"codes_moved"`
		Drift            []struct{ Code string }
		Recalibration    struct {
			Intercept, Slope float64
			CrossFitted      map[string]estimate `json:"cross_fitted"`
		}
	}
}

// evaluate runs the command with its results in a folder.
func (w workspace) evaluate(folder string, args ...string) (e evaluation) {
	w.Helper()
	w.claimml(append([]string{"evaluate", "--out", folder}, args...)...)
	w.check(json.Unmarshal(w.read(folder+"/metrics.json"), &e))
	return e
}

// refuses runs the program, which must fail with a message that matches.
func (w workspace) refuses(message string, args ...string) {
	w.Helper()
	if output, err := w.command(args...).CombinedOutput(); err == nil || !regexp.MustCompile(message).Match(output) {
		w.Errorf("claimml %v: %v\n%s\nwant a failure with %q", args, err, output, message)
	}
}

// requireStudyFigures checks that an evaluation on a study's test patients repeats the study.
func (w workspace) requireStudyFigures(study, evaluation string) {
	w.Helper()
	var want, got struct{ Targets []map[string]any }
	w.check(json.Unmarshal(w.read(study+"/private/metrics.json"), &want))
	w.check(json.Unmarshal(w.read(evaluation+"/private/metrics.json"), &got))
	for i, target := range want.Targets {
		for _, key := range []string{
			"test_rows", "test_cases", "auc", "auprc", "brier", "prevalence", "observed_over_expected", "calibration_slope",
			"calibration", "top", "threshold", "baseline",
		} {
			if target[key] == nil || !reflect.DeepEqual(got.Targets[i][key], target[key]) {
				w.Errorf("%s of %s: got %v, want %v", key, target["name"], got.Targets[i][key], target[key])
			}
		}
	}
	if !bytes.Equal(w.read(study+"/private/predictions.csv"), w.read(evaluation+"/private/predictions.csv")) {
		w.Error("the predictions are not the study's")
	}
}

// otherSite returns simulated discharges of other people, under other ids.
func (w workspace) otherSite(patients string) (header []string, rows [][]string) {
	w.claimml("simulate", "--patients", patients, "--seed", "7", "--out", "other.csv")
	rows = w.readCSV("other.csv")
	for _, row := range rows[1:] {
		row[0] += "-other"
	}
	w.writeCSV("other.csv", rows)
	return rows[0], rows[1:]
}

func TestEvaluateRepeatsTheStudy(t *testing.T) {
	w := newWorkspace(t)
	w.simulated("3000")
	w.otherSite("1500")
	targets := []string{"--target", "icd9cm:401*", "--target", "icd9cm:4280", "--exclude", "icd9cm:272*"}
	w.claimml(append([]string{"risk", "claims.csv", "--test", "other.csv", "--out", "external"}, targets...)...)
	w.evaluate("on-test-file", "external", "other.csv")
	w.requireStudyFigures("external", "on-test-file")

	// Of the study's own data, only its test patients are left.
	w.claimml(append([]string{"risk", "claims.csv", "--seed", "5", "--out", "split"}, targets...)...)
	e := w.evaluate("on-all", "split/model.claimml", "claims.csv", "--threads", "3")
	w.requireStudyFigures("split", "on-all")
	if target := e.Targets[0]; e.Overlap != "left out" || target.Original["auc"] != target.AUC || target.Change["auc"].Value != 0 || target.CodesMoved > 0 {
		t.Errorf("got %+v; want the study's AUC, and no drift", e)
	}
	w.evaluate("one-thread", "split", "claims.csv", "--threads", "1")
	if !bytes.Equal(w.read("one-thread/metrics.json"), w.read("on-all/metrics.json")) {
		t.Error("the figures depend on the threads")
	}
}

// Keeping a third of the cases divides the odds by 3 whatever the features, which moves the
// calibration intercept by -ln 3 = -1.10 and leaves the slope and the AUC.
func TestEvaluateFindsAndMendsAShiftInPrevalence(t *testing.T) {
	w := newWorkspace(t)
	w.simulated("8000")
	header, rows := w.otherSite("9000")
	random, dropped := rand.New(rand.NewPCG(1, 2)), map[string]bool{}
	for _, row := range rows {
		if _, drawn := dropped[row[0]]; !drawn && strings.HasPrefix(row[len(row)-1], "401") {
			dropped[row[0]] = random.IntN(3) > 0
		}
	}
	w.writeCSV("shifted.csv", append([][]string{header}, slices.DeleteFunc(rows, func(row []string) bool { return dropped[row[0]] })...))
	const pressure = "icd9cm:401*"
	w.claimml("risk", "claims.csv", "--target", pressure, "--method", "logistic", "--out", "study")

	e := w.evaluate("new", "study", "shifted.csv", "--recalibrate").Targets[0]
	// The intercepts of 6,400 training patients and of 7,000 others differ by a standard error of about 0.06.
	if shift := e.Change["calibration_intercept"]; math.Abs(shift.Value+math.Log(3)) > 0.25 || e.Change["prevalence"].High >= 0 || e.Ratio.High > 0.6 {
		t.Errorf("got %+v; want the intercept to fall by 1.10", e)
	}
	after := e.Recalibration.CrossFitted
	if math.Abs(after["observed_over_expected"].Value-1) > 0.02 || math.Abs(after["calibration_slope"].Value-1) > 0.05 || after["brier"].Value >= e.Brier.Value {
		t.Errorf("after recalibration: %+v", after)
	}
	if page := string(w.read("new/report.html")); !strings.Contains(page, "Predicted risks are too high") || !strings.Contains(page, "The prevalence is") {
		t.Error("the report does not warn of the shift")
	}

	w.claimml("predict", "study", "shifted.csv", "--out", "before.csv")
	w.claimml("predict", "new", "shifted.csv", "--explain", "--out", "after.csv")
	logit, scores := func(p float64) float64 { return math.Log(p / (1 - p)) }, w.probabilities("after.csv", pressure)
	for patient, before := range w.probabilities("before.csv", pressure) {
		if want := e.Recalibration.Intercept + e.Recalibration.Slope*logit(before); math.Abs(logit(scores[patient])-want) > 1e-6 {
			t.Fatalf("%s: the new model gives the log-odds %v, and the line %v", patient, logit(scores[patient]), want)
		}
	}

	// The new model has seen both the study's patients and these.
	w.refuses("every patient is one that the model was fitted to", "evaluate", "new", "shifted.csv", "--out", "again")
	again := w.evaluate("again", "new", "claims.csv", "shifted.csv").Targets[0]
	if tested := w.probabilities("study/private/predictions.csv", pressure); again.Rows != len(tested) || again.Original["brier"] != after["brier"] ||
		!slices.Equal(slices.Sorted(maps.Keys(tested)), slices.Sorted(maps.Keys(w.probabilities("again/private/predictions.csv", pressure)))) {
		t.Errorf("got %+v; want the study's %d test patients, held against the recalibration", again, len(tested))
	}
}

func TestEvaluateFindsCodesThatMoved(t *testing.T) {
	w := newWorkspace(t)
	w.simulated("4000")
	header, rows := w.otherSite("4000")
	for _, row := range rows {
		if row[len(row)-1] == "2724" {
			row[len(row)-1] = "0279"
		}
	}
	w.writeCSV("recoded.csv", append([][]string{header}, rows...))
	w.claimml("risk", "claims.csv", "--target", "icd9cm:401*", "--levels", "code", "--method", "logistic", "--out", "study")
	var moved []string
	for _, drift := range w.evaluate("out", "study", "recoded.csv").Targets[0].Drift {
		moved = append(moved, drift.Code)
	}
	if slices.Sort(moved); !slices.Equal(moved, []string{"icd9cm:0279", "icd9cm:2724"}) {
		t.Errorf("got %v; want the code that vanished and the one that took its place", moved)
	}
}

// pharmacyClaims returns patients with an office visit, of whom the cases tend to fill a drug. Lab
// codes have nothing to do with the outcome.
func pharmacyClaims(site string, patients int) [][]string {
	random := rand.New(rand.NewPCG(uint64(len(site)), 2))
	rows := [][]string{{"patient", "encounter", "date", "setting", "system", "code"}}
	for patient := range patients {
		id, isCase := fmt.Sprint(site, patient), random.IntN(4) == 0
		add := func(setting, system string, code any) {
			rows = append(rows, []string{id, id + setting, fmt.Sprintf("2012-%02d-15", 1+patient%12), setting, system, fmt.Sprint(code)})
		}
		add("office", "icd9cm", 5300+random.IntN(3))
		if isCase {
			add("office", "icd9cm", "25000")
		}
		if chance := random.Float64(); isCase && chance < 0.7 || chance < 0.05 {
			add("pharmacy", "drug", "metformin")
		}
		if random.IntN(10) == 0 {
			add("outpatient", "lab", "panel")
		}
	}
	return rows
}

func TestEvaluateRefusesDataThatLacksAnInput(t *testing.T) {
	w := newWorkspace(t)
	const date, setting, system = 2, 3, 4
	w.writeCSV("train.csv", pharmacyClaims("a", 2000))
	w.claimml("risk", "train.csv", "--target", "icd9cm:25000", "--method", "logistic", "--out", "study")
	variant := func(name string, change func(row []string) []string) string {
		rows := pharmacyClaims("site-b", 1500)
		for i := 1; i < len(rows); i++ {
			rows[i] = change(rows[i])
		}
		w.writeCSV(name, slices.DeleteFunc(rows, func(row []string) bool { return row == nil }))
		return name
	}
	drop := func(column int, value string) func([]string) []string {
		return func(row []string) []string {
			if row[column] == value {
				return nil
			}
			return row
		}
	}
	replace := func(column int, old, with string) func([]string) []string {
		return func(row []string) []string {
			row[column] = regexp.MustCompile(old).ReplaceAllString(row[column], with)
			return row
		}
	}
	w.refuses(`leans on drug codes \(.*\) and pharmacy claims`, "evaluate", "study", variant("no-drugs.csv", drop(system, "drug")))
	w.refuses(`leans on pharmacy claims \(`, "evaluate", "study", variant("moved.csv", replace(setting, "pharmacy", "inpatient")))
	w.refuses(`leans on drug codes`, "evaluate", "study", variant("renamed.csv", replace(system+1, "metformin", "glucophage")))

	w.evaluate("no-labs", "study", variant("no-labs.csv", drop(system, "lab")))
	w.claimml("risk", "train.csv", "--target", "icd9cm:25000,lab:panel", "--method", "logistic", "--out", "either")
	w.refuses(`leans on lab codes \(they help to define the outcome`, "evaluate", "either", "no-labs.csv")
	w.evaluate("unnamed", "study", variant("unnamed.csv", replace(setting, ".+", "")))
	w.evaluate("allowed", "study", "no-drugs.csv", "--allow-missing")
	for folder, caution := range map[string]string{"unnamed": "gives no setting", "allowed": "The data lacks drug codes and pharmacy claims"} {
		if !strings.Contains(string(w.read(folder+"/report.html")), caution) {
			t.Errorf("%s: the report does not say %q", folder, caution)
		}
	}

	if e := w.evaluate("gap", "study", variant("gap.csv", drop(date, "2012-05-15"))); !slices.Equal(e.ThinMonths, []string{"2012-05"}) {
		t.Errorf("thin months: got %v, want May", e.ThinMonths)
	}
}

func TestEvaluateHidesSmallGroups(t *testing.T) {
	w := newWorkspace(t)
	w.simulated("3000")
	w.writeCSV("planted.csv", plantSmallGroups(w.otherSite("3000")))
	w.claimml("risk", "claims.csv", "--target", "heart=icd9cm:4280", "--target", "pressure=icd9cm:401*", "--out", "study")
	w.evaluate("out", "study", "planted.csv", "--recalibrate")
	var private []string
	w.check(filepath.WalkDir(filepath.Join(w.dir, "out"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(entry.Name(), ".") {
			return err
		}
		name, err := filepath.Rel(w.dir, path)
		if found := w.disclosures(name); strings.Contains(name, "private") {
			private = append(private, found...)
		} else if len(found) > 0 {
			t.Errorf("%s shows %v", name, found)
		}
		return err
	}))
	// The private files have these, which shows that the search would find them.
	for _, secret := range []string{"sim-", "uritanian", "removed=4", "020.0"} {
		if !slices.Contains(private, secret) {
			t.Errorf("no private file shows %s", secret)
		}
	}
}
