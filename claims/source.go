package claims

import (
	"context"
	"iter"
)

// A Source yields claims as tables of whole patients. It may be read any number of times, and
// yields the same tables each time.
type Source interface {
	// Tables yields the tables in order. It ends after yielding an error.
	Tables(ctx context.Context) iter.Seq2[*Table, error]
	// Origin says where the claims came from and what reading did to them.
	Origin() Origin
}

// An Origin describes the input behind a [Source].
type Origin struct {
	// Layout names the layout that the files were read with.
	Layout string
	Files  []File
	// Reading says, a sentence each, what was decided or assumed about the files. It is fit for a
	// public report; PrivateReading is the same with the names of files that may be a patient's.
	Reading, PrivateReading []string
	// Tallies counts every row and code that was dropped or repaired.
	Tallies []Tally
	// Synthetic says that the claims are simulated.
	Synthetic bool
	// Seconds is how long reading took.
	Seconds float64
}

// A File is one input file.
type File struct {
	Path   string
	SHA256 string
	// Rows counts its data rows; for an archive, those of all members that were read.
	Rows int
	// Personal says that it holds one patient, so that its path may name them and is not for a public report.
	Personal bool
}

// A Tally counts the rows or codes that were dropped or repaired for one reason.
type Tally struct {
	// Reason holds no value from the data, so a public report may show it.
	Reason string
	// Dropped is false for a repair or a remark, which loses nothing.
	Dropped bool
	Count   int
	// File and Line locate the first.
	File string
	Line int
}

// InMemory returns the source that yields the given tables.
func InMemory(origin Origin, tables ...*Table) Source { return inMemory{origin, tables} }

type inMemory struct {
	origin Origin
	tables []*Table
}

func (m inMemory) Origin() Origin { return m.origin }

func (m inMemory) Tables(ctx context.Context) iter.Seq2[*Table, error] {
	return func(yield func(*Table, error) bool) {
		for _, t := range m.tables {
			if err := ctx.Err(); err != nil {
				yield(nil, err)
				return
			}
			if !yield(t, nil) {
				return
			}
		}
	}
}
