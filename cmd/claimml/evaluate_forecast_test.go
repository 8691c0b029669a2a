package main

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestEvaluateReplaysAForecast(t *testing.T) {
	w := newWorkspace(t)
	w.claimml("simulate", "--longitudinal", "--patients", "5000", "--years", "4", "--out", "claims.csv")
	design := []string{"risk", "claims.csv", "--target", "icd9cm:401*", "--horizon", "365d", "--method", "logistic"}
	risk := func(folder string, args ...string) {
		w.claimml(slices.Concat(design, args, []string{"--out", folder})...)
	}

	// A split by time trains as a study at the earlier date does, and tests as its evaluation at the later one.
	risk("early", "--index", "2012-12-31", "--test-share", "0.4")
	risk("by-time", "--index", "2012-12-31", "--test-share", "0.4", "--test-from", "2013-12-31")
	w.evaluate("same-date", "early", "claims.csv")
	w.requireStudyFigures("early", "same-date")
	w.evaluate("tested-date", "by-time", "claims.csv")
	w.evaluate("later", "early", "claims.csv", "--index", "2013-12-31")
	late := w.probabilities("later/private/predictions.csv", "icd9cm:401*")
	if !bytes.Equal(w.read("later/private/predictions.csv"), w.read("tested-date/private/predictions.csv")) {
		t.Error("a study split by time is not replayed at the date that it was tested at")
	}
	for patient, want := range w.probabilities("by-time/private/predictions.csv", "icd9cm:401*") {
		if late[patient] != want {
			t.Fatalf("%s: %v at the later index, and %v in the split by time", patient, late[patient], want)
		}
	}

	risk("ruled", "--index", "icd9cm:460-519,780-799,V70*", "--lookback", "90d", "--test-share", "0.5")
	w.evaluate("ruled-again", "ruled", "claims.csv")
	w.requireStudyFigures("ruled", "ruled-again")

	// Other years get their own latest date, and a date that they cannot follow is refused.
	w.claimml("simulate", "--longitudinal", "--patients", "1000", "--first-year", "2005", "--seed", "3", "--out", "other.csv")
	w.evaluate("other", "early", "other.csv", "--keep-trained")
	if metrics := string(w.read("other/metrics.json")); !strings.Contains(metrics, `"date": "2006-12-`) || !strings.Contains(metrics, `"lookback": 365`) {
		t.Errorf("the design is not the study's at the end of 2006:\n%.400s", metrics)
	}
	w.refuses(`Give an --index from 2005-12-\d\d to 2006-12-\d\d`, "evaluate", "early", "other.csv", "--index", "2007-06-30")
}

// The counts are those of the survey's file for 2019.
func TestEvaluateOnALaterSurveyYear(t *testing.T) {
	data := os.Getenv("CLAIMML_TEST_DATA")
	if data == "" {
		t.Skip("CLAIMML_TEST_DATA is not set")
	}
	w := newWorkspace(t)
	year := func(name string) string { return filepath.Join(data, "nhamcs-ed", "ed"+name+".csv.gz") }
	w.claimml("risk", year("2016"), "--test", year("2019"), "--target", "icd10cm:I10*", "--method", "logistic", "--out", "study")
	if e := w.evaluate("out", "study", year("2019")); e.Overlap != "no ids" || e.Targets[0].Rows != 19481 {
		t.Errorf("got %+v; want all 19,481 visits, none matched by number", e)
	}
	w.requireStudyFigures("study", "out")
}
