package source

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/claimml/claimml/source/table"
)

// A loadProgram is what matters of the SAS program that HCUP ships with a file that has no header.
type loadProgram struct {
	path      string
	infile    string        // the data file's name, without its folder
	fields    []table.Field // of fixed-width text
	names     []string      // of delimited text, as the NRD is
	skip      int
	width     int // of a line; 0 if not stated
	synthetic bool
}

var (
	// sasNoise finds comments, and quoted text, in which a semicolon or comment mark means nothing.
	sasNoise     = regexp.MustCompile(`(?s)/\*.*?\*/|'[^'\n]*'|"[^"\n]*"`)
	sasQuoted    = regexp.MustCompile(`['"]([^'"]*)['"]`)
	sasOption    = regexp.MustCompile(`(?i)\b(FIRSTOBS|LRECL)\s*=\s*(\d{1,7})\b`)
	sasInputItem = regexp.MustCompile(`^@\s*(\d{1,7})\s+([A-Za-z_]\w*)\s+\$?\s*[A-Za-z_]*(\d{1,5})\w*\.\d*`)
	sasListItem  = regexp.MustCompile(`^([A-Za-z_]\w*)\s*:\s*\$?\w*\.\d*`)
)

// parseLoadProgram reads the INFILE and INPUT statements of a load program. An error starts with its
// line, if it has one.
func parseLoadProgram(text string) (*loadProgram, error) {
	p := &loadProgram{synthetic: strings.HasPrefix(strings.TrimLeft(text, "/* \t\r\n"), "claimml simulate")}
	text = sasNoise.ReplaceAllStringFunc(text, func(noise string) string {
		if strings.HasPrefix(noise, "/*") {
			return " " + strings.Repeat("\n", strings.Count(noise, "\n"))
		}
		return strings.ReplaceAll(noise, ";", " ")
	})
	line := 1
	for statement := range strings.SplitAfterSeq(text, ";") {
		keyword, rest := cutWord(statement)
		switch strings.ToUpper(keyword) {
		case "INFILE":
			p.readInfile(rest)
		case "INPUT":
			return p, p.readInput(rest, line+strings.Count(statement[:len(statement)-len(rest)], "\n"))
		}
		line += strings.Count(statement, "\n")
	}
	return nil, errors.New("it has no INPUT statement, so it is no load program")
}

const blanks = " \t\r\n"

func cutWord(text string) (word, rest string) {
	text = strings.TrimLeft(text, blanks)
	if end := strings.IndexAny(text, blanks+`@;'"`); end >= 0 {
		return text[:end], text[end:]
	}
	return text, ""
}

func (p *loadProgram) readInfile(statement string) {
	if name := sasQuoted.FindStringSubmatch(statement); name != nil {
		p.infile = name[1][strings.LastIndexAny(name[1], `/\`)+1:]
	}
	for _, option := range sasOption.FindAllStringSubmatch(statement, -1) {
		n, _ := strconv.Atoi(option[2])
		if strings.EqualFold(option[1], "LRECL") {
			p.width = n
		} else {
			p.skip = max(n-1, 0)
		}
	}
}

// readInput reads items such as "@64 DX1 $CHAR5.", in which the informat's first number is the width, or
// else items with no position, such as "DX1 :$CHAR5.".
func (p *loadProgram) readInput(items string, line int) error {
	for {
		next := strings.TrimLeft(items, blanks)
		line += strings.Count(items[:len(items)-len(next)], "\n")
		if next == ";" && (p.fields != nil || p.names != nil) {
			return nil
		}
		if next == "" {
			return fmt.Errorf("line %d: the INPUT statement has no end; the program may be cut off", line)
		}
		head := next[:min(len(next), 256)]
		if m := sasListItem.FindStringSubmatch(head); m != nil && p.fields == nil {
			p.names, items = append(p.names, m[1]), next[len(m[0]):]
			line += strings.Count(m[0], "\n")
			continue
		}
		m := sasInputItem.FindStringSubmatch(head)
		if m == nil || p.names != nil {
			found, _, _ := strings.Cut(next, "\n")
			return fmt.Errorf("line %d: expected a position, a name and an informat, as in @64 DX1 $CHAR5., not %.40q", line, found)
		}
		f := table.Field{Name: m[2]}
		f.Start, _ = strconv.Atoi(m[1])
		f.Width, _ = strconv.Atoi(m[3])
		if f.Start < 1 || f.Width < 1 || f.Start+f.Width > table.MaxLine || len(p.fields) == table.MaxColumns {
			return fmt.Errorf("line %d: %s cannot start at %d and be %d wide", line, f.Name, f.Start, f.Width)
		}
		p.fields, items = append(p.fields, f), next[len(m[0]):]
		line += strings.Count(m[0], "\n")
	}
}

// describes reports whether the program is for the named data file: by its INFILE, or by its own name,
// as SASLoad_NIS_2019_Core.SAS is for NIS_2019_Core.ASC.
func (p *loadProgram) describes(name string) bool {
	return strings.EqualFold(p.infile, name) || strings.HasSuffix(stem(p.path), stem(name))
}

// stem returns a path in lower case, without its extension.
func stem(path string) string {
	if dot := strings.LastIndexByte(path, '.'); dot > 0 {
		path = path[:dot]
	}
	return strings.ToLower(path)
}
