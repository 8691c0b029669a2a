package table

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/big"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

func logicalType(t parquet.Type) format.LogicalTypeValue {
	if logical := t.LogicalType(); logical != nil {
		return logical.Value
	}
	return nil
}

// parquetSpelling returns a column's kind, and how to spell its values.
func parquetSpelling(t parquet.Type) (Kind, speller) {
	switch logical := logicalType(t).(type) {
	case *format.StringType, *format.EnumType, *format.JsonType, *format.NullType:
		return Text, spellText
	case *format.UUIDType:
		return Text, spellUUID
	case *format.DateType:
		return Date, func(to, stored []byte) []byte { return appendDay(to, signed(stored)) }
	case *format.TimestampType:
		perSecond := ticksPerSecond(logical.Unit)
		return Date, func(to, stored []byte) []byte { return appendTime(to, floorDiv(signed(stored), perSecond)) }
	case *format.TimeType:
		perSecond := ticksPerSecond(logical.Unit)
		return Text, func(to, stored []byte) []byte {
			return appendClock(to, int(uint64(signed(stored)/perSecond)%secondsPerDay))
		}
	case *format.DecimalType:
		return Number, decimalSpeller(t.Kind(), int(logical.Scale))
	case *format.IntType:
		if !logical.IsSigned {
			return Number, func(to, stored []byte) []byte {
				return strconv.AppendUint(to, uint64(signed(stored))&(math.MaxUint64>>(64-8*len(stored))), 10)
			}
		}
	}
	return physicalSpelling(t.Kind())
}

func physicalSpelling(kind parquet.Kind) (Kind, speller) {
	switch kind {
	case parquet.Boolean:
		return Text, func(to, stored []byte) []byte { return strconv.AppendBool(to, stored[0] != 0) }
	case parquet.Int32, parquet.Int64:
		return Number, func(to, stored []byte) []byte { return strconv.AppendInt(to, signed(stored), 10) }
	case parquet.Float:
		return Number, func(to, stored []byte) []byte {
			return appendFloat(to, float64(math.Float32frombits(uint32(signed(stored)))), 32)
		}
	case parquet.Double:
		return Number, func(to, stored []byte) []byte {
			return appendFloat(to, math.Float64frombits(uint64(signed(stored))), 64)
		}
	case parquet.Int96: // Spark's and Impala's timestamp: nanoseconds of the day, then the Julian day.
		const julianDayOf1970 = 2440588
		return Date, func(to, stored []byte) []byte {
			return appendTime(to, (signed(stored[8:])-julianDayOf1970)*secondsPerDay+floorDiv(signed(stored[:8]), 1e9))
		}
	}
	return Text, spellBinary
}

// signed returns a little-endian integer of four or eight bytes.
func signed(stored []byte) int64 {
	if len(stored) == 4 {
		return int64(int32(binary.LittleEndian.Uint32(stored)))
	}
	return int64(binary.LittleEndian.Uint64(stored))
}

func ticksPerSecond(unit format.TimeUnit) int64 {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return 1e3
	case *format.MicroSeconds:
		return 1e6
	}
	return 1e9
}

// spellBinary spells bytes of no stated type: old writers' text as it is, and a hashed id in hexadecimal.
func spellBinary(to, stored []byte) []byte {
	if utf8.Valid(stored) && !slices.ContainsFunc(stored, func(b byte) bool { return b < '\t' }) {
		return spellText(to, stored)
	}
	return hex.AppendEncode(to, stored)
}

func spellUUID(to, stored []byte) []byte {
	for i := range stored {
		if i == 4 || i == 6 || i == 8 || i == 10 {
			to = append(to, '-')
		}
		to = hex.AppendEncode(to, stored[i:i+1])
	}
	return to
}

// maxDecimalScale is that of the widest decimals in use, of 256 bits.
const maxDecimalScale = 76

// decimalSpeller spells decimals exactly, and like other numbers with no zeros after the last digit.
func decimalSpeller(kind parquet.Kind, scale int) speller {
	scale = min(max(scale, 0), maxDecimalScale)
	return func(to, stored []byte) []byte {
		digits := len(to)
		if kind == parquet.Int32 || kind == parquet.Int64 {
			to = strconv.AppendInt(to, signed(stored), 10)
		} else {
			to = appendBigEndian(to, stored)
		}
		if scale == 0 {
			return to
		}
		if to[digits] == '-' {
			digits++
		}
		for len(to)-digits <= scale {
			to = slices.Insert(to, digits, '0')
		}
		to = bytes.TrimRight(slices.Insert(to, len(to)-scale, '.'), "0")
		return bytes.TrimSuffix(to, []byte("."))
	}
}

// appendBigEndian spells a two's complement integer of any length.
func appendBigEndian(to, stored []byte) []byte {
	var n int64
	for i, b := range stored {
		switch {
		case i == 0:
			n = int64(int8(b))
		case n<<8>>8 == n:
			n = n<<8 | int64(b)
		default:
			wide := new(big.Int).SetBytes(stored)
			if n < 0 {
				wide.Sub(wide, new(big.Int).Lsh(big.NewInt(1), uint(8*len(stored))))
			}
			return wide.Append(to, 10)
		}
	}
	return strconv.AppendInt(to, n, 10)
}
