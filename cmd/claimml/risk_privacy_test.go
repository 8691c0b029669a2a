package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// plantSmallGroups adds 7 patients of a rare race, 6 with a rare code, a give-away code on 60 cases
// and 3 controls, 4 patients with a cut code, and a target with 30 cases.
func plantSmallGroups(header []string, rows [][]string) [][]string {
	planted, patient := append([][]string{header}, rows...), 0
	add := func(n int, race string, codes ...string) {
		for range n {
			patient++
			for _, code := range codes {
				planted = append(planted, []string{fmt.Sprint("sim-planted-", patient), "inpatient", "50", "F", race, "icd9cm", code})
			}
		}
	}
	add(7, "ruritanian", "4280", "486")
	add(6, "white", "4280", "0200")
	add(60, "white", "4280", "0221")
	add(3, "white", "0221")
	add(4, "white", "428")
	add(30, "white", "0600", "486")
	return planted
}

// countColumn matches the columns and fields that count patients.
var countColumn = regexp.MustCompile(`(?i)^((train(ing)?|test)[ _])?(rows|cases|controls|patients|patients left|removed|remaining|flagged|count|(true|false)_(positives|negatives))$`)

// smallCounts returns the fields of a JSON value that hold a count from 1 to 10.
func smallCounts(key string, value any) (found []string) {
	switch value := value.(type) {
	case map[string]any:
		for inner, field := range value {
			found = append(found, smallCounts(inner, field)...)
		}
	case []any:
		for _, item := range value {
			found = append(found, smallCounts(key, item)...)
		}
	case float64:
		if countColumn.MatchString(key) && value >= 1 && value <= 10 {
			found = append(found, fmt.Sprint(key, "=", value))
		}
	}
	return found
}

// disclosures returns what a file shows of single patients and of the planted groups.
func (w workspace) disclosures(name string) (found []string) {
	text := string(w.read(name))
	for _, secret := range []string{"sim-", "uritanian", "icd9cm:0200", "020.0"} {
		if strings.Contains(text, secret) {
			found = append(found, secret)
		}
	}
	switch filepath.Ext(name) {
	case ".json":
		var value any
		w.check(json.Unmarshal([]byte(text), &value))
		found = append(found, smallCounts("", value)...)
	case ".csv":
		rows := w.readCSV(name)
		for _, row := range rows[1:] {
			for i, cell := range row {
				number, _ := strconv.ParseFloat(cell, 64)
				found = append(found, smallCounts(rows[0][i], number)...)
			}
		}
	}
	return found
}

func TestRiskHidesSmallGroups(t *testing.T) {
	w := newWorkspace(t)
	w.writeCSV("planted.csv", plantSmallGroups(w.simulated("3000")))
	w.claimml("risk", "planted.csv", "--target", "heart=icd9cm:4280", "--target", "rare=icd9cm:0600", "--out", "out")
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
	for _, secret := range []string{"sim-", "uritanian", "removed=4"} {
		if !slices.Contains(private, secret) {
			t.Errorf("no private file shows %s", secret)
		}
	}
	if audit := string(w.read("out/private/tables/heart-giveaway-codes.csv")); !regexp.MustCompile(`022\.1,\d\d,0\.9`).MatchString(audit) {
		t.Errorf("the private audit should show the counts:\n%s", audit)
	}
	if audit := string(w.read("out/tables/heart-giveaway-codes.csv")); !strings.Contains(audit, "022.1,*,*") {
		t.Errorf("the audit should name the code and withhold its counts:\n%s", audit)
	}
}
