package learn

import (
	"fmt"
	"math"
	"slices"
)

// The kinds of [Part] that this package stores.
const (
	perLabelKind    = "per-label"
	blendKind       = "blend"
	calibrationKind = "calibration"
	averageKind     = "average"
)

// Loaders holds, for each kind of [Part] that a learner stores, the function that reads it.
type Loaders map[string]func(Part, Shape) (Scorer, error)

// Load reads a predictor, checking that it can score matrices of the given shape.
func (l Loaders) Load(part Part, shape Shape) (Predictor, error) {
	if part.Kind != perLabelKind {
		return nil, unknownPart(part)
	}
	scorers, err := l.members(part, shape)
	if err != nil {
		return nil, err
	}
	return PerLabel(scorers), nil
}

// members reads the parts of one of this package's kinds.
func (l Loaders) members(part Part, shape Shape) ([]Scorer, error) {
	if err := part.CheckVersion(1); err != nil {
		return nil, err
	}
	if len(part.Parts) == 0 {
		return nil, fmt.Errorf("part %q is empty", part.Kind)
	}
	scorers := make([]Scorer, len(part.Parts))
	for i, member := range part.Parts {
		var err error
		if scorers[i], err = l.scorer(member, shape); err != nil {
			return nil, err
		}
	}
	return scorers, nil
}

func (l Loaders) scorer(part Part, shape Shape) (Scorer, error) {
	if load, ok := l[part.Kind]; ok {
		return load(part, shape)
	}
	if !slices.Contains([]string{averageKind, blendKind, calibrationKind}, part.Kind) {
		return nil, unknownPart(part)
	}
	scorers, err := l.members(part, shape)
	if err != nil {
		return nil, err
	}
	if part.Kind == averageKind {
		return average(scorers), nil
	}
	weights, err := Unpack[float64](part, "weights")
	if err != nil {
		return nil, err
	}
	b := blend{part.Numbers["intercept"], weights, scorers}
	if len(weights) != len(scorers) || !Finite(b.intercept) || !Finite(weights...) {
		return nil, fmt.Errorf("part %q needs a finite weight for each of its parts", part.Kind)
	}
	if part.Kind == calibrationKind {
		return calibration{b}, nil
	}
	return b, nil
}

func unknownPart(part Part) error {
	return fmt.Errorf("part %q is of a kind that this release does not know; use a later claimml", part.Kind)
}

// CheckVersion returns an error unless the part's version is from 1 to latest.
func (p Part) CheckVersion(latest int) error {
	if p.Version < 1 || p.Version > latest {
		return fmt.Errorf("part %q has version %d, which this release does not know; use a later claimml", p.Kind, p.Version)
	}
	return nil
}

// Finite reports whether none of the values is infinite or NaN.
func Finite[T float32 | float64](values ...T) bool {
	return !slices.ContainsFunc(values, func(v T) bool { return !(math.Abs(float64(v)) <= math.MaxFloat64) })
}
