package table

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
)

// SAS does not publish the SAS7BDAT format. This reader follows the layout that Shotwell's "SAS7BDAT
// Database Binary Format" worked out: a header, then pages of one size. A page holds subheaders, which
// describe the columns or are compressed rows, or it holds plain rows, or both.
const sas7bdatMagic = "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\xC2\xEA\x81\x60\xB3\x14\x11\xCF\xBD\x92\x08\x00\x09\xC7\x31\x8C\x18\x1F\x10\x11"

// maxSASPage is above the largest page that SAS chooses.
const maxSASPage = 32 << 20

// Bits of a page's type.
const (
	pageHasDeleted = 0x0080
	pageData       = 0x0100
	pageMixed      = 0x0200
	pageAmendment  = 0x0400
	pageIndex      = 0x8000
)

// How a subheader is stored.
const (
	storedPlain      = 0
	storedTruncated  = 1
	storedCompressed = 4
	storedDeleted    = 5
)

// A sasGeometry is what the file's header says.
type sasGeometry struct {
	order binary.ByteOrder
	// word is the size of an offset: 4 or 8 bytes.
	word                            int
	headerSize, pageSize, pageCount int
	encodingCode                    byte
	// unaligned says that the writer was not SAS, and may not have aligned rows to 8 bytes.
	unaligned bool
}

// openSASPages reads the header, and returns a stream at the first page.
func openSASPages(m *Member) (io.ReadCloser, sasGeometry, error) {
	stream, err := m.Open()
	if err != nil {
		return nil, sasGeometry{}, err
	}
	var header [256]byte
	err = readWhole(stream, header[:])
	g := sasGeometry{order: binary.BigEndian, word: 4, encodingCode: header[70]}
	if header[37] == 1 {
		g.order = binary.LittleEndian
	}
	if header[32] == '3' {
		g.word = 8
	}
	sizes := header[196:]
	if header[35] == '3' {
		sizes = sizes[4:]
	}
	g.headerSize, g.pageSize, g.pageCount = int(g.order.Uint32(sizes)), int(g.order.Uint32(sizes[4:])), g.integer(sizes[8:])
	g.unaligned = string(sizes[16+g.word:][1:8]) == ".0000M0"
	if err == nil && (min(g.headerSize, g.pageSize) < 512 || max(g.headerSize, g.pageSize) > maxSASPage || g.pageCount < 0) {
		err = damaged(errors.New("its header gives impossible sizes"))
	}
	if err == nil {
		err = readWhole(stream, make([]byte, g.headerSize-len(header)))
	}
	if err != nil {
		stream.Close()
		return nil, g, err
	}
	return stream, g, nil
}

// readWhole fills p, from a file that has promised those bytes.
func readWhole(r io.Reader, p []byte) error {
	switch n, err := fill(r, p); {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case n < len(p):
		return damaged(errors.New("it is shorter than its header says"))
	}
	return nil
}

// integer reads a word, which is negative if it is impossibly large.
func (g *sasGeometry) integer(b []byte) int {
	if g.word == 4 {
		return int(g.order.Uint32(b))
	}
	if n := g.order.Uint64(b); n < 1<<48 {
		return int(n)
	}
	return -1
}

// number decodes a double that may have lost its least significant bytes.
func (g *sasGeometry) number(stored []byte) float64 {
	var whole [8]byte
	if g.order == binary.LittleEndian {
		copy(whole[8-len(stored):], stored)
		return math.Float64frombits(binary.LittleEndian.Uint64(whole[:]))
	}
	copy(whole[:], stored)
	return math.Float64frombits(binary.BigEndian.Uint64(whole[:]))
}

// A sasSubheader is a piece of a page that the page's start points to.
type sasSubheader struct {
	data    []byte
	storage byte
	// mayBeRow is set for the rows of a compressed file, and for some descriptions.
	mayBeRow bool
}

// A sasPage is a page, taken apart.
type sasPage struct {
	kind       int
	subheaders []sasSubheader
	// rowCount plain rows start at rows[0].
	rows     []byte
	rowCount int
	// gap is the distance from the end of the plain rows to the bits that mark the deleted ones.
	gap int
}

var errSASPage = damaged(errors.New("a page points outside itself"))

// parse takes a page's bytes apart, reusing p's memory.
func (p *sasPage) parse(g *sasGeometry, data []byte) error {
	at := 4 * g.word
	*p = sasPage{kind: int(g.order.Uint16(data[at:])), subheaders: p.subheaders[:0], gap: int(g.order.Uint32(data[3*g.word:]))}
	blocks, pointers := int(g.order.Uint16(data[at+2:])), int(g.order.Uint16(data[at+4:]))
	at += 8
	if p.kind&pageIndex != 0 {
		return nil
	}
	if p.kind&pageData != 0 {
		p.rows, p.rowCount = data[at:], blocks
		return nil
	}
	if at+pointers*3*g.word > len(data) {
		return errSASPage
	}
	free := len(data)
	for range pointers {
		offset, size := g.integer(data[at:]), g.integer(data[at+g.word:])
		storage, kind := data[at+2*g.word], data[at+2*g.word+1]
		at += 3 * g.word
		if size == 0 || storage == storedTruncated {
			continue
		}
		if free -= size; offset < 0 || size < 0 || offset+size > len(data) || free < 0 {
			return errSASPage
		}
		if storage != storedPlain && storage != storedCompressed && storage != storedDeleted {
			return fmt.Errorf("it has rows that were edited in place (storage type %d), which cannot be read. Copy it in a SAS DATA step", storage)
		}
		p.subheaders = append(p.subheaders, sasSubheader{data[offset : offset+size], storage, kind == 1})
	}
	if p.kind&pageMixed != 0 {
		if pad := data[at:min(at+at%8, len(data))]; !g.unaligned || isBlankLine(pad) {
			at += len(pad)
		}
		p.rows, p.rowCount = data[at:], max(blocks-pointers, 0)
	}
	return nil
}
