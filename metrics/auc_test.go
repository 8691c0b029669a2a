package metrics

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"
)

// The expected value is the definition, counted over all pairs.
func TestAUCCountsPairs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		pool := rapid.SliceOfN(rapid.OneOf(rapid.Float64(), rapid.Float64Range(1, 1+1e-9),
			rapid.SampledFrom([]float64{0, math.Copysign(0, -1), math.Inf(1), math.Inf(-1)})), 1, 50).Draw(t, "pool")
		scores, labels := make([]float64, 2+random.IntN(900)), []bool{true, false}
		for i := range scores {
			scores[i] = pool[random.IntN(len(pool))]
			labels = append(labels, random.IntN(3) == 0)
		}
		labels = labels[:len(scores)]
		var wins, pairs float64
		for i, high := range scores {
			for j, low := range scores {
				if !labels[i] || labels[j] {
					continue
				}
				pairs++
				if high > low {
					wins++
				} else if high == low {
					wins += 0.5
				}
			}
		}
		if got, err := AUC(scores, labels); err != nil || got != wins/pairs {
			t.Fatalf("AUC = %v, %v; want %v", got, err, wins/pairs)
		}
	})
}

func TestAUCRefusesBadInput(t *testing.T) {
	if _, err := AUC([]float64{1, 2}, []bool{true, true}); !errors.Is(err, ErrOneClass) {
		t.Errorf("one class: got %v", err)
	}
	if _, err := AUC([]float64{1, math.NaN()}, []bool{true, false}); err == nil {
		t.Error("a NaN score was accepted")
	}
	if _, err := AUC([]float64{1}, []bool{true, false}); err == nil {
		t.Error("unequal lengths were accepted")
	}
}
