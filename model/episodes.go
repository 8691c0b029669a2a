package model

import (
	"context"
	"encoding/json"
	"errors"
	"iter"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/cohort"
	"github.com/claimml/claimml/features"
)

const episodesKind = "episodes"

// Episodes is the [Design] of a case-finding model, which scores each episode of care on its own
// codes and on what a case definition finds in it.
type Episodes struct {
	Definition *cohort.CaseDefinition `json:"definition"`
	// Calibrated says that charts made the scores probabilities. Otherwise they only rank episodes.
	Calibrated bool `json:"calibrated"`
	// Threshold is the score from which the study flagged an episode.
	Threshold float64 `json:"threshold"`
}

// ScoresEpisodes reports whether the model's design is [Episodes].
func (m *Model) ScoresEpisodes() bool { return m.design().kind() == episodesKind }

func (e *Episodes) kind() string { return episodesKind }

// UnmarshalJSON refuses a design with no definition.
func (e *Episodes) UnmarshalJSON(data []byte) error {
	type plain Episodes
	if err := json.Unmarshal(data, (*plain)(e)); err != nil {
		return err
	}
	if e.Definition == nil {
		return errors.New("it has no case definition")
	}
	return nil
}

func (e *Episodes) definitions() (all []*cohort.Definition) {
	for _, set := range e.Definition.Sets() {
		all = append(all, cohort.FromSet(set))
	}
	return all
}

func (e *Episodes) plan(_ context.Context, m *Model, data claims.Source, options Options, summary *Summary) (plan, error) {
	if options.AsOf != nil {
		return plan{}, errors.New("a case-finding model scores every episode, and makes no forecast. Leave out --as-of")
	}
	marking := cohort.Options{Vocab: m.Vocab, Threads: options.Threads}
	return plan{design: features.EncountersAlone, data: episodeSource{data, e.Definition, marking, summary}}, nil
}

// An episodeSource yields the episodes of another source as encounters.
type episodeSource struct {
	claims.Source
	definition *cohort.CaseDefinition
	options    cohort.Options
	summary    *Summary
}

func (s episodeSource) Tables(ctx context.Context) iter.Seq2[*claims.Table, error] {
	return func(yield func(*claims.Table, error) bool) {
		for table, err := range s.Source.Tables(ctx) {
			if err == nil {
				table, err = s.join(ctx, table)
			}
			if !yield(table, err) || err != nil {
				return
			}
		}
	}
}

func (s episodeSource) join(ctx context.Context, table *claims.Table) (*claims.Table, error) {
	episodes, err := cohort.JoinEpisodes(ctx, table, s.options.Threads)
	if err != nil {
		return nil, err
	}
	marks, err := s.definition.Mark(ctx, episodes, s.options)
	if err != nil {
		return nil, err
	}
	joined := features.EpisodeTable(table, episodes, marks)
	for patient := range joined.Patients.Len() {
		if first, end := joined.EncountersOf(patient); first == end {
			if s.summary.Skipped == nil {
				s.summary.Skipped = []Skipped{{Reason: "has no episode of care"}}
			}
			s.summary.Skipped[0].Patients++
		}
	}
	return joined, nil
}
