package cohort

import (
	"slices"

	"github.com/claimml/claimml/claims"
)

// A volume counts encounters by day, from 1880 to 2238. A day beyond those counts as the nearest.
type volume []int

const volumeStart, volumeDays claims.Day = -1 << 15, 1 << 17

func (v volume) add(day claims.Day) {
	v[min(max(day, volumeStart), volumeStart+volumeDays-1)-volumeStart]++
}

// start returns the first day that is no stray, given the first of all.
func (v volume) start(first claims.Day) claims.Day {
	if skipped := v.strayDays(); skipped > 0 {
		return volumeStart + claims.Day(skipped)
	}
	return first
}

// end returns the last day that is no stray, given the last of all.
func (v volume) end(last claims.Day) claims.Day {
	backward := slices.Clone(v)
	slices.Reverse(backward)
	if skipped := backward.strayDays(); skipped > 0 {
		return volumeStart + volumeDays - 1 - claims.Day(skipped)
	}
	return last
}

// strayDays returns how many days come before the data proper, or 0 if no stray encounter does.
// Strays are at most 1% of all, in a week or more that has under a twentieth of the usual volume.
// Of such stretches it takes the one that falls furthest short of that twentieth, as a CUSUM does.
func (v volume) strayDays() int {
	const leastDays, leastExpected, thin = 7, 100, 1.0 / 20
	first, low, high := v.quantile(0), v.quantile(0.01), v.quantile(0.99)
	usual := v[low : high+1].usual()
	proper, shortfall, most := first, 0.0, 0.0
	for day := first; day < low; day++ {
		if shortfall += thin*usual - float64(v[day]); shortfall > most {
			proper, most = day+1, shortfall
		}
	}
	if days := proper - first; days < leastDays || float64(days)*usual < leastExpected {
		return 0
	}
	return proper
}

// quantile returns the first day by which more than that share of the encounters are counted, or 0.
func (v volume) quantile(share float64) int {
	total, sum := v.total(), 0
	return max(slices.IndexFunc(v, func(n int) bool {
		sum += n
		return float64(sum) > share*float64(total)
	}), 0)
}

// usual returns the encounters a day in the median month, or 0 if care falls on so few days that an
// empty week says nothing.
func (v volume) usual() float64 {
	const month, leastDays = 31, 90
	if len(slices.DeleteFunc(slices.Clone(v), func(n int) bool { return n == 0 })) < leastDays {
		return 0
	}
	var months []int
	for days := range slices.Chunk(v, month) {
		months = append(months, days.total())
	}
	slices.Sort(months)
	return float64(months[len(months)/2]) / month
}

func (v volume) total() (sum int) {
	for _, n := range v {
		sum += n
	}
	return sum
}
