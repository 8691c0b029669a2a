// Package solve holds what the learners with an iterative solver share: checking their settings
// and their stored models, and following a fit to its tolerance.
package solve

import (
	"fmt"
	"math"

	"github.com/claimml/claimml/learn"
)

// CheckRange reports a setting that is neither 0, for its default, nor from low to high.
func CheckRange(name string, value, low, high float64) error {
	if value != 0 && !(value >= low && value <= high) {
		return fmt.Errorf("%s is %v, but must be from %g to %g", name, value, low, high)
	}
	return nil
}

// Progress follows a solver's error down to its tolerance.
type Progress struct {
	Env       learn.Env
	Tolerance float64

	first, share float64
}

// Reached reports whether the error is within the tolerance. It tells Env what share of the error's
// digits are gone, whenever that grows.
func (p *Progress) Reached(remaining float64) bool {
	if remaining <= p.Tolerance {
		return true
	}
	if p.first == 0 {
		p.first = remaining
	}
	if share := math.Log(p.first/remaining) / math.Log(p.first/p.Tolerance); share > p.share {
		p.share = share
		p.Env.Report(share)
	}
	return false
}

// Caveat returns the sentence that ends the description of a fit that did not converge, or nothing.
func Caveat(converged bool) string {
	if converged {
		return ""
	}
	return " The solver stopped at its limit of iterations, short of its tolerance."
}
