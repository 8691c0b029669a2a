package review

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/claimml/claimml/claims"
)

// population returns a frame with calibrated scores and a rule that flags a noisy top, and its truth.
func population(n int, seed uint64) (*Frame, []Label) {
	random := rand.New(rand.NewPCG(seed, 7))
	f := &Frame{Outcome: "fever", PersonYears: 2000, Model: Classifier{Name: "model"}, Rules: []Classifier{{Name: "code"}}}
	var truth []Label
	for i := range n {
		day, score := claims.Date(2019, 1, 1)+claims.Day(i%300), 1/(1+math.Exp(3-2*random.NormFloat64()))
		f.Episodes = append(f.Episodes, Episode{
			Patient: fmt.Sprintf("%05d", i/2), Claims: []string{fmt.Sprint("c", i), fmt.Sprint("d", i)}, Providers: []string{"h1"},
			Start: day, End: day, Setting: claims.Emergency,
		})
		f.Model.Scores, f.Model.Flags = append(f.Model.Scores, score), append(f.Model.Flags, score >= 0.5)
		f.Rules[0].Flags = append(f.Rules[0].Flags, random.Float64() < score*score)
		truth = append(truth, NonCase+Label(indicator(random.Float64() < score)))
	}
	return f, truth
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// reviewed draws waves of the given sizes, and answers each truly before the next.
func reviewed(f *Frame, truth []Label, seed uint64, sizes ...int) (waves []Wave, labels []Label) {
	labels = make([]Label, len(truth))
	for _, n := range sizes {
		wave := must(Draw(f, waves, labels, n, seed))
		waves = append(waves, wave)
		for _, episode := range wave.Episodes(f) {
			labels[episode] = truth[episode]
		}
	}
	return waves, labels
}

func writeFile(t *testing.T, path string, fill func(io.Writer) error) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	file := must(os.Create(path))
	defer file.Close()
	if err := fill(file); err != nil {
		t.Fatal(err)
	}
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.5f, want %.5f ± %g", what, got, want, tolerance)
	}
}
