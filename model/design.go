package model

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/cohort"
	"github.com/claimml/claimml/features"
)

// A Design says which units of new data a model scores. Each kind is a type of this package whose
// JSON is its stored form, and has a line in designs.
type Design interface {
	kind() string
	// definitions returns those that the design holds, whose code maps the model must keep.
	definitions() []*cohort.Definition
	// plan prepares the scoring of some data. It may add to the summary, then or as the plan runs.
	plan(ctx context.Context, m *Model, data claims.Source, options Options, summary *Summary) (plan, error)
}

// designs makes an empty design of each kind.
var designs = map[string]func() Design{
	populationKind: func() Design { return new(Population) },
	episodesKind:   func() Design { return new(Episodes) },
}

// A plan says how to score one source.
type plan struct {
	// data, if set, is read in place of the source.
	data claims.Source
	// design or designer picks the units.
	design   features.Design
	designer features.Designer
	// skips, if set, says that a unit of the table in hand gets no score for a target.
	skips func(units *features.Units, unit, target int) bool
}

// scored returns the units that get a score for any of so many targets.
func (p plan) scored(units *features.Units, targets int) *features.Units {
	if p.skips == nil {
		return units
	}
	var rows []int32
	for unit := range units.Len() {
		for target := range targets {
			if !p.skips(units, unit, target) {
				rows = append(rows, int32(unit))
				break
			}
		}
	}
	return units.Pick(rows)
}

func (m *Model) design() Design {
	if m.Design == nil {
		return new(Population)
	}
	return m.Design
}

type storedDesign struct {
	Kind     string          `json:"kind"`
	Settings json.RawMessage `json:"settings"`
}

func storeDesign(d Design) (storedDesign, error) {
	settings, err := json.Marshal(d)
	return storedDesign{d.kind(), settings}, err
}

func (s storedDesign) load() (Design, error) {
	empty, known := designs[s.Kind]
	if !known {
		return nil, fmt.Errorf("unknown design %q", s.Kind)
	}
	d := empty()
	return d, json.Unmarshal(s.Settings, d)
}
