package simulate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/codes"
)

// A nisColumn is a column of the core file of HCUP's Nationwide Inpatient Sample for 2005.
type nisColumn struct {
	name, informat string
	start, width   int // start counts from 0
}

// nisColumns lie end to end.
var nisColumns = func() (columns []nisColumn) {
	// Each is NAME:INFORMAT, or NAME*N:INFORMAT for NAME1 to NAMEN.
	const layout = `AGE:N3PF AGEDAY:N3PF AMONTH:N2PF ASOURCE:N2PF ASOURCEUB92:$CHAR1 ASOURCE_X:$CHAR8 ATYPE:N2PF
		AWEEKEND:N2PF DIED:N2PF DISCWT:N11P7F DISPUB92:N2PF DISPUNIFORM:N2PF DQTR:N2PF DRG:N3PF DRG18:N3PF DRGVER:N2PF
		DSHOSPID:$CHAR13 DX*15:$CHAR5 DXCCS*15:N4PF ECODE*4:$CHAR5 ELECTIVE:N2PF E_CCS*4:N4PF FEMALE:N2PF HOSPID:5
		HOSPST:$CHAR2 KEY:14 LOS:N5PF LOS_X:N6PF MDC:N2PF MDC18:N2PF MDNUM1_R:N5PF MDNUM2_R:N5PF NDX:N2PF NECODE:N3PF
		NEOMAT:N2PF NIS_STRATUM:N4PF NPR:N2PF PAY1:N2PF PAY1_X:$CHAR10 PAY2:N2PF PAY2_X:$CHAR10 PL_UR_CAT4:N2PF
		PR*15:$CHAR4 PRCCS*15:N3PF PRDAY*15:N3PF RACE:N2PF TOTCHG:N10PF TOTCHG_X:N15P2F YEAR:N4PF ZIPInc_Qrtl:N2PF`
	start := 0
	for item := range strings.FieldsSeq(layout) {
		name, informat, _ := strings.Cut(item, ":")
		name, repeats, numbered := strings.Cut(name, "*")
		count, _ := strconv.Atoi(repeats)
		width, _ := informatSize(informat)
		for i := range max(count, 1) {
			column := nisColumn{name, informat, start, width}
			if numbered {
				column.name += strconv.Itoa(i + 1)
			}
			columns, start = append(columns, column), start+width
		}
	}
	return columns
}()

// nisWidth is the length of a line, without its end.
const nisWidth = 506

// informatSize returns the width and the decimals of an informat such as N11P7F, $CHAR5 or 14.
func informatSize(informat string) (width, decimals int) {
	whole, fraction, _ := strings.Cut(strings.Trim(informat, "$CHARNF"), "P")
	width, _ = strconv.Atoi(whole)
	decimals, _ = strconv.Atoi(fraction)
	return width, decimals
}

// missing returns what HCUP writes for no value: blanks for text, and for a number a minus and nines.
func (c nisColumn) missing() string {
	if c.informat[0] != 'N' {
		return strings.Repeat(" ", c.width)
	}
	if _, decimals := informatSize(c.informat); decimals > 0 {
		return "-" + strings.Repeat("9", c.width-decimals-2) + "." + strings.Repeat("9", decimals)
	}
	return "-" + strings.Repeat("9", c.width-1)
}

// put writes a number at the right of the column.
func (c nisColumn) put(line []byte, number int) {
	var digits [20]byte
	c.putText(line, strconv.AppendInt(digits[:0], int64(number), 10))
}

func (c nisColumn) putText(line, text []byte) {
	cell := line[c.start : c.start+c.width]
	blanks := len(cell) - len(text)
	for i := range blanks {
		cell[i] = ' '
	}
	copy(cell[blanks:], text)
}

// A nisFormatter turns discharges into lines.
type nisFormatter struct {
	// blank is a line with the constant columns filled, and all others missing.
	blank                           []byte
	age, female, race, key, ndx, dx nisColumn
}

func newNISFormatter() *nisFormatter {
	var blank []byte
	named := map[string]nisColumn{}
	for _, c := range nisColumns {
		blank, named[c.name] = append(blank, c.missing()...), c
	}
	for name, value := range map[string]string{"DISCWT": "1.0000000", "HOSPID": "99001", "NECODE": "0", "NPR": "0", "YEAR": "2005"} {
		named[name].putText(blank, []byte(value))
	}
	return &nisFormatter{
		blank: append(blank, '\n'),
		age:   named["AGE"], female: named["FEMALE"], race: named["RACE"], key: named["KEY"], ndx: named["NDX"], dx: named["DX1"],
	}
}

// lines formats a table of discharges, whose first is the given patient.
func (f *nisFormatter) lines(t *claims.Table, firstPatient int) []byte {
	text := bytes.Repeat(f.blank, t.Patients.Len())
	for i := range t.Patients.Len() {
		line := text[i*len(f.blank):]
		f.key.put(line, firstPatient+i+1)
		f.age.put(line, int(t.Encounters.Age[i]))
		f.female.put(line, int(indicator(t.Patients.Sex[i] == claims.Female)))
		if race := t.Patients.Race[i]; race != 0 {
			f.race.put(line, int(race))
		}
		first, end := t.EventsOf(i)
		f.ndx.put(line, end-first)
		for slot, code := range t.Events.Code[first:end] {
			copy(line[f.dx.start+slot*f.dx.width:], t.Codes[code].Value)
		}
	}
	return text
}

// WriteNIS writes the records of [Discharges] in the fixed-width layout of the 2005 Nationwide
// Inpatient Sample, which [NISLoadProgram] describes. Columns that are not simulated are missing.
func WriteNIS(ctx context.Context, to io.Writer, o Options) error {
	const perBlock = 1 << 12
	if o.System == codes.ICD10CM {
		return errors.New("the NIS layout of 2005 has no room for ICD-10-CM codes: use icd9cm, or the wide format")
	}
	g, err := newDischarges(o)
	if err != nil {
		return err
	}
	format := newNISFormatter()
	for text, err := range inOrder(ctx, g.options, perBlock, func(lo, hi int) []byte { return format.lines(g.table(lo, hi), lo) }) {
		if err == nil {
			_, err = to.Write(text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// NISLoadProgram returns the SAS program that reads the named file of [WriteNIS]. Its first line
// tells claimml that the records are synthetic.
func NISLoadProgram(dataFile string) string {
	var program strings.Builder
	program.WriteString("/* claimml simulate */\n/* Synthetic discharges in the layout of the NIS 2005 core file. */\n\nPROC FORMAT;\n")
	defined := map[string]bool{}
	for _, c := range nisColumns {
		if c.informat[0] == 'N' && !defined[c.informat] {
			defined[c.informat] = true
			fmt.Fprintf(&program, "  INVALUE %s '%s' = . OTHER = (|%d.|);\n", c.informat, c.missing(), c.width)
		}
	}
	fmt.Fprintf(&program, "RUN;\n\nDATA NIS_2005_Core;\nINFILE '%s' LRECL = %d;\nINPUT\n", strings.ReplaceAll(dataFile, "'", "''"), nisWidth)
	for _, c := range nisColumns {
		fmt.Fprintf(&program, "      @%-6d %-16s %s.\n", c.start+1, c.name, c.informat)
	}
	program.WriteString(";\nRUN;\n")
	return program.String()
}
