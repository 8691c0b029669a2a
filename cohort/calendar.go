package cohort

import "github.com/claimml/claimml/claims"

// A Calendar dates a table's care as definitions do.
type Calendar struct {
	table *claims.Table
	roles []role
}

// NewCalendar returns the calendar of a table.
func NewCalendar(t *claims.Table) Calendar {
	c := Calendar{t, make([]role, len(t.Codes))}
	for id, code := range t.Codes {
		c.roles[id] = roleOf(code.System)
	}
	return c
}

// Known returns the day from which an event of an encounter counts: for all care of a stay, its
// discharge. It is [claims.NoDay] for an undated row, and for enrolment and death, which are no care.
func (c Calendar) Known(encounter, event int) claims.Day {
	t := c.table
	r, role := row{date: dayAt(t.Events.Date, event), end: dayAt(t.Events.End, event)}, c.roles[t.Events.Code[event]]
	if role == personCode || r.date == claims.NoDay {
		return claims.NoDay
	}
	if len(t.Encounters.Setting) > 0 {
		r.setting = t.Encounters.Setting[encounter]
	}
	_, through := r.dates(role)
	return through
}

// seenBy reports whether any of a patient's care was known by the day.
func (c Calendar) seenBy(patient int, day claims.Day) bool {
	for encounter, last := c.table.EncountersOf(patient); encounter < last; encounter++ {
		for event, end := c.table.EventsOf(encounter); event < end; event++ {
			if known := c.Known(encounter, event); known != claims.NoDay && known <= day {
				return true
			}
		}
	}
	return false
}
