package claims

import (
	"math"
	"time"
)

// A Day is a date, as days since 1970-01-01.
type Day int32

// NoDay is the date of a row that has none. It sorts before every date.
const NoDay Day = math.MinInt32

const secondsPerDay = 24 * 60 * 60

// Date returns the given day of the Gregorian calendar.
func Date(year int, month time.Month, day int) Day {
	return Day(time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay)
}

// Time returns the day's midnight in UTC.
func (d Day) Time() time.Time { return time.Unix(int64(d)*secondsPerDay, 0).UTC() }

// String returns the day as 2019-03-02, and "" for [NoDay].
func (d Day) String() string {
	if d == NoDay {
		return ""
	}
	return d.Time().Format(time.DateOnly)
}

// Sex is a patient's recorded sex.
type Sex uint8

// The values of [Sex].
const (
	UnknownSex Sex = iota
	Female
	Male
)

// String returns "F", "M" or "", as the event table writes it.
func (s Sex) String() string { return [...]string{"", "F", "M"}[s] }

// A Setting is where care was given. More intensive care has the higher value.
type Setting uint8

// The values of [Setting].
const (
	UnknownSetting Setting = iota
	Other
	Pharmacy
	Office
	Outpatient
	Emergency
	Inpatient
)

// String returns the setting as the event table writes it.
func (s Setting) String() string {
	return [...]string{"", "other", "pharmacy", "office", "outpatient", "emergency", "inpatient"}[s]
}
