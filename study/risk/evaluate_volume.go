package risk

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/codes"
	"github.com/claimml/claimml/model"
	"github.com/claimml/claimml/report"
)

// coarse returns a count rounded to a multiple of the smallest that the rule shows, or NaN for a
// small one. No small count follows from any number of these, however their patients overlap.
func coarse(rule report.Rule, count float64) float64 {
	unit := float64(rule.Smallest())
	if count > 0 && count < unit {
		return math.NaN()
	}
	return unit * math.Round(count/unit)
}

// coarseTotal is [coarse] for a denominator, which is never less than the smallest count shown.
func coarseTotal(rule report.Rule, count int) int {
	return int(coarse(rule, float64(max(count, rule.Smallest()))))
}

const monthsInYear = 12

func monthOf(day claims.Day) int {
	year, month, _ := day.Time().Date()
	return year*monthsInYear + int(month) - 1
}

func firstDayOf(month int) claims.Day {
	return claims.Date(month/monthsInYear, time.Month(1+month%monthsInYear), 1)
}

// A volume counts the dated care in the data, by calendar month.
type volume struct {
	patients int
	months   map[int]*monthCount
}

type monthCount struct {
	encounters, patients int
	// last is the patient who was last counted, from 1.
	last int
}

func measureVolume(ctx context.Context, data claims.Source) (volume, error) {
	v := volume{months: map[int]*monthCount{}}
	// recent spares nearly every encounter the calendar and the map.
	var recent [1 << 12]struct {
		day   claims.Day
		month *monthCount
	}
	for table, err := range data.Tables(ctx) {
		if err != nil {
			return v, err
		}
		isCare := careCodes(table)
		for patient := range min(table.Patients.Len(), len(table.Encounters.Date)) {
			for encounter, end := table.EncountersOf(patient); encounter < end; encounter++ {
				day := table.Encounters.Date[encounter]
				from, to := table.EventsOf(encounter)
				if day == claims.NoDay || !slices.ContainsFunc(table.Events.Code[from:to], isCare) {
					continue
				}
				slot := &recent[int(day)&(len(recent)-1)]
				if slot.month == nil || slot.day != day {
					slot.day, slot.month = day, v.month(monthOf(day))
				}
				slot.month.add(v.patients + patient + 1)
			}
		}
		v.patients += table.Patients.Len()
	}
	return v, ctx.Err()
}

// careCodes returns the test for a code of the table that is neither enrolment nor death.
func careCodes(table *claims.Table) func(claims.CodeID) bool {
	isCare := make([]bool, len(table.Codes))
	for id, code := range table.Codes {
		isCare[id] = code.System != codes.Person
	}
	return func(id claims.CodeID) bool { return isCare[id] }
}

func (v volume) month(number int) *monthCount {
	if v.months[number] == nil {
		v.months[number] = &monthCount{}
	}
	return v.months[number]
}

func (m *monthCount) add(patient int) {
	if m.encounters++; m.last != patient {
		m.patients, m.last = m.patients+1, patient
	}
}

// under returns the volume as a rule allows: coarse, and without the months of few patients.
func (v volume) under(rule report.Rule) model.Reference {
	reference := model.Reference{MinCell: rule.Smallest(), Patients: coarseTotal(rule, v.patients)}
	for _, number := range slices.Sorted(maps.Keys(v.months)) {
		if m := v.months[number]; !rule.Small(m.patients) {
			reference.Months = append(reference.Months, model.Month{Number: number, Encounters: coarseTotal(rule, m.encounters)})
		}
	}
	return reference
}

// usualVolume returns the encounters of the month in which the median encounter, by its month's
// volume, falls. Stray dates make many thin months, and must not pull it down.
func usualVolume(months []model.Month) int {
	counts, total := make([]int, len(months)), 0
	for i, month := range months {
		counts[i], total = month.Encounters, total+month.Encounters
	}
	slices.Sort(counts)
	below := 0
	for _, count := range counts {
		if below += count; 2*below >= total {
			return count
		}
	}
	return 0
}

// A monthRun is some months in a row, with both ends.
type monthRun struct{ first, last int }

// thinMonths returns the runs of months, from the first that is listed to the last, with less than
// half the usual volume. Claims that have not come in yet, or a lost file, look like that.
func thinMonths(months []model.Month) (runs []monthRun) {
	const enough = 50 // with fewer encounters in a month, chance alone could halve them
	usual := usualVolume(months)
	if usual < enough {
		return nil
	}
	next := months[0].Number // the first month that has not been judged
	for _, month := range months {
		if 2*month.Encounters >= usual {
			if month.Number > next {
				runs = append(runs, monthRun{next, month.Number - 1})
			}
			next = month.Number + 1
		}
	}
	if last := months[len(months)-1].Number; last >= next {
		runs = append(runs, monthRun{next, last})
	}
	return runs
}

func (r monthRun) String() string {
	if r.first == r.last {
		return monthText(r.first)
	}
	return monthText(r.first) + " to " + monthText(r.last)
}

// monthText writes a month as 2019-03.
func monthText(month int) string { return firstDayOf(month).Time().Format("2006-01") }
