package review

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// Charts are plainly no random sample if some kind of episode is this much more or less common among
// them than in the frame, as an odds ratio, and chance would do that this seldom.
const (
	plainOddsRatio = 1.5
	plainChance    = 1e-4
)

// plainlySelected looks at what each classifier flags, and at the top half and tenth of the scores.
func plainlySelected(f *Frame, members, charts []int) bool {
	for _, c := range f.Classifiers() {
		if uneven(members, charts, func(episode int) bool { return c.Flags[episode] }) {
			return true
		}
	}
	if f.Model.Scores == nil {
		return false
	}
	scores := make([]float64, len(members))
	for i, episode := range members {
		scores[i] = f.Model.Scores[episode]
	}
	slices.Sort(scores)
	return slices.ContainsFunc([]float64{scores[len(scores)/2], scores[len(scores)*9/10]}, func(cut float64) bool {
		return uneven(members, charts, func(episode int) bool { return f.Model.Scores[episode] > cut })
	})
}

func uneven(members, charts []int, has func(episode int) bool) bool {
	count := func(episodes []int) (n float64) {
		for _, episode := range episodes {
			if has(episode) {
				n++
			}
		}
		return n
	}
	share, found, n := count(members)/float64(len(members)), count(charts), float64(len(charts))
	if share == 0 || share == 1 || math.Abs(math.Log(found/(n-found)*(1-share)/share)) < math.Log(plainOddsRatio) {
		return false
	}
	chance := distuv.Binomial{N: n, P: share}
	return min(chance.CDF(found), chance.Survival(found-1)) < plainChance/2
}
