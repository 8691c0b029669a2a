package cases

import (
	"bytes"
	"context"
	"sync"
	"testing"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/cohort"
	"github.com/claimml/claimml/review"
	"github.com/claimml/claimml/simulate"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A world is simulated claims, with a chart for each of their episodes in order.
type world struct {
	data  claims.Source
	truth []review.Chart
}

func simulated(patients int, seed uint64) world {
	population := simulate.PopulationOptions{Options: simulate.Options{Patients: patients, Seed: seed}}
	data := must(simulate.NewAnaphylaxis(simulate.AnaphylaxisOptions{PopulationOptions: population, Rate: 0.05}))
	var w world
	var tables []*claims.Table
	for table, err := range data.Tables(context.Background()) {
		tables = append(tables, must(table, err))
	}
	for e, err := range data.Episodes(context.Background()) {
		chart := review.Chart{Patient: must(e, err).Patient, Encounter: e.Encounter, Date: claims.NoDay, Label: review.NonCase}
		if e.Kind.IsCase() {
			chart.Label = review.Case
		}
		w.truth = append(w.truth, chart)
	}
	w.data = claims.InMemory(data.Origin(), tables...)
	return w
}

var training = sync.OnceValue(func() world { return simulated(600, 1) })

// quick returns the options of a small model of anaphylaxis, and nothing else.
func quick() Options {
	return Options{
		Definition: must(cohort.ParseCases(cohort.Anaphylaxis)), Skip: []Part{Maps, Selection, Grid},
		Method: "boost", Settings: map[string]string{"trees": "20", "rate": "0.3", "depth": "3"}, Seed: 1,
	}
}

// everyNth returns the charts of every n-th episode.
func (w world) everyNth(n int) (charts []review.Chart) {
	for i := 0; i < len(w.truth); i += n {
		charts = append(charts, w.truth[i])
	}
	return charts
}

func flipped(chart review.Chart) review.Chart {
	chart.Label = review.Case + review.NonCase - chart.Label
	return chart
}

func modelBytes(t *testing.T, result *Result) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := result.Model.Write(&file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// f1 returns the harmonic mean of PPV and sensitivity, by the known truth.
func (w world) f1(flags []bool) float64 {
	found, both := 0.0, 0.0
	for i, chart := range w.truth {
		isCase := chart.Label == review.Case
		found, both = found+indicator(isCase && flags[i]), both+indicator(isCase)+indicator(flags[i])
	}
	return 2 * found / both
}
