package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/codes"
	"github.com/claimml/claimml/internal/parallel"
	"github.com/claimml/claimml/source/table"
)

var (
	titleRows      = dropped("rows above the header")
	blankRows      = dropped("blank rows")
	repeatedHeader = dropped("repeats of the header")
	footerRows     = dropped("rows of totals or notes below the records")
	unterminated   = remarked("files whose last line has no line end, as if cut off")
)

// syntheticID starts the ids of simulated patients and records.
const syntheticID = "sim-"

// Read reads files, folders and archives into memory, as one table. Patients are in the order of their
// first rows; nothing else about the table depends on the order of rows or files, but for the order of
// encounters that have no date.
func Read(ctx context.Context, paths []string, options Options) (claims.Source, error) {
	start := time.Now()
	p, err := makePlan(ctx, paths, options)
	if err != nil {
		return nil, err
	}
	r := &reading{plan: p, vocab: cmp.Or(options.Vocab, codes.Builtin()), tallies: tallies{}}
	r.races.add("")
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	sums := r.startChecksums(ctx)
	if err := r.readFiles(ctx); err != nil {
		return nil, err
	}
	t, err := r.build(ctx)
	if err != nil {
		return nil, err
	}
	origin := r.origin(t)
	for i := range origin.Files {
		if origin.Files[i].SHA256, err = sums[i](); err != nil {
			return nil, err
		}
	}
	origin.Seconds = time.Since(start).Seconds()
	return claims.InMemory(origin, t), nil
}

// A reading is the state of one call of Read.
type reading struct {
	*plan
	vocab *codes.Vocab

	lookupTables map[*lookupLayout]*lookupTable
	pieces       []*piece
	translations []*translation
	codes        dictionary[codes.Code]
	races        dictionary[string]
	tallies      tallies
	files        []claims.File
	synthetic    bool
}

// A lookupTable holds the value for each key of a lookup.
type lookupTable struct {
	keys   interner
	values claims.Strings
}

// startChecksums lists the files on disk, and hashes them in the background, one after another.
func (r *reading) startChecksums(ctx context.Context) (sums []func() (string, error)) {
	seen := map[string]int{}
	for _, in := range r.inputs {
		path := in.member.File
		if _, known := seen[path]; !known {
			seen[path] = len(r.files)
			r.files = append(r.files, claims.File{Path: path, Personal: true})
			sums = append(sums, sync.OnceValues(func() (string, error) { return table.Checksum(ctx, path) }))
		}
		in.diskFile = seen[path]
	}
	go func() {
		for _, sum := range sums {
			if _, err := sum(); err != nil {
				return
			}
		}
	}()
	return sums
}

func (r *reading) readFiles(ctx context.Context) error {
	r.lookupTables = map[*lookupLayout]*lookupTable{}
	var total, done int64
	for _, in := range r.inputs {
		total += in.member.Size
		for _, l := range in.lookups {
			if err := r.readLookup(ctx, in, l); err != nil {
				return err
			}
		}
	}
	for _, in := range r.inputs {
		if r.options.Progress != nil {
			r.options.Progress(float64(done) / float64(total+1))
		}
		if done += in.member.Size; in.layout == nil {
			continue
		}
		err := r.readFile(ctx, in, r.dates)
		if errors.Is(err, errDayFirst) {
			in.dateOrder = "day"
			err = r.readFile(ctx, in, seenDayFirst)
		}
		if err != nil {
			return err
		}
	}
	return r.checkPieces()
}

func (r *reading) readLookup(ctx context.Context, in *input, l *lookupLayout) error {
	into := cmp.Or(r.lookupTables[l], new(lookupTable))
	r.lookupTables[l] = into
	keys := l.keyIn(in.header)
	summary, err := in.table.Scan(ctx, table.Scan{
		Columns: []int{keys, in.header.find(l.value)[0].column},
		Threads: r.options.Threads,
		Merge: func(_ int, b *table.Block) error {
			if b.Columns[0].Lists != nil || b.Columns[1].Lists != nil {
				return fmt.Errorf("%s: the key and value of a lookup cannot be lists", in.member.Path)
			}
			for row := range b.Rows {
				key, value := withoutPointZero(b.Columns[0].At(row)), b.Columns[1].At(row)
				if !hasValue(key) || !hasValue(value) {
					continue
				}
				if id, fresh := into.keys.intern(key); fresh {
					into.values.Append(value)
				} else if first := into.values.Bytes(int(id)); string(first) != string(value) {
					return in.cellError(b.Line(row), in.header.columns[keys].Name, fmt.Errorf("%s has the %s %s here, and %s before.\n"+
						"A key that other files refer to must have one value", key, l.value, value, first))
				}
			}
			return nil
		},
	})
	in.rows = summary.Rows
	return err
}

// readFile adds a file's pieces to the reading. If it fails, it has added nothing.
func (r *reading) readFile(ctx context.Context, in *input, form dateForm) error {
	first, err := newRowReader(r, in, form)
	if err != nil {
		return err
	}
	in.wide, in.numbered = first.isWide(), first.patient.cells == nil
	in.unread = first.program.unread()
	workers := make([]*rowReader, parallel.Threads(r.options.Threads))
	workers[0] = first
	results := make([][2]*piece, len(workers))
	var pieces []*piece
	summary, err := in.table.Scan(ctx, table.Scan{
		Columns: first.program.scanned,
		Threads: len(workers),
		Parse: func(worker int, b *table.Block) (err error) {
			if workers[worker] == nil {
				workers[worker], _ = newRowReader(r, in, form) // as the first, which succeeded
			}
			results[worker][0], results[worker][1], err = workers[worker].read(b)
			return err
		},
		Merge: func(worker int, _ *table.Block) error {
			if w := workers[worker]; len(pieces) == 0 {
				in.numbered = in.numbered || w.numbered != nil && isYes(string(w.numbered.At(0)))
				r.synthetic = r.synthetic || w.synthetic != nil && isYes(string(w.synthetic.At(0)))
			}
			for _, p := range results[worker] {
				if p != nil && p.runs() > 0 {
					pieces = append(pieces, p)
				}
			}
			return nil
		},
	})
	if err != nil {
		return err
	}
	workers = slices.DeleteFunc(workers, func(w *rowReader) bool { return w == nil })
	if err := r.count(in, summary, workers); err != nil {
		return err
	}
	in.personal = isJSON(in.member) || haveOnePatient(pieces)
	r.pieces = append(r.pieces, pieces...)
	return r.resolve(in, workers)
}

func haveOnePatient(pieces []*piece) bool {
	return !slices.ContainsFunc(pieces, func(p *piece) bool {
		return p.segments() > 1 || !bytes.Equal(p.patients.Text, pieces[0].patients.Text)
	})
}

// count adds what was counted in a file, and checks that the order of day and month was settled.
func (r *reading) count(in *input, summary table.Summary, workers []*rowReader) error {
	in.rows = summary.Rows
	for _, w := range workers {
		r.tallies.merge(w.tallies)
	}
	if either := r.tallies[eitherOrder]; either != nil && r.tallies[onlyMonthFirst] == nil {
		return &table.Error{Path: in.member.Path, Line: either.first.line, Err: errors.New(
			"this date may have its day or its month first, and no other in the file tells which.\nSay which with --dates mdy or --dates dmy")}
	} else if either != nil {
		in.dateOrder = "month"
	}
	delete(r.tallies, eitherOrder)
	delete(r.tallies, onlyMonthFirst)
	for why, skipped := range map[reason]table.Skipped{titleRows: summary.Titles, blankRows: summary.Blank, repeatedHeader: summary.Headers, footerRows: summary.Footers} {
		r.tallies.add(why, skipped.Count, place{in.index, skipped.Line})
	}
	if summary.Unterminated {
		rows := summary.Rows + summary.Blank.Count + summary.Headers.Count + summary.Footers.Count
		r.tallies.add(unterminated, 1, place{in.index, in.table.HeaderLine + rows})
	}
	return nil
}

func (r *reading) checkPieces() error {
	if len(r.pieces) == 0 {
		return fmt.Errorf("%s has no row with a patient or a record", r.inputs[0].member.Path)
	}
	first := r.pieces[0].file
	for _, p := range r.pieces {
		if p.file.numbered != first.numbered {
			return fmt.Errorf("of %s and %s, one has patient ids and the other only records.\nRead them apart",
				r.inputs[first.index].member.Path, r.inputs[p.file.index].member.Path)
		}
	}
	return nil
}

func (r *reading) origin(t *claims.Table) claims.Origin {
	var paths []string
	synthetic := r.synthetic || r.layout.synthetic || looksSynthetic(t)
	for _, in := range r.inputs {
		paths = append(paths, in.member.Path)
		file := &r.files[in.diskFile]
		file.Rows, file.Personal = file.Rows+in.rows, file.Personal && in.personal
		synthetic = synthetic || in.program != nil && in.program.synthetic
	}
	return claims.Origin{
		Layout: r.layout.name, Files: r.files, Reading: r.describe(true), PrivateReading: r.describe(false),
		Tallies: r.tallies.list(paths), Synthetic: synthetic,
	}
}

func looksSynthetic(t *claims.Table) bool {
	return allStartWith(&t.Patients.ID, syntheticID) || allStartWith(&t.Encounters.ID, syntheticID)
}

func allStartWith(ids *claims.Strings, prefix string) bool {
	for i := range ids.Len() {
		if id := ids.Bytes(i); len(id) < len(prefix) || string(id[:len(prefix)]) != prefix {
			return false
		}
	}
	return ids.Len() > 0
}
