package table

import "bytes"

// sasExpander returns the decompressor that a file's first text names, or nil. A decompressor fills
// row from packed, and reports whether that gave exactly a row.
func sasExpander(text []byte) func(row, packed []byte) bool {
	switch {
	case bytes.Contains(text, []byte("SASYZCRL")):
		return expandRLE
	case bytes.Contains(text, []byte("SASYZCR2")):
		return expandRDC
	}
	return nil
}

// An expansion is a row being filled from packed bytes. A step out of bounds sets failed.
type expansion struct {
	row, packed []byte
	filled      int
	failed      bool
}

func (e *expansion) more() bool { return len(e.packed) > 0 && !e.failed }

func (e *expansion) succeeded() bool { return !e.failed && e.filled == len(e.row) }

func (e *expansion) next() int {
	if len(e.packed) == 0 {
		e.failed = true
		return 0
	}
	b := e.packed[0]
	e.packed = e.packed[1:]
	return int(b)
}

// claim returns the row's next n bytes.
func (e *expansion) claim(n int) []byte {
	if n > len(e.row)-e.filled {
		e.failed = true
		return nil
	}
	e.filled += n
	return e.row[e.filled-n : e.filled]
}

func (e *expansion) literal(n int) {
	copied := copy(e.claim(n), e.packed)
	e.packed, e.failed = e.packed[copied:], e.failed || copied < n
}

func (e *expansion) repeat(n, b int) {
	run := e.claim(n)
	for i := range run {
		run[i] = byte(b)
	}
}

// again copies n bytes from earlier in the row, which may overlap those being written.
func (e *expansion) again(distance, n int) {
	from := e.filled - distance
	if from < 0 {
		e.failed = true
		return
	}
	run := e.claim(n)
	for i := range run {
		run[i] = e.row[from+i]
	}
}

// expandRLE undoes COMPRESS=CHAR. Each command's byte has its kind above and a length below.
func expandRLE(row, packed []byte) bool {
	const fillers = "@ \x00"
	e := expansion{row: row, packed: packed}
	for e.more() {
		command := e.next()
		switch kind, n := command>>4, command&0x0F; kind {
		case 0, 1:
			e.literal(kind<<12 + n<<8 + e.next() + 64)
		case 2:
			e.literal(n + 96)
		case 4:
			e.repeat(n<<8+e.next()+18, e.next())
		case 5, 6, 7:
			e.repeat(n<<8+e.next()+17, int(fillers[kind-5]))
		case 8, 9, 10, 11:
			e.literal((kind-8)<<4 + n + 1)
		case 12:
			e.repeat(n+3, e.next())
		case 13, 14, 15:
			e.repeat(n+2, int(fillers[kind-13]))
		default:
			return false
		}
	}
	return e.succeeded()
}

// expandRDC undoes COMPRESS=BINARY, which is Ross Data Compression (Ross, C Users Journal, 1992).
// Sixteen bits, highest first, say which of the next sixteen items are commands and which plain bytes.
func expandRDC(row, packed []byte) bool {
	e := expansion{row: row, packed: packed}
	for e.more() {
		commands := e.next()<<8 | e.next()
		for bit := 1 << 15; bit > 0 && e.more(); bit >>= 1 {
			if commands&bit == 0 {
				e.literal(1)
				continue
			}
			command := e.next()
			switch kind, n := command>>4, command&0x0F; kind {
			case 0:
				e.repeat(n+3, e.next())
			case 1:
				e.repeat(n+e.next()<<4+19, e.next())
			case 2:
				e.again(n+e.next()<<4+3, e.next()+16)
			default:
				e.again(n+e.next()<<4+3, kind)
			}
		}
	}
	return e.succeeded()
}
