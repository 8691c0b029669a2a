package review

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
)

// A scoredChart is an answered chart in the order of its score.
type scoredChart struct {
	score, weight float64
	isCase        bool
	group         int
	// placement is the weighted share of the other class that it is rightly ranked against.
	placement float64
}

// A ranking is the answered charts from the lowest score up.
type ranking struct {
	charts []scoredChart
	// below has one more entry: the weight of the non-cases, and of the cases, before each chart.
	below [][2]float64
	total [2]float64
	auc   float64
}

func (c Classifier) score(episode int) float64 {
	if c.Scores != nil {
		return c.Scores[episode]
	}
	return float64(indicator(c.Flags[episode]))
}

func (s *Sample) rank(c Classifier) *ranking {
	r := &ranking{}
	for i := range s.groups {
		g := &s.groups[i]
		for _, episode := range g.answered {
			r.charts = append(r.charts, scoredChart{
				score: c.score(episode), weight: g.mass() / float64(len(g.answered)), isCase: s.labels[episode] == Case, group: i,
			})
		}
	}
	slices.SortFunc(r.charts, func(a, b scoredChart) int { return cmp.Compare(a.score, b.score) })
	r.below = make([][2]float64, 1, len(r.charts)+1)
	for _, chart := range r.charts {
		r.total[indicator(chart.isCase)] += chart.weight
		r.below = append(r.below, r.total)
	}
	for i := range r.charts {
		chart := &r.charts[i]
		if chart.placement = r.placement(chart.score, chart.isCase); chart.isCase {
			r.auc += chart.weight * chart.placement
		}
	}
	r.auc = min(r.auc/r.total[1], 1)
	return r
}

// placement returns the share of non-cases below a case, or of cases above a non-case; ties count half.
func (r *ranking) placement(score float64, isCase bool) float64 {
	first := sort.Search(len(r.charts), func(i int) bool { return r.charts[i].score >= score })
	end := sort.Search(len(r.charts), func(i int) bool { return r.charts[i].score > score })
	other := indicator(!isCase)
	share := (r.below[first][other] + r.below[end][other]) / 2 / r.total[other]
	if isCase {
		return share
	}
	return 1 - share
}

// variance is DeLong's, summed over the groups.
func (r *ranking) variance(groups []group) (variance float64) {
	sums, squares := make([]float64, len(groups)), make([]float64, len(groups))
	for _, chart := range r.charts {
		influence := (chart.placement - r.auc) / r.total[indicator(chart.isCase)]
		sums[chart.group] += influence
		squares[chart.group] += influence * influence
	}
	for i := range groups {
		n, spread := float64(len(groups[i].answered)), groups[i].spread()
		variance += spread * spread / n * max(0, squares[i]-sums[i]*sums[i]/n) / max(n-1, 1)
	}
	return variance
}

// An imaginedChart is one that a group might have held.
type imaginedChart struct{ weight, room, classTotal, placement float64 }

// moved returns an AUC after the chart has joined, at so many times its weight.
func (c imaginedChart) moved(auc, times float64) float64 {
	weight := min(c.weight*times, c.room)
	return auc + (c.placement-auc)*weight/(c.classTotal+weight)
}

// extremes returns the charts that would lower and raise the AUC most. Each is a case or a non-case
// at its group's mean placement.
func (r *ranking) extremes(s *Sample, c Classifier) (lowers, raises imaginedChart) {
	const probes = 256
	lowers.classTotal, raises.classTotal = 1, 1
	for i := range s.groups {
		g := &s.groups[i]
		for _, isCase := range []bool{false, true} {
			chart := imaginedChart{
				weight: g.spread() / float64(len(g.answered)+1), room: float64(len(g.pool) - len(g.answered)), classTotal: r.total[indicator(isCase)],
			}
			n := min(len(g.pool), probes)
			for probe := range n {
				chart.placement += r.placement(c.score(g.pool[probe*len(g.pool)/n]), isCase) / float64(n)
			}
			if chart.moved(r.auc, 1) < lowers.moved(r.auc, 1) {
				lowers = chart
			} else if chart.moved(r.auc, 1) > raises.moved(r.auc, 1) {
				raises = chart
			}
		}
	}
	return lowers, raises
}

// auc draws its replicates on the logit scale, and imagines one more chart as a [tabulation] does.
// It gives no best and worst case.
func (s *Sample) auc(c Classifier) Figure {
	figure, r := unknownFigure(), s.rank(c)
	if r.total[0] == 0 || r.total[1] == 0 {
		return figure
	}
	lowers, raises := r.extremes(s, c)
	logitSE := math.Sqrt(r.variance(s.groups)) / (r.auc * (1 - r.auc))
	random := rand.New(rand.NewPCG(1, 1))
	values := make([]float64, 0, 2*replicates)
	for range replicates {
		auc := r.auc
		if auc > 0 && auc < 1 {
			auc /= auc + (1-auc)*math.Exp(logitSE*random.NormFloat64())
		}
		times := random.ExpFloat64()
		values = append(values, lowers.moved(auc, times), raises.moved(auc, times))
	}
	figure.Estimate = intervalOf(r.auc, values)
	return figure
}
