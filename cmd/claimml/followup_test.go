package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A chart is an event table in the making. Its forecasts are of heart failure in 2021.
type chart struct{ strings.Builder }

var heartFailureIn2021 = []string{"--target", "icd9cm:4280", "--index", "2020-12-31", "--horizon", "365d", "--method", "logistic", "--min-cell", "1"}

func (c *chart) row(patient, date, end, setting, code string) {
	fmt.Fprintf(c, "%s,%s,%s,%s,%s\n", patient, date, end, setting, strings.Replace(code, ":", ",", 1))
}

func (c *chart) visit(patient, date, code string) { c.row(patient, date, "", "office", "icd9cm:"+code) }

func (c *chart) enrol(from, through string, patients ...string) {
	for _, patient := range patients {
		c.row(patient, from, through, "", "person:enrolled")
	}
}

// span makes the data run through 2020 and 2021, by a patient who is never enrolled.
func (c *chart) span() {
	c.visit("span", "2020-01-01", "460")
	c.visit("span", "2021-12-31", "460")
}

// crowd adds 400 patients. The first 100 have hypertension (4019), and half of those get heart failure
// in 2021, as does one in ten of the rest: 80 in all.
func (c *chart) crowd(enrolled bool) {
	c.span()
	for i := range 400 {
		patient := fmt.Sprint("p", i)
		if enrolled {
			c.enrol("2020-01-01", "2021-12-31", patient)
		}
		c.visit(patient, fmt.Sprintf("2020-%02d-10", 1+i/20%12), "460")
		if i < 100 {
			c.visit(patient, "2020-12-20", "4019")
		}
		if i < 100 && i%2 == 0 || i >= 100 && i%10 == 0 {
			c.visit(patient, "2021-05-05", "4280")
		}
	}
}

func (w workspace) writeText(name, text string) {
	w.check(os.WriteFile(filepath.Join(w.dir, name), []byte(text), 0o600))
}

func (w workspace) writeChart(name string, c *chart) {
	w.writeText(name, "patient,date,end,setting,system,code\n"+c.String())
}

// forecast returns the first target's figures from the results folder "study".
func (w workspace) forecast() forecastMetrics {
	w.Helper()
	var metrics struct{ Targets []forecastMetrics }
	w.check(json.Unmarshal(w.read("study/metrics.json"), &metrics))
	return metrics.Targets[0]
}

// follow trains on a crowd, tests on a chart, and returns the rows of predictions.csv by patient.
func (w workspace) follow(test *chart, flags ...string) map[string]map[string]string {
	var train chart
	train.crowd(true)
	test.span()
	w.writeChart("train.csv", &train)
	w.writeChart("test.csv", test)
	w.claimml(slices.Concat([]string{"risk", "train.csv", "--test", "test.csv", "--out", "study", "--force"}, heartFailureIn2021, flags)...)
	tested := map[string]map[string]string{}
	for _, row := range w.columns("study/private/predictions.csv") {
		tested[row["patient"]] = row
	}
	return tested
}

func (w workspace) wantLabels(tested map[string]map[string]string, want map[string]string) {
	w.Helper()
	got := map[string]string{}
	for patient, row := range tested {
		got[patient] = row["case"]
	}
	if !maps.Equal(got, want) {
		w.Errorf("got the labels %v\nwant %v", got, want)
	}
}

func TestWhoIsACaseAControlOrNeither(t *testing.T) {
	w, c := newWorkspace(t), new(chart)
	c.enrol("2020-01-01", "2021-12-31", "no claim", "on the index day", "next day", "last day", "in a stay", "dies", "dies of it", "dead",
		"undated", "cut before", "cut after", "long ago")
	c.visit("on the index day", "2020-12-31", "4280")
	c.visit("long ago", "2018-03-03", "4280")
	c.visit("next day", "2021-01-01", "4280")
	c.visit("last day", "2021-12-31", "4280")
	c.row("in a stay", "2020-12-28", "2021-01-03", "inpatient", "icd9cm:4280")
	c.row("dies", "2021-03-01", "", "", "person:death")
	c.row("dies of it", "2021-03-01", "", "", "person:death")
	c.visit("dies of it", "2021-03-01", "4280")
	c.row("dead", "2020-12-31", "", "", "person:death")
	c.visit("undated", "", "4280")
	c.visit("cut before", "2020-05-05", "428")
	c.visit("cut after", "2021-05-05", "428")
	c.enrol("2020-01-03", "2021-12-31", "joins late")
	c.enrol("2020-01-02", "2021-12-31", "joins in time") // 2020 has 366 days
	c.enrol("2020-01-01", "2021-06-30", "leaves", "break")
	c.enrol("2021-07-15", "2021-12-31", "break")
	c.visit("leaves", "2021-08-08", "4280")
	c.visit("break", "2021-08-08", "4280")
	want := map[string]string{"no claim": "0", "next day": "1", "last day": "1", "in a stay": "1", "dies": "0", "dies of it": "1", "joins in time": "0"}
	w.wantLabels(w.follow(c), want)
	want["break"] = "1"
	w.wantLabels(w.follow(c, "--gap", "14d"), want)
}

func TestFeaturesAreWhatWasKnownInTheLookBack(t *testing.T) {
	w, c := newWorkspace(t), new(chart)
	c.enrol("2019-01-01", "2021-12-31", "no claim", "in a stay", "undated", "too early", "next day", "first day", "index day", "discharged")
	c.row("in a stay", "2020-12-28", "2021-01-03", "inpatient", "icd9cm:4019")
	c.visit("undated", "", "4019")
	c.visit("too early", "2020-01-01", "4019")
	c.visit("next day", "2021-01-01", "4019")
	c.visit("first day", "2020-01-02", "4019")
	c.visit("index day", "2020-12-31", "4019")
	c.row("discharged", "2020-12-28", "2020-12-31", "inpatient", "icd9cm:4019")
	tested := w.follow(c, "--without", "care")
	for patient, seen := range map[string]bool{
		"in a stay": false, "undated": false, "too early": false, "next day": false, "first day": true, "index day": true, "discharged": true,
	} {
		if got, none := w.number(tested[patient]["probability"]), w.number(tested["no claim"]["probability"]); got < none || got > none != seen {
			t.Errorf("%s: a risk of %v, against %v with no claim", patient, got, none)
		}
	}
}

// Of five patients, one is a case before anyone leaves. Then two of the four leave, so the other two
// count double: weights of 1, 2 and 2, or with a mean of one, 0.6, 1.2 and 1.2. The risk is 3 in 5.
func TestCensoredPatientsAreMadeUpFor(t *testing.T) {
	w, c := newWorkspace(t), new(chart)
	c.enrol("2020-01-01", "2021-12-31", "early", "late", "control")
	c.enrol("2020-01-01", "2021-06-30", "leaves", "leaves too")
	c.visit("early", "2021-02-02", "4280")
	c.visit("late", "2021-11-11", "4280")
	tested := w.follow(c)
	w.wantLabels(tested, map[string]string{"early": "1", "late": "1", "control": "0"})
	for patient, want := range map[string]float64{"early": 0.6, "late": 1.2, "control": 1.2} {
		if got := w.number(tested[patient]["weight"]); math.Abs(got-want) > 1e-6 {
			t.Errorf("%s weighs %v, want %v", patient, got, want)
		}
	}
	if got := w.metrics("study")[0].Prevalence.Value; math.Abs(got-0.6) > 1e-4 {
		t.Errorf("the observed risk is %v, want 0.6", got)
	}
}

func TestWithoutEnrolmentEveryoneSeenIsFollowed(t *testing.T) {
	w, c := newWorkspace(t), new(chart)
	c.crowd(false)
	c.visit("comes later", "2021-02-02", "4280")
	w.writeChart("claims.csv", c)
	w.claimml(append([]string{"risk", "claims.csv", "--out", "study"}, heartFailureIn2021...)...)
	if m := w.forecast(); m.step("Seen by the index date").Removed != 1 || m.Rows != 401 || m.Cases != 80 {
		t.Errorf("got %+v", m.Attrition)
	}
	if !strings.Contains(string(w.read("study/report.html")), "The data has no enrolment") {
		t.Error("the report does not say that enrolment is missing")
	}
}

func TestFollowUpIntoEmptyMonthsIsPointedOut(t *testing.T) {
	w := newWorkspace(t)
	w.claimml("simulate", "--patients", "3000", "--disenrolment", "none", "--out", "claims.csv")
	w.writeCSV("claims.csv", slices.DeleteFunc(w.readCSV("claims.csv"), func(row []string) bool { return slices.Contains(row, "enrolled") }))
	w.writeCSV("gappy.csv", slices.DeleteFunc(w.readCSV("claims.csv"), func(row []string) bool {
		return slices.ContainsFunc(row, func(cell string) bool { return cell >= "2014-06-01" && cell < "2014-08-01" })
	}))
	for file, want := range map[string]bool{"claims.csv": false, "gappy.csv": true} {
		w.claimml("risk", file, "--target", "icd9cm:401*", "--horizon", "365d", "--method", "logistic", "--out", "study", "--force")
		if warned := strings.Contains(string(w.read("study/report.html")), "months with under a third"); warned != want {
			t.Errorf("%s: warned is %v", file, warned)
		}
	}
}

func TestACodeThatGivesTheTargetAwayExcludes(t *testing.T) {
	w, c := newWorkspace(t), new(chart)
	c.crowd(true)
	for i := range 303 {
		patient := fmt.Sprint("sign", i)
		c.enrol("2020-01-01", "2021-12-31", patient)
		if c.visit(patient, "2020-07-07", "40291"); i >= 3 {
			c.visit(patient, "2020-06-06", "4280")
		}
	}
	for i := range 100 { // a code that only foretells the target, however surely, is no sign of having it
		patient := fmt.Sprint("omen", i)
		c.enrol("2020-01-01", "2021-12-31", patient)
		c.visit(patient, "2020-07-07", "78605")
		c.visit(patient, "2021-06-06", "4280")
	}
	w.writeChart("claims.csv", c)
	w.claimml(append([]string{"risk", "claims.csv", "--out", "study"}, heartFailureIn2021...)...)
	m := w.forecast()
	if !slices.Equal(m.Excluding, []string{"icd9cm:40291"}) || m.step("No earlier code that gives the target away").Removed != 3 || m.Rows != 500 {
		t.Errorf("got %v and %+v", m.Excluding, m.Attrition)
	}
	w.claimml("predict", "study", "claims.csv", "--as-of", "2020-12-31", "--out", "scores.csv")
	if scored := w.probabilities("scores.csv", "icd9cm:4280"); len(scored) != 500 {
		t.Errorf("%d patients were scored, want the 500 of the study", len(scored))
	}
}

func TestMedicareTimeNeedsPartsAAndBAndNoHMO(t *testing.T) {
	w, c := newWorkspace(t), new(chart)
	c.crowd(true)
	for i := range 400 {
		c.row(fmt.Sprint("p", i), "2020-03-03", "", "pharmacy", "ndc:00002322730")
	}
	w.writeChart("claims.csv", c)
	w.check(os.Mkdir(filepath.Join(w.dir, "medicare"), 0o700))
	w.writeText("medicare/DE1_0_2008_Beneficiary_Summary_File_Sample_1.csv", `DESYNPUF_ID,BENE_BIRTH_DT,BENE_DEATH_DT,BENE_SEX_IDENT_CD,BENE_RACE_CD,BENE_HI_CVRAGE_TOT_MONS,BENE_SMI_CVRAGE_TOT_MONS,BENE_HMO_CVRAGE_TOT_MONS,PLAN_CVRG_MOS_NUM
whole,19300101,,1,1,12,12,0,12
no-claim,19300101,,1,1,12,12,0,12
no-part-d,19300101,,1,1,12,12,0,0
no-part-b,19300101,,1,1,12,0,0,12
part-year,19300101,,1,1,7,7,0,7
hmo,19300101,,1,1,12,12,3,12
`)
	fills := []byte("DESYNPUF_ID,PDE_ID,SRVC_DT,PROD_SRVC_ID,DAYS_SUPLY_NUM\n")
	for i, patient := range []string{"whole", "no-part-d", "no-part-b", "part-year", "hmo"} {
		fills = fmt.Appendf(fills, "%s,%d,20080303,00002322730,30\n", patient, i)
	}
	w.writeText("medicare/DE1_0_2008_to_2010_Prescription_Drug_Events_Sample_1.csv", string(fills))
	for _, test := range []struct{ flags, want []string }{
		{nil, []string{"no-claim", "no-part-d", "whole"}},
		{[]string{"--cohort", "ndc:00002322730"}, []string{"whole"}},
	} {
		w.claimml(slices.Concat([]string{"risk", "claims.csv", "--out", "study", "--force"}, heartFailureIn2021, test.flags)...)
		w.claimml("predict", "study", "medicare", "--as-of", "2008-12-31", "--out", "scores.csv", "--force")
		if got := slices.Sorted(maps.Keys(w.probabilities("scores.csv", "icd9cm:4280"))); !slices.Equal(got, test.want) {
			t.Errorf("with %v, %v were scored; want %v", test.flags, got, test.want)
		}
	}
}

func TestASplitByTimeTestsOnLaterIndexDates(t *testing.T) {
	w := newWorkspace(t)
	w.claimml("simulate", "--longitudinal", "--patients", "6000", "--mortality", "8", "--out", "claims.csv")
	const testFrom = "2013-06-30"
	for _, flags := range [][]string{nil, {"--index", "icd9cm:780-789", "--lookback", "30d"}} {
		w.claimml(append([]string{
			"risk", "claims.csv", "--target", "death", "--horizon", "180d", "--test-from", testFrom, "--method", "logistic", "--out", "study", "--force",
		}, flags...)...)
		if flags == nil && !strings.Contains(string(w.read("study/metrics.json")), `"date": "2013-01-01"`) {
			t.Error("training should be at 180 days before the test patients' index date")
		}
		tested := w.columns("study/private/predictions.csv")
		if len(tested) < 50 || slices.ContainsFunc(tested, func(row map[string]string) bool { return row["index"] < testFrom }) {
			t.Errorf("with %v, the %d test patients are too few or too early", flags, len(tested))
		}
	}
}
