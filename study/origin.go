package study

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/report"
)

// DataRead returns the section on the files, what was assumed about them, and what was dropped or
// repaired. It needs every attrition that the report shows, since a file's rows less those that
// remain would give away a small count.
func DataRead(rule report.Rule, origin claims.Origin, attritions ...[]Step) report.Section {
	section := report.Section{Title: "Data read"}
	if origin.Synthetic {
		section.Blocks = append(section.Blocks, SyntheticWarning(origin))
	}
	if origin.Layout != "" {
		section.Blocks = append(section.Blocks, report.Paragraph("The data were read with the layout "+origin.Layout+"."))
	}
	reading := origin.Reading
	if rule.Private && origin.PrivateReading != nil {
		reading = origin.PrivateReading
	}
	section.Blocks = append(section.Blocks,
		filesTable(rule, origin.Files, rowsBetray(rule, origin, attritions)), report.List(reading), talliesTable(rule, origin))
	return section
}

// rowsBetray reports whether the files' numbers of rows would give away a small count.
func rowsBetray(rule report.Rule, origin claims.Origin, attritions [][]Step) bool {
	rows, allKept := rowsRead(origin), false
	for _, steps := range attritions {
		if len(steps) == 0 {
			continue
		}
		if remaining, _ := countSteps(rule, steps); remaining[0].Suppressed() || rule.Small(rows-steps[0].Remaining) {
			return true
		}
		allKept = allKept || rows == steps[0].Remaining
	}
	return !allKept && slices.ContainsFunc(origin.Tallies, func(t claims.Tally) bool { return t.Dropped && rule.Small(t.Count) })
}

func rowsRead(origin claims.Origin) (rows int) {
	for _, file := range origin.Files {
		rows += file.Rows
	}
	return rows
}

// SyntheticWarning returns the warning that belongs on the first screen of a report on simulated
// claims. For real claims it is empty, and so is left out.
func SyntheticWarning(origin claims.Origin) report.Callout {
	if !origin.Synthetic {
		return report.Callout{}
	}
	return report.Callout{Warning: true, Title: "Synthetic data", Items: []string{
		"These claims are simulated. The figures show how claimml works, and say nothing about real patients.",
	}}
}

func filesTable(rule report.Rule, files []claims.File, hideRows bool) report.Table {
	const shownDigits = 16
	if !rule.Private {
		files = publicFiles(files)
	}
	table := report.Table{Name: "files", Caption: "Files", Columns: []string{"File", "Rows", "SHA-256 begins"}}
	rows := make([]int, len(files))
	for i, file := range files {
		rows[i] = file.Rows
	}
	for i, count := range rule.Parts(rows...) {
		if hideRows {
			count = report.Suppressed
		}
		name, sum := files[i].Path, files[i].SHA256
		if !rule.Private {
			name = filepath.Base(name)
		}
		table.Rows = append(table.Rows, []report.Cell{report.Text(name), count, report.Text(sum[:min(len(sum), shownDigits)])})
	}
	return table
}

func talliesTable(rule report.Rule, origin claims.Origin) report.Table {
	table := report.Table{Name: "reading", Caption: "Rows and codes dropped or repaired", Columns: []string{"Reason", "Effect", "Count"}}
	if rule.Private { // a line number can be a patient's id
		table.Columns = append(table.Columns, "First at")
	}
	rows := rowsRead(origin)
	for _, tally := range origin.Tallies {
		effect := "kept"
		if tally.Dropped {
			effect = "dropped"
		}
		count, _ := rule.Share(tally.Count, max(rows, tally.Count)) // codes may outnumber rows
		row := []report.Cell{report.Text(tally.Reason), report.Text(effect), count}
		if rule.Private && tally.File != "" {
			row = append(row, report.Text(fmt.Sprintf("%s, line %d", tally.File, tally.Line)))
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

const unnamedFiles = "(unnamed files)"

// publicFiles returns the files as public outputs name them. Where some hold one patient, and
// may be named after them, or there are a great many, they become one entry with the checksum of
// their checksums.
func publicFiles(files []claims.File) []claims.File {
	const mostListed = 40
	if len(files) <= mostListed && !slices.ContainsFunc(files, func(f claims.File) bool { return f.Personal }) {
		return files
	}
	var all claims.File
	sums := sha256.New()
	for _, file := range files {
		all.Rows += file.Rows
		fmt.Fprintln(sums, file.SHA256)
	}
	all.Path, all.SHA256 = unnamedFiles, hex.EncodeToString(sums.Sum(nil))
	return []claims.File{all}
}
