package table

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/claimml/claimml/internal/parallel"
)

// A Scan says what to do with a table's rows.
type Scan struct {
	// Columns lists the columns to read, as indices into [Table.Columns]. One may be listed twice.
	Columns []int
	// Threads is the most blocks in work at once. The default is the number of cores.
	Threads int
	// Parse, if not nil, is called for each block, on several goroutines at once. The worker number
	// is below the number of threads, and can index scratch space.
	Parse func(worker int, b *Block) error
	// Merge, if not nil, is called for each block after Parse, one at a time and in file order. Its
	// worker has parsed no other block in between, so Parse can leave results in the scratch space.
	Merge func(worker int, b *Block) error
}

// A Summary accounts for the rows of a scan.
type Summary struct {
	// Rows counts the rows that were handed on.
	Rows int
	// Titles are the rows above the header or underlining it, Blank those with nothing in any cell, and Headers the
	// repeats of the header that joining files leaves.
	Titles, Blank, Headers Skipped
	// Footers are what reports put below their records: rows of sums, a count of rows, a lone sentence.
	Footers Skipped
	// Unterminated says that a text file's last line, though it has all its cells, has no line end.
	// Many programs write so, but so looks a file that was cut inside its last cell.
	Unterminated bool
}

// Skipped counts the rows that were passed over for one reason.
type Skipped struct {
	Count int
	// Line is that of the first.
	Line int
}

func (s *Skipped) add(other Skipped) {
	if s.Count == 0 {
		s.Line = other.Line
	}
	s.Count += other.Count
}

func (s *Summary) add(other Summary) {
	s.Rows += other.Rows
	s.Titles.add(other.Titles)
	s.Blank.add(other.Blank)
	s.Headers.add(other.Headers)
	s.Footers.add(other.Footers)
	s.Unterminated = s.Unterminated || other.Unterminated
}

// A blockReader is one scan of a file.
type blockReader interface {
	// newDecoder returns a worker's buffers.
	newDecoder() blockDecoder
	io.Closer
}

// A blockDecoder makes blocks in two steps, of which only the first has to wait for other workers.
type blockDecoder interface {
	// fetch takes the next piece of the file, or returns io.EOF. One runs at a time.
	fetch() error
	// decode makes the piece a block, which may have no rows. It follows every fetch that succeeds.
	decode(b *Block) error
}

// Scan reads the table in blocks, whose bounds do not depend on the number of threads. Nor does the
// error, which is that of the first block to fail. An error of Parse or Merge is returned as it is.
func (t *Table) Scan(ctx context.Context, scan Scan) (Summary, error) {
	for _, column := range scan.Columns {
		if column < 0 || column >= len(t.Columns) {
			return Summary{}, fmt.Errorf("%s: there is no column %d", t.Member.Path, column)
		}
	}
	if t.ambiguity != nil {
		return Summary{}, locate(t.Member.Path, t.ambiguity)
	}
	reader, err := t.start(scan.Columns)
	if err != nil {
		return Summary{}, locate(t.Member.Path, err)
	}
	defer reader.Close()
	s := scanner{Scan: scan, ctx: ctx, path: t.Member.Path, reader: reader}
	var group sync.WaitGroup
	for worker := range parallel.Threads(scan.Threads) {
		group.Go(func() { s.work(worker) })
	}
	group.Wait()
	return s.summary, s.err
}

type scanner struct {
	Scan
	ctx    context.Context
	path   string
	reader blockReader

	fetching sync.Mutex
	fetched  int
	ended    bool

	merging parallel.Turnstile
	summary Summary
	err     error
}

func (s *scanner) work(worker int) {
	decoder := s.reader.newDecoder()
	block := &Block{Columns: make([]Cells, len(s.Columns))}
	for {
		*block = Block{Columns: block.Columns}
		err := s.fetch(decoder, block)
		if errors.Is(err, errEnded) {
			return
		}
		if err == nil {
			err = locate(s.path, decoder.decode(block))
		}
		if err == nil && block.Rows > 0 && s.Parse != nil {
			err = s.Parse(worker, block)
		}
		if !s.merge(worker, block, err) {
			return
		}
	}
}

var errEnded = errors.New("the scan has ended")

// fetch numbers the block, unless it returns errEnded.
func (s *scanner) fetch(decoder blockDecoder, block *Block) error {
	s.fetching.Lock()
	defer s.fetching.Unlock()
	if s.ended {
		return errEnded
	}
	err := s.ctx.Err()
	if err == nil {
		if err = decoder.fetch(); errors.Is(err, io.EOF) {
			s.ended = true
			return errEnded
		}
		err = locate(s.path, err)
	}
	s.ended = err != nil
	block.number = s.fetched
	s.fetched++
	return err
}

// merge takes the block, or the error that it met, in its turn. It reports whether the scan goes on.
func (s *scanner) merge(worker int, block *Block, err error) bool {
	s.merging.Enter(block.number)
	defer s.merging.Leave()
	if s.err != nil {
		return false
	}
	if err == nil && block.Rows > 0 && s.Merge != nil {
		err = s.Merge(worker, block)
	}
	block.summary.Rows = block.Rows
	s.summary.add(block.summary)
	s.err = err
	return err == nil
}
