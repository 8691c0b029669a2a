package source

import "github.com/claimml/claimml/claims"

// A piece is a block of rows after parsing. Adjacent rows that differ only in their codes are one
// run, and adjacent runs of one patient are one segment. A column that the file lacks is empty.
type piece struct {
	file *fileResult
	// names translates the numbers in race and events, which are a worker's, into the table's.
	names *translation

	// patients holds each segment's id, and firstRun has one more entry. Both are empty where
	// each run is a record of its own.
	patients claims.Strings
	firstRun []uint32

	line                []uint32 // of each run's first row
	fate                []fate
	encounter, provider claims.Strings
	date, end, birth    []claims.Day
	age, weight, order  []float32
	setting             []claims.Setting
	sex                 []claims.Sex
	race                []uint16
	firstEvent          []uint32 // has one more entry

	// events has the dates that are a code's own, and NoDay where it has its run's.
	events claims.Events
}

// A fate says whether a run's rows count. Whatever it is, their patient stays.
type fate uint8

const (
	kept      fate = iota
	skipped        // the rows are dropped
	cancelled      // so are all other rows of their encounter
)

// A translation gives the table's numbers for those that one worker used in one file.
type translation struct {
	codes []claims.CodeID // NoCode for a mark that stands for no code
	races []uint16
}

// A fileResult is what the merge needs to know of a piece's file.
type fileResult struct {
	index int
	// wide says that a row is a claim or a line of one, not a single code.
	wide bool
	// numbered says that its ids, if it has any, are record numbers that hold only within it.
	numbered bool
}

func (p *piece) runs() int { return len(p.line) }

func (p *piece) segments() int {
	if p.firstRun == nil {
		return p.runs()
	}
	return len(p.firstRun) - 1
}

func (p *piece) runsOf(segment int) (first, end int) {
	if p.firstRun == nil {
		return segment, segment + 1
	}
	return int(p.firstRun[segment]), int(p.firstRun[segment+1])
}

// lastDay returns the last day of a run's claim, as far as its own rows tell.
func (p *piece) lastDay(run int) claims.Day {
	return max(at(p.date, run, claims.NoDay), at(p.end, run, claims.NoDay))
}

// addRun notes that the next run is the given patient's.
func (p *piece) addRun(patient []byte, line int) {
	if last := p.patients.Len() - 1; last < 0 || string(p.patients.Bytes(last)) != string(patient) {
		p.patients.Append(patient)
		p.firstRun = append(p.firstRun, uint32(p.runs()))
	}
	p.line = append(p.line, uint32(line))
}

// at returns entry i of a column, or none if the column is empty.
func at[T any](column []T, i int, none T) T {
	if len(column) == 0 {
		return none
	}
	return column[i]
}

func textAt(column *claims.Strings, i int) []byte {
	if column.Len() == 0 {
		return nil
	}
	return column.Bytes(i)
}

// exact returns a copy that takes no more memory than it needs, and nil for an empty slice.
func exact[T any](s []T) []T { return append([]T(nil), s...) }

func exactStrings(s claims.Strings) claims.Strings {
	return claims.Strings{Text: exact(s.Text), Ends: exact(s.Ends)}
}

func emptied(s claims.Strings) claims.Strings {
	return claims.Strings{Text: s.Text[:0], Ends: s.Ends[:0]}
}
