package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

var (
	gzipMagic = []byte{0x1F, 0x8B}
	zstdMagic = []byte{0x28, 0xB5, 0x2F, 0xFD}
	// pzstd starts its files with a skippable frame.
	zstdSkipMagic = []byte{0x50, 0x2A, 0x4D, 0x18}
)

// maxZstdWindow is what the zstd program itself accepts by default.
const maxZstdWindow = 128 << 20

var errExpansion = fmt.Errorf("it expands to more than %d times its size, which is the limit. If that is real data, unpack it first", maxExpansion)

func isCompressed(head []byte) bool {
	return bytes.HasPrefix(head, gzipMagic) || bytes.HasPrefix(head, zstdMagic) || bytes.HasPrefix(head, zstdSkipMagic)
}

// expansionLimit returns the most bytes that a file of the given size may expand to.
func expansionLimit(size int64) int64 { return freeExpansion + maxExpansion*size }

// expand undoes gzip or zstd compression, which it tells by content since browsers and mail
// programs unpack files without renaming them. The reader starts no goroutine.
func expand(stored io.Reader, limit int64) (io.Reader, error) {
	buffered := bufio.NewReaderSize(stored, 32<<10)
	head, err := buffered.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if !isCompressed(head) {
		return buffered, nil
	}
	var expanded io.Reader
	if bytes.HasPrefix(head, gzipMagic) {
		expanded, err = gzip.NewReader(buffered)
	} else {
		expanded, err = zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	}
	if err != nil {
		return nil, damaged(err)
	}
	return &expander{from: expanded, left: limit}, nil
}

// An expander holds a decompressor to a limit and explains its errors, which it repeats.
type expander struct {
	from io.Reader
	left int64
	err  error
}

func (e *expander) Read(p []byte) (int, error) {
	if e.err != nil {
		return 0, e.err
	}
	n, err := e.from.Read(p)
	e.left -= int64(n)
	switch {
	case e.left < 0:
		e.err = &Error{Err: errExpansion}
	case err == nil || errors.Is(err, io.EOF):
		e.err = err
	default:
		e.err = damaged(err)
	}
	return n, e.err
}

// fill reads until p is full or the stream ends, which it reports as io.EOF. Unlike io.ReadFull, it
// keeps a stream's own end apart from a decompressor's unexpected one.
func fill(r io.Reader, p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var more int
		more, err = r.Read(p[n:])
		n += more
	}
	return n, err
}
