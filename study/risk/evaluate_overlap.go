package risk

import (
	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/features"
)

// An Overlap says what an evaluation did about the patients that the model was fitted to.
type Overlap string

// The values of [Overlap]. Only the first is sure to keep them out of the figures.
const (
	// LeftOut says that they were found by id, and left out.
	LeftOut Overlap = "left out"
	// NoRoster says that there was no [Roster].
	NoRoster Overlap = "unknown"
	// NoIDs says that the study's records or these are numbered, and so match none.
	NoIDs Overlap = "no ids"
	// Included says the same, and that a file is one that the model was fitted to.
	Included Overlap = "included"
	// Kept says that [EvaluateOptions.KeepTrained] was set.
	Kept Overlap = "kept"
)

func (o EvaluateOptions) overlap(units *features.Units, origin claims.Origin) Overlap {
	switch {
	case o.KeepTrained:
		return Kept
	case o.Roster == nil:
		return NoRoster
	case o.Roster.hasRecordsOf(origin):
		return Included
	case units.Numbered() || len(o.Roster.keys) == 0:
		return NoIDs
	}
	return LeftOut
}

func (o Overlap) sentence() string {
	if o == LeftOut {
		return "The patients that the model was fitted to were left out."
	}
	return "No patient was left out for having been in training."
}

// caution returns why the figures may be too good, or "".
func (o Overlap) caution() string {
	const flatter = " Any who are in this data make the figures too good."
	return map[Overlap]string{
		NoRoster: "The study's private folder is not at hand, so its training patients could not be left out." + flatter,
		NoIDs:    "The records have no patient ids, here or in the study, so training patients could not be left out." + flatter,
		Included: "The model was fitted to this very file, whose records have no ids by which to leave them out. The figures are too good.",
		Kept:     "Patients with the id of a training patient were kept, as asked. Unless they are other people, the figures are too good.",
	}[o]
}
