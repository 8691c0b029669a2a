// Command coverage simulates chart reviews of a case-finding study whose every label is known, and
// prints as JSON how often the 95% intervals held the truth, and what stratifying saved.
//
//	coverage [flags] RESULTS CHARTS
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"log"
	"math"
	"os"
	"slices"

	"github.com/claimml/claimml/internal/parallel"
	"github.com/claimml/claimml/review"
)

var (
	reviews = flag.Int("reviews", 1000, "how many reviews to simulate")
	waves   = flag.Int("waves", 2, "waves in each review")
	size    = flag.Int("charts", 100, "charts in each wave")
	ppv     = flag.Float64("ppv", 0.65, "judge the model at the lowest threshold with this true PPV")
	label   = flag.String("label", "", "the column of labels")
	seed    = flag.Uint64("seed", 1000, "the seed of the first review")
)

// A result is how one figure fared over the reviews.
type result struct {
	Classifier string  `json:"classifier"`
	Figure     string  `json:"figure"`
	Truth      float64 `json:"truth"`
	Coverage   float64 `json:"coverage"`
	Bias       float64 `json:"bias"`
	Error      float64 `json:"rmse"`
	Width      float64 `json:"width"`
	// RandomCharts is the size of a simple random sample of the frame with the same mean squared
	// error. It is 0 for the AUC, and for a share of 0 or 1.
	RandomCharts float64 `json:"random_charts"`
}

// A measure is a figure, and the number of episodes that it is a share of.
type measure struct {
	classifier, name string
	review.Figure
	whole int
}

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	frame, err := review.Folder(flag.Arg(0)).Frame(ctx)
	if err != nil {
		return err
	}
	charts, err := review.ReadCharts(ctx, []string{flag.Arg(1)}, review.ChartOptions{Column: *label})
	if err != nil {
		return err
	}
	matching, err := frame.Match(charts)
	if err != nil {
		return err
	}
	all := len(frame.Episodes)
	frame, truth := inside(frame, matching.Labels)
	judged := append([]review.Classifier{atPPV(frame.Model, truth)}, frame.Rules...)
	judged = slices.CompactFunc(judged, func(a, b review.Classifier) bool { return slices.Equal(a.Flags, b.Flags) })
	truths, err := measures(frame, nil, truth, judged)
	if err != nil {
		return err
	} else if slices.Contains(truth, review.Unreviewed) {
		return errors.New("every episode of the frame needs a label")
	}
	found := make([][]measure, *reviews)
	err = parallel.For(ctx, 0, *reviews, func(_, i int) (err error) {
		found[i], err = simulate(frame, truth, judged, *seed+uint64(i))
		return err
	})
	if err != nil {
		return err
	}
	results := make([]result, len(truths))
	for i := range truths {
		results[i] = summarise(truths[i], found, i, len(truth))
	}
	return json.NewEncoder(os.Stdout).Encode(map[string]any{"episodes": all, "frame": len(truth), "results": results})
}

// inside returns the stated frame alone, which gives the same draws sooner.
func inside(f *review.Frame, labels []review.Label) (*review.Frame, []review.Label) {
	kept := &review.Frame{Episodes: keep(f, f.Episodes)}
	kept.Model = review.Classifier{Name: "model", Flags: keep(f, f.Model.Flags), Scores: keep(f, f.Model.Scores)}
	for _, rule := range f.Rules {
		kept.Rules = append(kept.Rules, review.Classifier{Name: rule.Name, Flags: keep(f, rule.Flags)})
	}
	return kept, keep(f, labels)
}

func keep[T any](f *review.Frame, values []T) (kept []T) {
	for i, value := range values {
		if !f.Episodes[i].Outside {
			kept = append(kept, value)
		}
	}
	return kept
}

// atPPV returns the model with another threshold. The draws do not know it, so it cuts across strata.
func atPPV(model review.Classifier, truth []review.Label) review.Classifier {
	order := make([]int, len(truth))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(model.Scores[b], model.Scores[a]) })
	threshold, cases := math.Inf(1), 0.0
	for rank, episode := range order[:len(order)-1] {
		if truth[episode] == review.Case {
			cases++
		}
		if score := model.Scores[episode]; score > model.Scores[order[rank+1]] && cases >= *ppv*float64(rank+1) {
			threshold = score
		}
	}
	model.Flags = make([]bool, len(truth))
	for i, score := range model.Scores {
		model.Flags[i] = score >= threshold
	}
	return model
}

// simulate draws each wave with the labels of those before it.
func simulate(f *review.Frame, truth []review.Label, judged []review.Classifier, seed uint64) ([]measure, error) {
	labels := make([]review.Label, len(truth))
	var drawn []review.Wave
	for range *waves {
		wave, err := review.Draw(f, drawn, labels, *size, seed)
		if err != nil {
			return nil, err
		}
		drawn = append(drawn, wave)
		for _, episode := range wave.Episodes(f) {
			labels[episode] = truth[episode]
		}
	}
	return measures(f, drawn, labels, judged)
}

func measures(f *review.Frame, drawn []review.Wave, labels []review.Label, judged []review.Classifier) ([]measure, error) {
	sample, err := review.NewSample(f, drawn, labels)
	if err != nil {
		return nil, err
	}
	all := []measure{{"frame", "prevalence", sample.Prevalence(), sample.Episodes}}
	for _, c := range judged {
		a, err := sample.Judge(c)
		if err != nil {
			return nil, err
		}
		all = append(all,
			measure{c.Name, "ppv", a.PPV, a.Flagged},
			measure{c.Name, "sensitivity", a.Sensitivity, a.TruePositives + a.FalseNegatives},
			measure{c.Name, "specificity", a.Specificity, a.TrueNegatives + a.FalsePositives},
			measure{c.Name, "npv", a.NPV, sample.Episodes - a.Flagged},
			measure{c.Name, "auc", a.AUC, 0},
		)
	}
	return all, nil
}

// summarise counts a review that gave no figure as a miss. A share p of D episodes in N has the
// variance p(1-p)(N/D)(1/n - 1/N) in a simple random sample of n.
func summarise(truth measure, found [][]measure, at, frame int) result {
	const rounding = 1e-9
	r := result{Classifier: truth.classifier, Figure: truth.name, Truth: truth.Value}
	var given, squares float64
	for _, measures := range found {
		if m := measures[at]; !math.IsNaN(m.Value) {
			if m.Low-rounding <= r.Truth && r.Truth <= m.High+rounding {
				r.Coverage++
			}
			off := m.Value - r.Truth
			given, r.Bias, squares, r.Width = given+1, r.Bias+off, squares+off*off, r.Width+m.High-m.Low
		}
	}
	r.Coverage, r.Bias, r.Error, r.Width = r.Coverage/float64(len(found)), r.Bias/given, math.Sqrt(squares/given), r.Width/given
	if variance := r.Truth * (1 - r.Truth); truth.whole > 0 && variance > 0 {
		r.RandomCharts = float64(frame) / (1 + squares/given*float64(truth.whole)/variance)
	}
	return r
}
