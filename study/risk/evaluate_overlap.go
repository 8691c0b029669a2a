package risk

import (
	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/features"
	"github.com/claimml/claimml/report"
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

// notTrainedStep is the step of the attrition that leaves them out.
const notTrainedStep = "Not a patient that the model was fitted to"

// matchesIDs reports whether any of the units could be left out.
func (o EvaluateOptions) matchesIDs(units *features.Units) bool {
	return !o.KeepTrained && o.Roster != nil && len(o.Roster.keys) > 0 && !units.Numbered()
}

func (o EvaluateOptions) overlap(units *features.Units, origin claims.Origin) Overlap {
	switch {
	case o.KeepTrained:
		return Kept
	case o.Roster == nil:
		return NoRoster
	case o.Roster.hasRecordsOf(origin):
		return Included
	case !o.matchesIDs(units) || len(o.Roster.numbered) > 0:
		return NoIDs
	}
	return LeftOut
}

// leftOut counts the patients who were left out, if every target's attrition shows that.
func leftOut(targets []Validation) (count report.Count) {
	for _, v := range targets {
		for _, step := range v.Attrition {
			if step.Name == notTrainedStep {
				count = step.Removed.Unless(count)
			}
		}
	}
	return count
}

func (m EvaluationMetrics) overlapText() string {
	switch n, shown := m.LeftOut.Value(); {
	case m.Overlap != LeftOut:
		return "The data may include patients that the model was fitted to."
	case shown && n == 0:
		return "No patient has the id of one that the model was fitted to."
	}
	return capital(m.LeftOut.InWords()) + " patients were left out, since the model was fitted to them."
}

// caution returns why the figures may be too good, or "".
func (o Overlap) caution() string {
	const flatter = " Any who are in this data make the figures too good."
	return map[Overlap]string{
		NoRoster: "The study's private folder is not at hand, so its training patients could not be left out." + flatter,
		NoIDs:    "These records, or the study's, have no patient ids, so training patients could not be left out." + flatter,
		Included: "The model was fitted to this very file, whose records have no ids by which to leave them out. The figures are too good.",
		Kept:     "Patients with the id of a training patient were kept, as asked. Unless they are other people, the figures are too good.",
	}[o]
}
