package features

import (
	"context"
	"slices"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/codes"
	"github.com/claimml/claimml/cohort"
)

// A Design says what is scored, and from which events: it appends the windows of one patient, who
// may have none. It is called from several goroutines.
type Design func(windows []Window, table *claims.Table, patient int) []Window

// A Designer makes the [Design] of each table in turn, for a design that must first look at all of it.
type Designer func(ctx context.Context, table *claims.Table) (Design, error)

// Admitted returns the [Design] that gives the patients of a roll the units of another design, each
// with the patient's index day, and gives the rest none.
func Admitted(roll *cohort.Roll, design Design) Design {
	return func(windows []Window, table *claims.Table, patient int) []Window {
		if roll.Bar(patient) != cohort.Admitted {
			return windows
		}
		before := len(windows)
		windows = design(windows, table, patient)
		for i := before; i < len(windows); i++ {
			windows[i].Index = roll.Index(patient)
		}
		return windows
	}
}

// A Window is the part of a patient's history that one unit sees.
type Window struct {
	// First and End are the half-open range of its encounters.
	First, End int
	// AtEncounter says that the unit stands for the last of them, and so takes its id and date.
	AtEncounter bool
	// Index is the unit's index day, under a [Timing]. It then sees only what those encounters made
	// known within the look-back.
	Index claims.Day
}

// WholePatients is the [Design] with one unit for each patient, which sees all their encounters.
func WholePatients(windows []Window, table *claims.Table, patient int) []Window {
	first, end := table.EncountersOf(patient)
	return append(windows, Window{First: first, End: end})
}

// EachEncounter is the [Design] with one unit for each encounter, which sees that encounter and
// the patient's earlier ones. An encounter that only records enrolment or death is no visit, and
// has no unit; a patient with no other is scored at the last.
func EachEncounter(windows []Window, table *claims.Table, patient int) []Window {
	first, end := table.EncountersOf(patient)
	before := len(windows)
	for last := first; last < end; last++ {
		if !onlyFollowUp(table, last) {
			windows = append(windows, Window{First: first, End: last + 1, AtEncounter: true})
		}
	}
	if len(windows) == before {
		return append(windows, Window{First: first, End: end, AtEncounter: end > first})
	}
	return windows
}

func onlyFollowUp(table *claims.Table, encounter int) bool {
	first, end := table.EventsOf(encounter)
	return end > first && !slices.ContainsFunc(table.Events.Code[first:end], func(id claims.CodeID) bool {
		return table.Codes[id].System != codes.Person
	})
}
