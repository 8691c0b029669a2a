package table

import (
	"errors"
	"fmt"
)

// Input past these limits is refused.
const (
	// MaxLine is the most bytes in a row, with any line breaks that it quotes.
	MaxLine = 4 << 20
	// maxField is the most bytes in a cell that is read.
	maxField = 1 << 20
	// MaxColumns is the most columns in a table.
	MaxColumns = 32767
	// maxMembers is the most files that one [Walk] lists.
	maxMembers = 1_000_000
	// maxNesting is the most archives that may lie one inside another.
	maxNesting = 3
	// maxExpansion is how many times its own size a file may expand to, beyond freeExpansion bytes.
	maxExpansion = 500
	// freeExpansion is the size to which any file may expand.
	freeExpansion = 256 << 20
	// maxInMemory is the most bytes of a member that is held whole: a Parquet, xlsx or zip file that
	// is itself compressed or archived, and the cells of a worksheet.
	maxInMemory = 1<<31 - 1
)

// ErrNotTable is wrapped by the error of [Open] for a member that is empty or of no known format.
var ErrNotTable = errors.New("not a table")

// An Error is a fault in an input file.
type Error struct {
	// Path is the member's.
	Path string
	// Line counts from 1, and is 0 for a fault of the whole file. In a binary file it is the row.
	Line int
	Err  error
}

func (e *Error) Error() string {
	if e.Path == "" {
		return e.Err.Error()
	}
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.Path, e.Err)
	}
	return fmt.Sprintf("%s: line %d: %v", e.Path, e.Line, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// errorAt returns an error at a line of a file that [locate] will name.
func errorAt(line int, format string, args ...any) error {
	return &Error{Line: line, Err: fmt.Errorf(format, args...)}
}

// locate makes err an [Error] of the file at path, unless it names a file already.
func locate(path string, err error) error {
	if err == nil {
		return nil
	}
	located, ok := errors.AsType[*Error](err)
	if !ok {
		return &Error{Path: path, Err: err}
	}
	if located.Path == "" {
		return &Error{Path: path, Line: located.Line, Err: located.Err}
	}
	return located
}

// atLine gives err a line, in place of any that it has.
func atLine(line int, err error) error {
	if located, ok := errors.AsType[*Error](err); ok {
		err = located.Err
	}
	return &Error{Line: line, Err: err}
}

// damaged describes a file that its format's reader cannot follow, unless the cause is an [Error]
// that does so already. It does not wrap the cause, which may be an io.EOF that came too soon.
func damaged(cause error) error {
	if explained, ok := errors.AsType[*Error](cause); ok {
		return explained
	}
	return &Error{Err: fmt.Errorf("the file is cut off or damaged (%s). Copy or export it again", cause.Error())}
}
