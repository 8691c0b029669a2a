package table

import (
	"math"
	"strconv"
	"time"
)

const secondsPerDay = 24 * 60 * 60

// appendFloat spells a number of 32 or 64 bits, as the package comment says.
func appendFloat(to []byte, x float64, size int) []byte {
	if size == 32 {
		return appendInexact(to, x, size, 1<<24)
	}
	return appendInexact(to, x, size, 1<<53)
}

// appendInexact spells a number whose type keeps whole numbers exactly only below a bound.
func appendInexact(to []byte, x float64, size int, exactBelow float64) []byte {
	switch magnitude := math.Abs(x); {
	case math.IsNaN(x):
		return to
	case magnitude >= exactBelow || 0 < magnitude && magnitude < 1e-20:
		return appendExponent(to, x, size)
	case x == math.Trunc(x):
		return strconv.AppendInt(to, int64(x), 10)
	}
	return strconv.AppendFloat(to, x, 'f', -1, size)
}

// appendExponent spells a number as 9.0072E+15, always with the point.
func appendExponent(to []byte, x float64, size int) []byte {
	spelled := strconv.AppendFloat(to, x, 'E', -1, size)
	if len(spelled)-len(to) <= len("-1E+10") {
		return strconv.AppendFloat(to, x, 'E', 1, size)
	}
	return spelled
}

// appendDay spells a day since 1970-01-01 as 2019-03-02.
func appendDay(to []byte, day int64) []byte {
	date := time.Unix(day*secondsPerDay, 0).UTC()
	year, month, dayOfMonth := date.Date()
	if year < 0 || year > 9999 {
		return date.AppendFormat(to, time.DateOnly)
	}
	to = appendPair(appendPair(to, year/100), year%100)
	to = appendPair(append(to, '-'), int(month))
	return appendPair(append(to, '-'), dayOfMonth)
}

// appendTime spells a second since 1970-01-01 00:00 as 2019-03-02 14:05:00.
func appendTime(to []byte, second int64) []byte {
	day := floorDiv(second, secondsPerDay)
	return appendClock(append(appendDay(to, day), ' '), int(second-day*secondsPerDay))
}

// appendClock spells a second of the day as 14:05:00.
func appendClock(to []byte, second int) []byte {
	to = appendPair(to, second/3600)
	to = appendPair(append(to, ':'), second/60%60)
	return appendPair(append(to, ':'), second%60)
}

func appendPair(to []byte, n int) []byte { return append(to, byte('0'+n/10), byte('0'+n%10)) }

func floorDiv(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}
