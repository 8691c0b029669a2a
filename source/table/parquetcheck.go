package table

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// The Parquet library allocates whatever lengths a file states, and may panic on a damaged one. The
// checks here come first, so that such a file gets an error.
const (
	maxParquetFooter     = 256 << 20
	maxParquetPage       = 1 << 30
	maxParquetPageHeader = 16 << 20
)

// recovered turns a panic of the Parquet library, which a damaged file can cause, into an error.
func recovered(err *error) {
	if cause := recover(); cause != nil {
		*err = damaged(fmt.Errorf("%v", cause))
	}
}

// checkParquetFooter walks the footer without keeping any of it. A list longer than its bytes fails.
func checkParquetFooter(handle io.ReaderAt, size int64) error {
	var trailer [8]byte
	if _, err := handle.ReadAt(trailer[:], max(size-8, 0)); err != nil || string(trailer[4:]) != "PAR1" {
		return errors.New("it has no Parquet footer")
	}
	length := int64(binary.LittleEndian.Uint32(trailer[:]))
	if length > min(size-8, maxParquetFooter) {
		return errors.New("its footer has an impossible length")
	}
	footer := make([]byte, length)
	if _, err := handle.ReadAt(footer, size-8-length); err != nil {
		return err
	}
	return thrift.NewDecoder(new(thrift.CompactProtocol).NewReaderFromBytes(footer)).Decode(new(thriftSkip))
}

// A thriftSkip keeps next to nothing of the struct that is decoded into it.
type thriftSkip struct {
	First int32 `thrift:"1,optional"`
}

// checkParquetPages checks the headers of a column's pages in one row group against the footer.
func checkParquetPages(file *parquet.File, chunk *format.ColumnMetaData, codec format.CompressionCodec) error {
	at := chunk.DataPageOffset
	if chunk.DictionaryPageOffset != 0 {
		at = chunk.DictionaryPageOffset
	}
	end := at + chunk.TotalCompressedSize
	if at < 0 || end < at || end > file.Size() {
		return errors.New("a column lies outside the file")
	}
	for at < end {
		header, headerSize, err := readPageHeader(file, at, end)
		if err != nil {
			return err
		}
		size, cells := int64(header.UncompressedPageSize), max(header.DataPageHeader.V.NumValues, header.DataPageHeaderV2.V.NumValues)
		at += int64(headerSize)
		packed := packedBytes(file, at, &header)
		size = max(size, expandedSize(packed, codec))
		at += int64(header.CompressedPageSize)
		if header.CompressedPageSize < 0 || at > end || size > min(chunk.TotalUncompressedSize, maxParquetPage) ||
			int64(cells) > chunk.NumValues || int64(header.DictionaryPageHeader.V.NumValues) > 8*size {
			return fmt.Errorf("a page has an impossible size, or more than the limit of %d MiB", maxParquetPage>>20)
		}
		if codec == format.Lz4Raw && packed.Size() > 0 {
			if err := checkLZ4(packed, size); err != nil {
				return err
			}
		}
	}
	return nil
}

// packedBytes returns the compressed part of the page whose body starts at an offset.
func packedBytes(file io.ReaderAt, at int64, header *format.PageHeader) *io.SectionReader {
	size := int64(header.CompressedPageSize)
	if v2 := header.DataPageHeaderV2.V; header.Type == format.DataPageV2 {
		levels := int64(v2.RepetitionLevelsByteLength) + int64(v2.DefinitionLevelsByteLength)
		if at, size = at+levels, size-levels; levels < 0 || v2.IsCompressed.Valid && !v2.IsCompressed.V {
			size = 0
		}
	}
	return io.NewSectionReader(file, at, max(size, 0))
}

// checkLZ4 expands a page once in advance. The library takes any error of LZ4's for a lack of room,
// and would double its buffer until memory ran out.
func checkLZ4(packed *io.SectionReader, size int64) error {
	const mostExpansion = 256
	data, err := io.ReadAll(packed)
	if err == nil {
		_, err = lz4.UncompressBlock(data, make([]byte, min(size, mostExpansion*packed.Size())))
	}
	return err
}

// expandedSize returns the size that a page's compressed bytes state for themselves, or 0.
func expandedSize(packed *io.SectionReader, codec format.CompressionCodec) int64 {
	start := make([]byte, min(packed.Size(), zstd.HeaderMaxSize))
	_, _ = packed.ReadAt(start, 0) // The library will meet the same error.
	var stated uint64
	var frame zstd.Header
	if codec == format.Snappy {
		stated, _ = binary.Uvarint(start)
	} else if codec == format.Zstd && frame.Decode(start) == nil {
		stated = frame.FrameContentSize
	}
	return int64(min(stated, math.MaxInt64))
}

// readPageHeader returns the header at an offset, and its length, which only decoding it tells.
func readPageHeader(file io.ReaderAt, at, end int64) (header format.PageHeader, size int, err error) {
	for most := int64(256); ; most *= 16 {
		data := make([]byte, min(most, end-at))
		if _, err := file.ReadAt(data, at); err != nil {
			return header, 0, err
		}
		reader := new(thrift.CompactProtocol).NewReaderFromBytes(data)
		if err = thrift.NewDecoder(reader).Decode(&header); err == nil || most >= min(end-at, maxParquetPageHeader) {
			return header, reader.BytesRead(), err
		}
	}
}
