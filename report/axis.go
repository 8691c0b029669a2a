package report

import (
	"math"
	"slices"

	"gonum.org/v1/plot"
)

// apply sets the label, range and ticks of a plot's axis, given the values to be drawn against it.
func (a Axis) apply(axis *plot.Axis, values []float64) {
	const longestLabel = 70
	axis.Label.Text = label(a.Label, longestLabel)
	lo, hi := a.Min, a.Max
	fixed := lo < hi && isFinite(hi-lo)
	if !fixed {
		lo, hi = extent(values)
	}
	if a.Log && lo > 0 {
		axis.Min, axis.Max, axis.Scale = lo, hi, plot.LogScale{}
		if !fixed {
			axis.Min, axis.Max = lo/1.1, hi*1.1
		}
		axis.Tick.Marker = a.logTicks(axis.Min, axis.Max)
		return
	}
	step := roundStep((hi - lo) / 6)
	if !fixed {
		lo, hi = math.Floor(lo/step)*step, math.Ceil(hi/step)*step
	}
	const rounding = 1e-9
	var ticks plot.ConstantTicks
	first := math.Ceil(lo/step - rounding)
	for i := range int(hi/step+rounding-first) + 1 {
		value := min(max((first+float64(i))*step, lo), hi)
		ticks = append(ticks, a.tick(value, step))
	}
	axis.Min, axis.Max, axis.Tick.Marker = lo, hi, ticks
}

// extent returns a range of some width that holds the finite values, of which there must be one.
func extent(values []float64) (lo, hi float64) {
	const farthest = 1e100
	values = slices.DeleteFunc(values, func(x float64) bool { return !isFinite(x) })
	lo, hi = min(max(slices.Min(values), -farthest), farthest), min(max(slices.Max(values), -farthest), farthest)
	if size := math.Abs(hi); hi-lo <= 1e-9*max(size, 1e-9) {
		margin := max(size/10, 1e-3)
		return lo - margin, hi + margin
	}
	return lo, hi
}

// roundStep returns the least of 1, 2 or 5 times a power of ten that is at least x.
func roundStep(x float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(x)))
	for _, multiple := range []float64{1, 2, 5} {
		if multiple*power >= x {
			return multiple * power
		}
	}
	return 10 * power
}

func (a Axis) logTicks(lo, hi float64) plot.ConstantTicks {
	multiples := []float64{1, 2, 5}
	if hi/lo > 1000 {
		multiples = multiples[:1]
	}
	var ticks plot.ConstantTicks
	for exponent := int(math.Floor(math.Log10(lo))); math.Pow10(exponent) <= hi; exponent++ {
		for _, multiple := range multiples {
			if value := multiple * math.Pow10(exponent); value >= lo && value <= hi {
				ticks = append(ticks, a.tick(value, value))
			}
		}
	}
	return ticks
}

// tick labels a value with as many decimals as step has.
func (a Axis) tick(value, step float64) plot.Tick {
	figure := Figure{estimate: Exact(value)}
	if a.Percent {
		figure.style, step = percentStyle, step*100
	}
	figure.decimals = max(int(-math.Floor(math.Log10(step)+1e-9)), 0)
	return plot.Tick{Value: value, Label: figure.Brief()}
}
