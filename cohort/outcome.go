package cohort

import (
	"errors"
	"fmt"

	"github.com/claimml/claimml/claims"
)

// A Fate is how a patient's follow-up ended.
type Fate uint8

// The values of [Fate].
const (
	// Completed is a control who was followed to the horizon.
	Completed Fate = iota
	// Case had the outcome first.
	Case
	// Died is a control who died first: a competing event.
	Died
	// Censored was lost first, so is neither case nor control.
	Censored
)

// An Outcome is how and when follow-up ended.
type Outcome struct {
	Fate Fate
	// Days counts the days followed after the index day, up to the horizon.
	Days int
}

// Outcome follows a patient for a horizon of days after the index day. The onset is when they first
// had the outcome after that day, or [claims.NoDay]. An onset on the last day of follow-up counts,
// even the day of death; an onset or a death after it does not.
func (f *FollowUp) Outcome(patient int, index claims.Day, horizon int, onset claims.Day) Outcome {
	end := min(f.End(patient, index), index+claims.Day(horizon))
	days := int(end - index)
	switch {
	case index < onset && onset <= end:
		return Outcome{Case, int(onset - index)}
	case !f.Alive(patient, end):
		return Outcome{Died, days}
	case days < horizon:
		return Outcome{Censored, days}
	}
	return Outcome{Completed, days}
}

// ErrAllCensored is wrapped by the error of [Weights] for a stratum whose risk cannot be estimated.
var ErrAllCensored = errors.New("everyone still followed was lost before the horizon")

// Weights returns inverse-probability-of-censoring weights (Robins and Rotnitzky, 1992): 0 for a
// censored patient, and for any other one over the Kaplan-Meier chance, within their stratum, of not
// having been lost by their last day. Strata are numbered from 0; nil is one stratum.
//
// Death and the outcome end the time in which a patient can be lost, and come first on a tied day.
// So a stratum's weights sum to its size, and its weighted share of cases is the Aalen-Johansen
// cumulative incidence. That is unbiased if, within a stratum, being lost says nothing of risk.
func Weights(outcomes []Outcome, strata []int) ([]float64, error) {
	if strata != nil && len(strata) != len(outcomes) {
		return nil, fmt.Errorf("%d strata for %d outcomes", len(strata), len(outcomes))
	}
	members := map[int][]int{}
	for i, o := range outcomes {
		if o.Days < 0 || o.Days > maxDays {
			return nil, fmt.Errorf("an outcome has %d days of follow-up", o.Days)
		}
		stratum := 0
		if strata != nil {
			stratum = strata[i]
		}
		members[stratum] = append(members[stratum], i)
	}
	weights := make([]float64, len(outcomes))
	failed := 0
	for _, patients := range members {
		if !weigh(outcomes, patients, weights) {
			failed++
		}
	}
	if failed > 0 {
		return nil, fmt.Errorf("in %d of %d strata, %w", failed, len(members), ErrAllCensored)
	}
	return weights, nil
}

// weigh sets the weights of one stratum, and reports whether anyone is left to stand for the censored.
func weigh(outcomes []Outcome, patients []int, weights []float64) bool {
	longest := 0
	for _, i := range patients {
		longest = max(longest, outcomes[i].Days)
	}
	days := make([]struct {
		ended, lost int
		weight      float64
	}, longest+1)
	for _, i := range patients {
		if o := outcomes[i]; o.Fate == Censored {
			days[o.Days].lost++
		} else {
			days[o.Days].ended++
		}
	}
	weight, followed := 1.0, len(patients)
	for d := range days {
		days[d].weight = weight
		followed -= days[d].ended
		if lost := days[d].lost; lost > 0 {
			weight *= float64(followed) / float64(followed-lost)
			followed -= lost
		}
	}
	for _, i := range patients {
		if o := outcomes[i]; o.Fate != Censored {
			weights[i] = days[o.Days].weight
		}
	}
	return days[longest].lost == 0
}
