package projection_test

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/optimize"

	"github.com/claimml/claimml/learn"
	"github.com/claimml/claimml/projection"
)

// seeded returns the flags of bench/seeded.py's task, which draws three more numbers for each row.
func seeded(seed uint64, n, flags int) rows {
	made := make(rows, n)
	for i := range made {
		for column := range flags {
			if draw := learn.Mix(seed<<32 + uint64(i*(flags+3)+column+1)); float64(draw>>11)/(1<<53) < 1.2/float64(column+3) {
				made[i] = append(made[i], uint32(column))
			}
		}
	}
	return made
}

// A pair is two distinct rows, i after j, with their squared distance.
type pair struct {
	i, j   int
	square float64
}

// pairsOf compares every two rows flag by flag, and leaves out a row that repeats an earlier one.
func pairsOf(r rows) (pairs []pair, firsts []int) {
	for i, flags := range r {
		if slices.ContainsFunc(r[:i], func(earlier []uint32) bool { return slices.Equal(earlier, flags) }) {
			continue
		}
		for _, j := range firsts {
			square := len(flags) + len(r[j])
			for _, column := range flags {
				if slices.Contains(r[j], column) {
					square -= 2
				}
			}
			pairs = append(pairs, pair{i, j, float64(square)})
		}
		firsts = append(firsts, i)
	}
	return pairs, firsts
}

func (p pair) on(x, y []float64) float64 { return math.Hypot(x[p.i]-x[p.j], y[p.i]-y[p.j]) }

// plainStress returns Σw(D-d)² / ΣwD², where w is 1/D to the given power.
func plainStress(pairs []pair, x, y []float64, power float64) float64 {
	var sum, whole float64
	for _, p := range pairs {
		wanted := math.Sqrt(p.square)
		weight := math.Pow(wanted, -power)
		sum, whole = sum+weight*math.Pow(wanted-p.on(x, y), 2), whole+weight*p.square
	}
	return sum / whole
}

// plainDivergence follows van der Maaten and Hinton (2008), equations 1, 4 and 2, at perplexity 30.
func plainDivergence(r rows, m *projection.Map) float64 {
	pairs, firsts := pairsOf(r)
	squares := make([][]float64, len(r))
	for _, p := range pairs {
		squares[p.i], squares[p.j] = append(squares[p.i], p.square), append(squares[p.j], p.square)
	}
	precisions, totals := make([]float64, len(r)), make([]float64, len(r))
	for _, i := range firsts {
		for step := 8.0; step > 1e-6; step /= 2 {
			precision, total, moment := precisions[i]+step, 0.0, 0.0
			for _, square := range squares[i] {
				weight := math.Exp(-precision * square)
				total, moment = total+weight, moment+weight*square
			}
			if math.Log(total)+precision*moment/total > math.Log(30) {
				precisions[i], totals[i] = precision, total
			}
		}
	}
	var sum, similarities float64
	for _, p := range pairs {
		joint := (math.Exp(-precisions[p.i]*p.square)/totals[p.i] + math.Exp(-precisions[p.j]*p.square)/totals[p.j]) / float64(len(firsts))
		similarity := 1 / (1 + math.Pow(p.on(m.X, m.Y), 2))
		sum, similarities = sum+joint*math.Log(joint/similarity), similarities+similarity
	}
	return sum + math.Log(similarities)
}

// The figures were recorded by bench/record_selection.py: scikit-learn's MDS from a classical start
// and from two random ones, and its t-SNE by Barnes-Hut and in full.
func TestMapsAreAsGoodAsScikitLearns(t *testing.T) {
	var peers struct {
		Maps []struct {
			Seed                  uint64
			Rows, Flags, Distinct int
			Explained             [2]float64
			Scores                [][2]float64
			Stress, Divergence    []float64
		}
	}
	text, err := os.ReadFile("testdata/peers.json")
	if err != nil || json.Unmarshal(text, &peers) != nil || len(peers.Maps) == 0 {
		t.Fatalf("no recorded maps: %v", err)
	}
	for _, peer := range peers.Maps {
		r := seeded(peer.Seed, peer.Rows, peer.Flags)
		pca := project(t, r, projection.PCA)
		near(t, "distinct rows", float64(pca.Distinct), float64(peer.Distinct), 0)
		for axis, scores := range [][]float64{pca.X, pca.Y} {
			near(t, "explained variance", pca.Explained[axis], peer.Explained[axis], 1e-9)
			for i, want := range peer.Scores {
				near(t, "a principal score", scores[i], want[axis], 1e-4)
			}
		}

		pairs, _ := pairsOf(r)
		mds, tsne := project(t, r, projection.MDS), project(t, r, projection.TSNE)
		near(t, "the reported stress", mds.Loss, math.Sqrt(plainStress(pairs, mds.X, mds.Y, 0)), 1e-6)
		near(t, "the reported divergence", tsne.Loss, plainDivergence(r, tsne), 1e-4)
		t.Logf("%d flags: stress %.5f against %.5f, divergence %.4f against %.4f", peer.Flags, mds.Loss, peer.Stress, tsne.Loss, peer.Divergence)
		if mds.Loss > slices.Min(peer.Stress) || tsne.Loss > slices.Min(peer.Divergence) {
			t.Errorf("%d flags: a loss is above scikit-learn's least", peer.Flags)
		}
	}
}

// The reference hands Sammon's stress and its gradient to gonum's L-BFGS, from the principal components.
func TestSammonIsAsGoodAsAPlainMinimiser(t *testing.T) {
	r := seeded(4, 120, 40)
	pairs, _ := pairsOf(r)
	n, whole := len(r), 0.0
	for _, p := range pairs {
		whole += math.Sqrt(p.square)
	}
	problem := optimize.Problem{
		Func: func(at []float64) float64 { return plainStress(pairs, at[:n], at[n:], 1) },
		Grad: func(gradient, at []float64) {
			clear(gradient)
			for _, p := range pairs {
				force := 2 * (1/math.Sqrt(p.square) - 1/p.on(at[:n], at[n:])) / whole
				for _, axis := range []int{0, n} {
					gradient[axis+p.i] += force * (at[axis+p.i] - at[axis+p.j])
					gradient[axis+p.j] -= force * (at[axis+p.i] - at[axis+p.j])
				}
			}
		},
	}
	minimum := func(from *projection.Map) float64 {
		result, err := optimize.Minimize(problem, slices.Concat(from.X, from.Y), &optimize.Settings{GradientThreshold: 1e-7}, &optimize.LBFGS{})
		if err != nil {
			t.Fatal(err)
		}
		return result.F
	}
	sammon, mds := project(t, r, projection.Sammon), project(t, r, projection.MDS)
	near(t, "the reported stress", sammon.Loss, plainStress(pairs, sammon.X, sammon.Y, 1), 1e-6)
	near(t, "the stress after further descent", minimum(sammon), sammon.Loss, sammon.Loss/1000)
	// The two may end in different local minima.
	if reference := minimum(project(t, r, projection.PCA)); sammon.Loss > 1.01*reference {
		t.Errorf("the stress is %v, and the reference's %v", sammon.Loss, reference)
	}
	if other := plainStress(pairs, mds.X, mds.Y, 1); sammon.Loss >= other {
		t.Errorf("the stress is %v, but MDS's map has %v", sammon.Loss, other)
	}
}
