package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
)

// A workspace is a folder in which a test runs the real program, for checks that need arithmetic.
type workspace struct {
	*testing.T
	dir string
}

func newWorkspace(t *testing.T) workspace {
	t.Parallel()
	return workspace{t, t.TempDir()}
}

func (w workspace) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w workspace) command(args ...string) *exec.Cmd {
	command := exec.Command("claimml", args...) // TestMain puts it on the path
	command.Dir, command.Env = w.dir, append(os.Environ(), "CLAIMML_HOME="+filepath.Join(w.dir, ".home"))
	return command
}

// claimml runs the program, which must succeed.
func (w workspace) claimml(args ...string) {
	w.Helper()
	if output, err := w.command(args...).CombinedOutput(); err != nil {
		w.Fatalf("claimml %v: %v\n%s", args, err, output)
	}
}

func (w workspace) read(name string) []byte {
	w.Helper()
	data, err := os.ReadFile(filepath.Join(w.dir, name))
	w.check(err)
	return data
}

// readCSV returns a file's rows, the header first.
func (w workspace) readCSV(name string) [][]string {
	w.Helper()
	rows, err := csv.NewReader(bytes.NewReader(w.read(name))).ReadAll()
	w.check(err)
	return rows
}

func (w workspace) writeCSV(name string, rows [][]string) {
	w.Helper()
	var file bytes.Buffer
	w.check(csv.NewWriter(&file).WriteAll(rows))
	w.check(os.WriteFile(filepath.Join(w.dir, name), file.Bytes(), 0o600))
}

// probabilities returns a file's scores by patient, for one target.
func (w workspace) probabilities(name, target string) map[string]float64 {
	w.Helper()
	rows, column := w.readCSV(name), map[string]int{}
	for i, heading := range rows[0] {
		column[heading] = i
	}
	scores := map[string]float64{}
	for _, row := range rows[1:] {
		if row[column["target"]] == target {
			probability, err := strconv.ParseFloat(row[column["probability"]], 64)
			w.check(err)
			scores[row[column["patient"]]] = probability
		}
	}
	return scores
}

type estimate struct{ Value, Low, High float64 }

// targetMetrics is what the tests read of a target's entry in metrics.json.
type targetMetrics struct {
	Name        string
	Rows, Cases int
	AUC         estimate
	Prevalence  estimate
	MeanRisk    estimate `json:"mean_risk"`
	AUCWithout  estimate `json:"auc_without_giveaway_codes"`
	Giveaways   []string `json:"giveaway_codes"`
	Baseline    struct{ AUC estimate }
}

func (w workspace) metrics(folder string) []targetMetrics {
	w.Helper()
	var metrics struct{ Targets []targetMetrics }
	w.check(json.Unmarshal(w.read(filepath.Join(folder, "metrics.json")), &metrics))
	return metrics.Targets
}
