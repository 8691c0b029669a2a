package risk

import (
	"github.com/claimml/claimml/cohort"
	"github.com/claimml/claimml/features"
	"github.com/claimml/claimml/learn"
)

// emptinessTells reports whether a model would learn that a record with no code is a case. Every
// case has a code, so only the mask can have emptied theirs. A handful teach a model nothing.
func (r *run) emptinessTells(view *features.View, o outcomes) bool {
	const notable, lopsided = 0.02, 2
	all, empty := o.count(), classes{}
	for row, label := range o.labels {
		if label == learn.Case && view.Empty(row) {
			empty.cases++
		}
	}
	share := float64(empty.cases) / float64(all.cases)
	if empty.cases < r.leastCases() || share < notable {
		return false
	}
	for row, label := range o.labels {
		if label == learn.Control && view.Empty(row) {
			empty.controls++
		}
	}
	return share*float64(all.controls) > lopsided*float64(empty.controls)
}

// dropEmpty leaves out the units that have no code in the view. Controls go as well as cases, so that
// who stays does not depend on the label, and the risks stay calibrated.
func (o *outcomes) dropEmpty(view *features.View) {
	for row, label := range o.labels {
		if label != learn.Unknown && view.Empty(row) {
			o.labels[row] = learn.Unknown
			o.flow.all[cohort.Admitted]--
			o.flow.all[cohort.Emptied]++
		}
	}
}
