package codes

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// The stored form is a line that names it, a line of JSON that lists the tables and their parts, each
// part's list as a Zstandard frame, and the CRC-32 of all that.
const (
	storedMagic   = "claimml code tables\n"
	storedVersion = 1
	// maxUnpacked bounds the lists of one stored form. All the publishers' tables take some 40 MB.
	maxUnpacked = 1 << 30
	fastPacking = zstd.SpeedDefault
)

var errDamaged = errors.New("the stored code tables are damaged")

type storedHeader struct {
	Version int           `json:"version"`
	Tables  []storedTable `json:"tables"`
}

type storedTable struct {
	Table
	Parts []part `json:"parts"`
}

func encodeTables(tables []Table, level zstd.EncoderLevel) ([]byte, error) {
	packer, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	defer packer.Close()
	header := storedHeader{Version: storedVersion}
	var frames []byte
	for _, t := range tables {
		stored := storedTable{Table: t}
		for _, p := range t.parts {
			start := len(frames)
			frames = packer.EncodeAll([]byte(p.list()), frames)
			stored.Parts = append(stored.Parts, *p)
			stored.Parts[len(stored.Parts)-1].Size = len(frames) - start
		}
		header.Tables = append(header.Tables, stored)
	}
	line, err := json.Marshal(header)
	if err != nil {
		return nil, err
	}
	data := append(fmt.Appendf(nil, "%s%s\n", storedMagic, line), frames...)
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data)), nil
}

// decodeTables checks the stored form and reads its header. The lists stay packed until used.
func decodeTables(data []byte) ([]Table, error) {
	end := len(data) - crc32.Size
	if end < len(storedMagic) || !bytes.HasPrefix(data, []byte(storedMagic)) {
		return nil, errDamaged
	}
	line, frames, _ := bytes.Cut(data[len(storedMagic):end], []byte("\n"))
	var header storedHeader
	err := json.Unmarshal(line, &header)
	if header.Version > storedVersion {
		return nil, fmt.Errorf("the code tables are stored in format %d, and this claimml reads up to %d: upgrade claimml",
			header.Version, storedVersion)
	}
	if err != nil || crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return nil, errDamaged
	}
	tables := make([]Table, len(header.Tables))
	for i, stored := range header.Tables {
		tables[i] = stored.Table
		for _, p := range stored.Parts {
			if p.Size < 0 || p.Size > len(frames) {
				return nil, errDamaged
			}
			p.setPacked(frames[:p.Size])
			frames = frames[p.Size:]
			tables[i].parts = append(tables[i].parts, &p)
		}
	}
	return tables, nil
}

// unpackAll unpacks every list now, so that a fault in tables from elsewhere is an error.
func unpackAll(tables []Table) error {
	size := 0
	for _, t := range tables {
		for _, p := range t.parts {
			lines, err := p.unpack()
			if size += len(lines); err != nil || size > maxUnpacked || !lines.wellFormed() {
				return errDamaged
			}
		}
	}
	return nil
}

var unpacker = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxUnpacked))
})

func unpackList(packed []byte) (list, error) {
	decoder, err := unpacker()
	if err != nil {
		return "", err
	}
	lines, err := decoder.DecodeAll(packed, nil)
	return list(lines), err
}
