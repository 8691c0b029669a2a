package main

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

// The columns of a drawn sheet.
const sheetEncounter, sheetLabel = 2, 8

type reviewFindings struct {
	Design      string
	Charts      struct{ Cases, Unreviewed int }
	Cases       estimate
	Classifiers []struct {
		Name             string
		PPV, Sensitivity estimate
	}
}

func (w workspace) review(args ...string) (f reviewFindings) {
	w.Helper()
	w.claimml(append([]string{"review", "out"}, args...)...)
	w.check(json.Unmarshal(w.read("out/private/review.json"), &f))
	return f
}

func TestReviewInTwoWavesFindsTheTruth(t *testing.T) {
	w := newWorkspace(t)
	w.claimml("simulate", "--anaphylaxis", "--patients=1200", "--rate=0.02", "--out=claims.parquet", "--truth=truth.csv")
	study := []string{"cases", "claims.parquet", "--definition=anaphylaxis", "--skip=maps,selection,grid", "--out=out", "--force"}
	w.claimml(study...)
	truth := map[string]string{}
	for _, row := range w.readCSV("truth.csv") {
		truth[row[1]] = row[3]
	}

	// The first sheet is labelled where it lies, and then the study learns from it.
	w.claimml("review", "out", "--draw=120")
	const first, second = "out/private/charts/wave-1.csv", "out/private/charts/wave-2.xlsx"
	sheet, drawn := w.readCSV(first), map[string]bool{}
	if header := strings.Join(sheet[0], ","); len(sheet) != 121 || header != "chart_key,patient,encounter,date,end,setting,provider,other_claims,label,notes" {
		t.Fatalf("the sheet has %d rows, under %s", len(sheet), header)
	}
	for _, row := range sheet[1:] {
		row[sheetLabel], drawn[row[sheetEncounter]] = truth[row[sheetEncounter]], true
	}
	w.writeCSV(first, sheet)
	labelled, before := w.read(first), w.review()
	weighted := 0.0
	for _, row := range w.readCSV("out/private/review-weights.csv")[1:] {
		weight, err := strconv.ParseFloat(row[5], 64)
		if w.check(err); row[4] == "1" {
			weighted += weight
		}
	}
	if math.Abs(weighted-before.Cases.Value) > 0.01 {
		t.Errorf("the weights of the cases sum to %v, not %v", weighted, before.Cases.Value)
	}
	w.claimml(append(study, "--charts=out/private/charts")...)
	if after := w.review(); after.Design != "stratified" || after.Cases != before.Cases {
		t.Errorf("running the study again changed the cases from %v to %v", before.Cases, after.Cases)
	}

	// The second is a workbook, whose answers come back in a file of their own.
	w.claimml("review", "out", "--draw=80", "--format=xlsx")
	book, err := excelize.OpenReader(bytes.NewReader(w.read(second)))
	w.check(err)
	rows, err := book.GetRows("Sheet1")
	w.check(err)
	answers := [][]string{{"patient", "date", "label"}}
	for _, row := range rows[1:] {
		if drawn[row[sheetEncounter]] {
			t.Errorf("%s is drawn twice", row[sheetEncounter])
		}
		answers = append(answers, []string{row[1], row[3], truth[row[sheetEncounter]]})
	}
	w.writeCSV("answers.csv", answers)
	if left := w.review().Charts.Unreviewed; left != 80 || !bytes.Equal(w.read(first), labelled) {
		t.Errorf("%d charts are left to do, or the first sheet has changed", left)
	}

	// Twice an interval's reach leaves a miss no real chance.
	found, exact := w.review("--charts=answers.csv"), w.review("--charts=truth.csv")
	holds := func(e, exact estimate) bool {
		return exact.Low == exact.High && math.Abs(e.Value-exact.Value) <= 2*max(e.High-e.Value, e.Value-e.Low)
	}
	if found.Design != "stratified" || exact.Design != "census" || len(found.Classifiers) < 2 || !holds(found.Cases, exact.Cases) {
		t.Fatalf("found %+v\nthe truth is %+v", found, exact)
	}
	for i, c := range found.Classifiers {
		if want := exact.Classifiers[i]; !holds(c.PPV, want.PPV) || !holds(c.Sensitivity, want.Sensitivity) {
			t.Errorf("found %+v, and the truth is %+v", c, want)
		}
	}
	for _, name := range []string{second, "out/private/draws", "out/private/draws/wave-1.zip", "out/private/review.txt"} {
		info, err := os.Stat(filepath.Join(w.dir, name))
		w.check(err)
		if runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", name, info.Mode())
		}
	}
}
