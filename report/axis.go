package report

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot"
)

// apply sets the label, range and ticks of a plot's axis, given the values to be drawn against it.
func (a Axis) apply(axis *plot.Axis, values []float64) {
	const longestLabel = 70
	axis.Label.Text = label(a.Label, longestLabel)
	lo, hi := a.Min, a.Max
	fixed := isRange(lo, hi)
	if !fixed {
		lo, hi = extent(values)
	}
	if a.Log && lo >= finest {
		axis.Min, axis.Max, axis.Scale = lo, hi, plot.LogScale{}
		if !fixed {
			axis.Min, axis.Max = lo/1.1, hi*1.1
		}
		axis.Tick.Marker = a.logTicks(axis.Min, axis.Max)
		return
	}
	step := roundStep((hi - lo) / 6)
	if a.Months {
		step = monthStep((hi - lo) / 4) // the labels are long
	}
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

// extent returns a range of some width that holds the values, of which one must be drawable.
func extent(values []float64) (lo, hi float64) {
	values = slices.DeleteFunc(values, func(x float64) bool { return !drawable(x) })
	lo, hi = slices.Min(values), slices.Max(values)
	if !isRange(lo, hi) {
		margin := max(math.Abs(hi)/10, 1e-3)
		return lo - margin, hi + margin
	}
	return lo, hi
}

// finest is the least value on a logarithmic axis, and the least relative width of any axis.
const finest = 1e-9

func isRange(lo, hi float64) bool {
	return drawable(lo) && drawable(hi) && hi-lo > finest*max(math.Abs(hi), 1)
}

// drawable reports whether x is a number that an axis has room to label.
func drawable(x float64) bool { return math.Abs(x) < 1e15 }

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

// monthStep returns the least of a month, a quarter, a half-year or a round number of years that is at least x.
func monthStep(x float64) float64 {
	for _, months := range []float64{1, 3, 6, 12} {
		if months >= x {
			return months
		}
	}
	return 12 * roundStep(x/12)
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
	if month := int(math.Round(value)); a.Months {
		return plot.Tick{Value: value, Label: fmt.Sprintf("%04d-%02d", month/12, month%12+1)}
	}
	figure := Figure{estimate: Exact(value)}
	if a.Percent {
		figure.style, step = percentStyle, step*100
	}
	figure.decimals = max(int(-math.Floor(math.Log10(step)+1e-9)), 0)
	return plot.Tick{Value: value, Label: figure.Brief()}
}
