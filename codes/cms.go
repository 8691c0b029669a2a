package codes

import (
	"iter"
	"regexp"
	"strings"
	"sync"

	"github.com/claimml/claimml/source/table"
)

// A lineFormat is one of CMS's text formats, which have no header.
type lineFormat struct {
	encoding string
	// line matches each line of the format.
	line *regexp.Regexp
	// preamble says that other lines may come first.
	preamble bool
	read     func(m *table.Member, text string) (reading, error)
}

const cmsEncoding = "windows-1252"

// lineFormats returns the formats. The place where the description starts tells the lists apart.
var lineFormats = sync.OnceValue(func() []lineFormat {
	format := func(encoding, line string, read func(*table.Member, string) (reading, error)) lineFormat {
		return lineFormat{encoding: encoding, line: regexp.MustCompile(line), read: read}
	}
	hcpcs := format(cmsEncoding, `^(   \w\w|[A-Z]\d{4})\d{5}[3478]`, readHCPCS)
	hcpcs.preamble = true
	return []lineFormat{
		format("", `^\w{3,7} +\w{3,7} +[01]{3}\d\d$`, readGEM),
		format("", `^\d{5} \d[\w ]{6} [01] \S`, descriptions(ICD10PCS, 6, 13, 77)),
		format("", `^\d{5} [A-Z][\w ]{6} [01] \S`, descriptions(ICD10CM, 6, 13, 77)),
		format(cmsEncoding, `^\d{3}[\d ] \S`, descriptions(ICD9PCS, 0, 4, 5)),
		format(cmsEncoding, `^[\dVE]\d\d[\d ]{2} \S`, descriptions(ICD9CM, 0, 5, 6)),
		format("", `^\d\w{6} \S`, descriptions(ICD10PCS, 0, 7, 8)),
		format("", `^[A-Z]\w\w[\w ]{4} \S`, descriptions(ICD10CM, 0, 7, 8)),
		hcpcs,
	}
})

// findLineFormat returns the format that the first lines of a file are in, or nil.
func findLineFormat(head string) *lineFormat {
	const enough = 20
	for _, format := range lineFormats() {
		matched := 0
		for _, line := range textLines(head) {
			if matched == enough {
				break
			}
			if format.line.MatchString(line) {
				matched++
			} else if !format.preamble {
				matched = 0
				break
			}
		}
		if matched > 1 {
			return &format
		}
	}
	return nil
}

// textLines yields the lines that are not blank, with their numbers and without trailing blanks.
func textLines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := 0
		for line := range strings.Lines(text) {
			number++
			if line = strings.TrimRight(line, " \t\r\n\x1a"); line != "" && !yield(number, line) {
				return
			}
		}
	}
}

const cutOff = "the line is not in the format of those before it. The file may be cut off: get it again"

// descriptions returns a reader of lines with a code at [start:end] and its description from text on.
func descriptions(system System, start, end, from int) func(*table.Member, string) (reading, error) {
	return func(m *table.Member, text string) (reading, error) {
		var b listBuilder
		for number, line := range textLines(text) {
			if len(line) <= from {
				return reading{}, lineError(m, number, cutOff)
			}
			value, ok := wellFormed(system, line[start:end])
			if !ok {
				return reading{}, lineError(m, number, cutOff)
			}
			b.add(value, strings.TrimSpace(line[from:]))
		}
		name := system
		if system == ICD9PCS {
			name = ICD9CM // its third volume
		}
		return reading{publication: string(name), parts: []*part{newPart(descriptionPart, system, "", true, b.list())}}, nil
	}
}

// readHCPCS reads the contractor records: a code, a sequence number, the kind of record, and 80
// characters of description, which records of kind 4 continue. Modifiers are kinds 7 and 8.
func readHCPCS(m *table.Member, text string) (reading, error) {
	const kindAt, width = 10, 80
	described := map[string]string{}
	for number, line := range textLines(text) {
		if len(line) <= kindAt+1 || !isDigits(line[5:kindAt+1]) {
			if len(described) > 0 && !strings.HasPrefix(line, " ") {
				return reading{}, lineError(m, number, cutOff)
			}
			continue
		}
		if value, ok := wellFormed(HCPCS, line[:5]); ok && (line[kindAt] == '3' || line[kindAt] == '4') {
			piece := []rune(line[kindAt+1:])
			described[value] += " " + strings.TrimSpace(string(piece[:min(len(piece), width)]))
		}
	}
	var b listBuilder
	for value, description := range described {
		b.add(value, description[1:])
	}
	return reading{publication: string(HCPCS), parts: []*part{newPart(descriptionPart, HCPCS, "", true, b.list())}}, nil
}

// readGEM reads a General Equivalence Mapping: a code, an equivalent, and five flags, the second of
// which says that there is none.
func readGEM(m *table.Member, text string) (reading, error) {
	var err error
	for _, from := range []System{ICD9CM, ICD10CM, ICD9PCS, ICD10PCS} {
		lines, stop := gemLines(text, from)
		if stop == 0 {
			name := "gem"
			if from == ICD9PCS || from == ICD10PCS {
				name = "gem-pcs"
			}
			return reading{publication: name, parts: []*part{newPart(translationPart, from, from.OtherVersion(), false, lines)}}, nil
		}
		if err == nil || stop > 1 {
			err = lineError(m, stop, cutOff)
		}
	}
	return reading{}, err
}

// gemLines reads a GEM as one from the given system. It returns the number of a line that is not, or 0.
func gemLines(text string, from System) (lines list, stop int) {
	var b listBuilder
	for number, line := range textLines(text) {
		fields := strings.Fields(line)
		if len(fields) != 3 || len(fields[2]) != 5 {
			return "", number
		}
		source, sourceOK := wellFormed(from, fields[0])
		target, targetOK := wellFormed(from.OtherVersion(), fields[1])
		if fields[2][1] == '1' {
			target, targetOK = "", true
		}
		if !sourceOK || !targetOK {
			return "", number
		}
		b.add(source, target)
	}
	return b.list(), 0
}
