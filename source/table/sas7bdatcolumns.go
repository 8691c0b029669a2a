package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
)

// The signatures that start the subheaders of a SAS7BDAT file.
const (
	signRowSize     = 0xF7F7F7F7
	signColumnCount = 0xF6F6F6F6
	signCounts      = 0xFFFFFC00
	signFormat      = 0xFFFFFBFE
	signAttributes  = 0xFFFFFFFC
	signText        = 0xFFFFFFFD
	signNames       = 0xFFFFFFFF
	// signLowestList is the first of the signatures, up to signNames, of the lists about columns.
	signLowestList = 0xFFFFFFF8
)

// maxSASText is the most text, for names, formats and labels, that a file may hold.
const maxSASText = 64 << 20

// sasEncodings names the encodings that a header gives by number. A file that gives none is
// most likely from Windows.
var sasEncodings = map[byte]string{
	0: "windows-1252", 20: "utf-8", 28: "us-ascii", 29: "latin1", 30: "iso-8859-2", 31: "iso-8859-3", 32: "iso-8859-4",
	33: "iso-8859-5", 34: "iso-8859-6", 35: "iso-8859-7", 36: "iso-8859-8", 37: "iso-8859-9", 39: "iso-8859-11",
	40: "iso-8859-15", 51: "windows-874", 60: "windows-1250", 61: "windows-1251", 62: "windows-1252", 63: "windows-1253",
	64: "windows-1254", 65: "windows-1255", 66: "windows-1256", 67: "windows-1257", 68: "windows-1258", 69: "macintosh",
	118: "big5", 123: "big5", 125: "gb18030", 126: "gbk", 134: "euc-jp", 136: "euc-kr", 138: "shift_jis", 140: "euc-kr",
}

// A textRef points into the file's blocks of text.
type textRef struct{ block, offset, size int }

// A sasPlace is a subheader's place in the file.
type sasPlace struct{ page, subheader int }

// sasMetadata is what the subheaders say.
type sasMetadata struct {
	sasGeometry
	sasDataset
	rowCount, deletedCount, columnCount int
	// expand is nil if the rows are not compressed.
	expand func(row, packed []byte) bool
	// firstRow is the place of the first subheader that is a row, if there is one.
	firstRow *sasPlace

	texts          [][]byte
	textSize       int
	names, formats []textRef
	// resolved counts the variables that have their names and formats.
	resolved int
}

var errSASColumns = damaged(errors.New("its description of the columns is incomplete"))

// readSASMetadata reads pages up to the first row or, if the columns were amended later, to the end.
func readSASMetadata(stream io.Reader, g sasGeometry) (*sasMetadata, error) {
	m := &sasMetadata{sasGeometry: g}
	data := make([]byte, g.pageSize)
	var page sasPage
	for number := range g.pageCount {
		if err := readWhole(stream, data); err != nil {
			return nil, err
		}
		if err := page.parse(&g, data); err != nil {
			return nil, err
		}
		for i, s := range page.subheaders {
			place := sasPlace{number, i}
			if m.firstRow == nil && (s.storage != storedPlain || m.looksLikeRow(s) && !isSASSignature(m.signature(s.data))) {
				m.firstRow = &place
			}
			if !m.isRow(&page, place) && !m.describe(s.data) {
				return nil, errSASColumns
			}
		}
		if (m.firstRow != nil || page.rowCount > 0) && m.resolve() {
			return m, nil
		}
	}
	if !m.resolve() {
		return nil, errSASColumns
	}
	return m, nil
}

// looksLikeRow reports whether a subheader could be a row that compression did not shorten.
func (m *sasMetadata) looksLikeRow(s sasSubheader) bool {
	return s.mayBeRow && len(s.data) == m.rowLength
}

// isRow reports whether a subheader is a row. Its first bytes do not tell, since a row may start with
// those of a signature; so all that could be rows are, from the first that surely is.
func (m *sasMetadata) isRow(page *sasPage, place sasPlace) bool {
	s := page.subheaders[place.subheader]
	if s.storage != storedPlain {
		return true
	}
	first := m.firstRow
	return first != nil && (place.page > first.page || place.page == first.page && place.subheader >= first.subheader) &&
		page.kind&pageAmendment == 0 && m.looksLikeRow(s)
}

func (m *sasMetadata) signature(data []byte) uint32 {
	if len(data) < m.word {
		return 0
	}
	first := m.order.Uint32(data)
	if m.word == 8 && m.order == binary.BigEndian && first != signRowSize && first != signColumnCount {
		return m.order.Uint32(data[4:])
	}
	return first
}

func isSASSignature(s uint32) bool {
	return s == signRowSize || s == signColumnCount || s == signCounts || s == signFormat || s >= signLowestList
}

// describe takes in a subheader that is no row, and reports whether it is sound.
func (m *sasMetadata) describe(data []byte) bool {
	word := m.word
	switch m.signature(data) {
	case signRowSize:
		if len(data) < 9*word {
			return false
		}
		m.rowLength, m.rowCount, m.deletedCount = m.integer(data[5*word:]), m.integer(data[6*word:]), m.integer(data[8*word:])
	case signColumnCount:
		if len(data) < 2*word {
			return false
		}
		m.columnCount = m.integer(data[word:])
	case signText:
		m.texts, m.textSize = append(m.texts, bytes.Clone(data[word:])), m.textSize+len(data)
		if len(m.texts) == 1 {
			m.expand = sasExpander(data[:min(len(data), 64)])
		}
	case signNames:
		for i := range (len(data) - 2*word - 12) / 8 {
			m.names = append(m.names, m.textRef(data[word+8+8*i:]))
		}
	case signAttributes:
		for i := range (len(data) - 2*word - 12) / (word + 8) {
			entry := data[(word+8)*(i+1):]
			m.variables = append(m.variables, sasVariable{offset: m.integer(entry), width: int(m.order.Uint32(entry[word:])), numeric: entry[word+6] == 1})
		}
	case signFormat:
		if len(data) < 3*word+28 {
			return false
		}
		m.formats = append(m.formats, m.textRef(data[3*word+22:]))
	}
	return m.textSize <= maxSASText && max(len(m.names), len(m.variables), len(m.formats)) <= 32*MaxColumns
}

func (m *sasMetadata) textRef(b []byte) textRef {
	return textRef{int(m.order.Uint16(b)), int(m.order.Uint16(b[2:])), int(m.order.Uint16(b[4:]))}
}

// maxSASName is above the length of any name of a variable or a format.
const maxSASName = 256

func (m *sasMetadata) text(ref textRef) (string, bool) {
	if ref.size == 0 {
		return "", true
	}
	if ref.block >= len(m.texts) || ref.size > maxSASName || ref.offset+ref.size > len(m.texts[ref.block]) {
		return "", false
	}
	return string(m.texts[ref.block][ref.offset:][:ref.size]), true
}

// resolve gives the variables their names and formats, and reports whether all are known yet.
func (m *sasMetadata) resolve() bool {
	if m.columnCount < 1 || len(m.names) != m.columnCount || len(m.variables) != m.columnCount || m.rowCount < 0 {
		return false
	}
	for ; m.resolved < m.columnCount; m.resolved++ {
		var format textRef
		if m.resolved < len(m.formats) {
			format = m.formats[m.resolved]
		}
		v := &m.variables[m.resolved]
		var hasName, hasFormat bool
		v.name, hasName = m.text(m.names[m.resolved])
		if v.format, hasFormat = m.text(format); !hasName || !hasFormat {
			return false
		}
	}
	return true
}
