package features

import "github.com/claimml/claimml/claims"

// A Design says what is scored, and from which events: it appends the windows of one patient, who
// may have none. It is called from several goroutines.
type Design func(windows []Window, table *claims.Table, patient int) []Window

// A Window is the part of a patient's history that one unit sees.
type Window struct {
	// First and End are the half-open range of its encounters.
	First, End int
	// AtEncounter says that the unit stands for the last of them, and so takes its id and date.
	AtEncounter bool
}

// WholePatients is the [Design] with one unit for each patient, which sees all their encounters.
func WholePatients(windows []Window, table *claims.Table, patient int) []Window {
	first, end := table.EncountersOf(patient)
	return append(windows, Window{First: first, End: end})
}

// EachEncounter is the [Design] with one unit for each encounter, which sees that encounter and
// the patient's earlier ones.
func EachEncounter(windows []Window, table *claims.Table, patient int) []Window {
	first, end := table.EncountersOf(patient)
	for last := first; last < end; last++ {
		windows = append(windows, Window{First: first, End: last + 1, AtEncounter: true})
	}
	return windows
}
