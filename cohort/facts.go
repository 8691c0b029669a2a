package cohort

import (
	"cmp"
	"math"
	"slices"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/codes"
)

// undated is the engine's date for a row that has none. It is known by no day, and sorts last.
const undated claims.Day = math.MaxInt32

// A role says what a code's dates mean.
type role uint8

const (
	careCode   role = iota // its End is that of its claim
	drugCode               // its End is the last day of supply
	personCode             // it is no care, and its End is the last day of enrolment
)

func roleOf(system codes.System) role {
	switch system {
	case codes.Person:
		return personCode
	case codes.NDC, codes.RxNorm, codes.ATC:
		return drugCode
	}
	return careCode
}

// datesOf returns the day when an event's care began, and the day that it counts from. A claim's
// diagnoses are dated at its end, and began with their encounter. All care of a stay that has an
// end counts from that discharge.
func datesOf(t *claims.Table, encounter, event int, r role) (from, through claims.Day) {
	date, end := dayAt(t.Events.Date, event), dayAt(t.Events.End, event)
	switch {
	case r != careCode || end == claims.NoDay:
		return date, date
	case end == date:
		return dayAt(t.Encounters.Date, encounter), date
	case settingOf(t, encounter) == claims.Inpatient:
		return date, max(date, end)
	}
	return date, date
}

// dayAt reads a column that the data may lack.
func dayAt(column []claims.Day, i int) claims.Day {
	if len(column) == 0 {
		return claims.NoDay
	}
	return column[i]
}

func settingOf(t *claims.Table, encounter int) claims.Setting {
	if len(t.Encounters.Setting) == 0 {
		return claims.UnknownSetting
	}
	return t.Encounters.Setting[encounter]
}

// A fact is the adjacent events of one encounter that have the same dates.
type fact struct {
	codes uint64 // the sets that they are in
	// encounter is its own. unit is the encounter that stands for it in a match: its own, or the
	// first of its episode. group numbers that encounter or episode among the patient's, from 0.
	encounter, unit, group int32
	// from and through are as [datesOf] gives them.
	from, through claims.Day
	// start is the first day of its encounter or episode, and known the day when that can be judged.
	start, known claims.Day
	// discharge ends the stay that it began in, and is undated outside any.
	discharge claims.Day
	// setting is its own, or the highest of its episode.
	setting claims.Setting
	// person says that it is enrolment or death, not care.
	person bool
}

// gather lists a patient's facts, in the order of the table. Unless whole is set, it leaves out the
// events that are in no set.
func (e *engine) gather(patient int) {
	t := e.table
	e.facts = e.facts[:0]
	first, end := t.EncountersOf(patient)
	e.groups = end - first
	for encounter := first; encounter < end; encounter++ {
		lo, hi := t.EventsOf(encounter)
		for i, code := range t.Events.Code[lo:hi] {
			if mask := e.masks[code]; mask != 0 || e.whole {
				from, through := datesOf(t, encounter, lo+i, e.roles[code])
				e.add(encounter, first, mask, from, through, e.roles[code] == personCode)
			}
		}
		if lo == hi && e.whole {
			date := dayAt(t.Encounters.Date, encounter)
			e.add(encounter, first, 0, date, date, false)
		}
	}
	if e.stays || e.episodes {
		e.orderCare()
	}
	if e.stays {
		e.findStays()
	}
	if e.episodes {
		e.joinEpisodes()
	}
}

func (e *engine) add(encounter, firstEncounter int, mask uint64, from, through claims.Day, person bool) {
	start := dayAt(e.table.Encounters.Date, encounter)
	if through == claims.NoDay {
		start, from, through = undated, undated, undated
	} else if from == claims.NoDay { // it has only a discharge
		start, from = through, through
	} else if start == claims.NoDay {
		start = from
	}
	setting := settingOf(e.table, encounter)
	if n := len(e.facts); n > 0 {
		if last := &e.facts[n-1]; last.encounter == int32(encounter) && last.from == from && last.through == through && last.person == person {
			last.codes |= mask
			return
		}
	}
	e.facts = append(e.facts, fact{
		codes: mask, encounter: int32(encounter), unit: int32(encounter), group: int32(encounter - firstEncounter),
		from: from, through: through, start: start, known: through, discharge: undated, setting: setting, person: person,
	})
}

// orderCare lists, by their first day, the facts that join stays and episodes.
func (e *engine) orderCare() {
	e.care = e.care[:0]
	for i := range e.facts {
		if f := &e.facts[i]; !f.person && f.setting != claims.Pharmacy && f.from != undated {
			e.care = append(e.care, f)
		}
	}
	slices.SortStableFunc(e.care, func(a, b *fact) int { return cmp.Compare(a.from, b.from) })
}

// findStays marks the care that began during a stay, its days of admission and discharge included.
// Inpatient claims that share a day are one stay.
func (e *engine) findStays() {
	for i := 0; i < len(e.care); {
		if e.care[i].setting != claims.Inpatient {
			i++
			continue
		}
		first, discharge := i, e.care[i].through
		for first > 0 && e.care[first-1].from == e.care[i].from {
			first--
		}
		for ; i < len(e.care) && e.care[i].from <= discharge; i++ {
			if e.care[i].setting == claims.Inpatient {
				discharge = max(discharge, e.care[i].through)
			}
		}
		for _, f := range e.care[first:i] {
			f.discharge = discharge
		}
	}
}

// joinEpisodes joins care that overlaps or lies a day apart. An episode takes its highest setting,
// and is judged on the day after its last, when no more can join it.
func (e *engine) joinEpisodes() {
	for rest := e.care; len(rest) > 0; {
		first := *rest[0]
		n, last, setting := 1, first.through, first.setting
		for ; n < len(rest) && rest[n].from <= last+1; n++ {
			last, setting = max(last, rest[n].through), max(setting, rest[n].setting)
		}
		for _, f := range rest[:n] {
			f.unit, f.group, f.start, f.known, f.setting = first.encounter, int32(e.groups), first.from, last+1, setting
		}
		e.groups++
		rest = rest[n:]
	}
}

// AgeOn returns a patient's age in years on a day: the last age recorded by then, plus the time
// since. It is NaN if none was. For undated records, and for [claims.NoDay], it is the last undated age.
func AgeOn(t *claims.Table, patient int, day claims.Day) float64 {
	const daysInYear = 365
	if len(t.Encounters.Age) == 0 {
		return math.NaN()
	}
	first, end := t.EncountersOf(patient)
	if dates := t.Encounters.Date; len(dates) > 0 {
		after, _ := slices.BinarySearch(dates[first:end], day+1)
		end = first + after
	}
	for encounter := end - 1; encounter >= first; encounter-- {
		age, date := float64(t.Encounters.Age[encounter]), dayAt(t.Encounters.Date, encounter)
		if math.IsNaN(age) {
			continue
		}
		if date == claims.NoDay {
			return age
		}
		return age + float64(day-date)/daysInYear
	}
	return math.NaN()
}
