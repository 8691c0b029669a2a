package metrics

import "math"

// A Point is one cut's place on the ROC curve and on the precision-recall curve.
type Point struct {
	Sensitivity, FalsePositiveRate float64
	// PPV is NaN where nothing is flagged.
	PPV float64
}

// Point returns the weighted figures of a cut, in constant time.
func (r *Ranking) Point(cut int) Point {
	cases, controls := r.totals()
	return Point{r.cases[cut] / cases, r.controls[cut] / controls, r.cases[cut] / r.weightOf(0, cut)}
}

// Curve returns the point of every threshold, from flagging nothing to flagging all.
// Single rows can be read from it, so it is not for publication.
func (r *Ranking) Curve() []Point {
	points := []Point{r.Point(0)}
	for _, cut := range r.ties() {
		points = append(points, r.Point(cut))
	}
	return points
}

// Youden returns the threshold at which sensitivity plus specificity is highest, or NaN without
// both classes. Choose it on training rows, and judge it on others.
func (r *Ranking) Youden() float64 {
	threshold, best := math.NaN(), math.Inf(-1)
	for lo, hi := range r.ties() {
		if point := r.Point(hi); point.Sensitivity-point.FalsePositiveRate > best {
			threshold, best = r.scores[lo], point.Sensitivity-point.FalsePositiveRate
		}
	}
	return threshold
}
