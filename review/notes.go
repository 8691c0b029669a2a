package review

import (
	"fmt"

	"github.com/claimml/claimml/report"
)

var designNotes = map[Design]string{
	Stratified: "The charts were drawn in strata, and each is weighed by the number of episodes that it stands for.",
	Random:     "No draw is stored for these charts, so they are taken as a simple random sample of the frame. If they were chosen any other way, the figures do not hold.",
	Census:     "Every episode of the frame has a chart, so the figures have no sampling error.",
	Selected: "No draw is stored for these charts, and they plainly are no random sample: flagged or high-scoring episodes are far more or less " +
		"common among them than in the frame. They give no figure for the frame. " +
		"Draw charts with claimml review --draw; if these were drawn for another folder, copy its private/draws here.",
	TooFew: "Too few charts are answered yet for any figure: it takes answers from all over the frame.",
}

// Notes returns what a reader of the figures must know, a sentence or two each.
func (s *Sample) Notes(rule report.Rule) []string {
	notes := []string{designNotes[s.Design]}
	if s.frame.Scope != "" {
		notes = append(notes, fmt.Sprintf("The frame is %s. Cases outside it are not counted, so sensitivity and incidence hold within it only.", s.frame.Scope))
	}
	// A count that is withheld to protect a small one must not come back in a note.
	parts := rule.Parts(s.Charts[:]...)
	for _, note := range []struct {
		count  int
		hidden bool
		text   string
	}{
		{s.Charts[Unsure] + s.Charts[Unavailable], parts[Unsure].Suppressed() || parts[Unavailable].Suppressed(), "Unsure or unavailable charts (%s) are taken to be like the answered ones of their stratum."},
		{s.Charts[Unreviewed], parts[Unreviewed].Suppressed(), "Drawn charts that are not yet reviewed (%s) are left out, which is fair if each sheet is worked from the top."},
		{s.Undrawn, false, "Reviewed charts that no wave drew (%s) are left out, since their chance of being chosen is unknown."},
		{s.Outside, false, "Reviewed charts outside the frame (%s) are left out."},
		{s.Late, false, "Episodes that joined the frame after a wave was drawn (%s) are left out. To cover them, start a review in a new folder."},
	} {
		if note.count > 0 {
			count := rule.Count(note.count).String()
			if rule.Small(note.count) {
				count = "a few"
			} else if note.hidden {
				count = "some"
			}
			notes = append(notes, fmt.Sprintf(note.text, count))
		}
	}
	return notes
}
