package projection

import (
	"context"
	"math"
)

// faint is the weight, against that of a row's nearest neighbour, below which a neighbour has none.
const faint = 1e-12

// A neighbourhood holds the chance that a row picks a given other as its neighbour. That depends
// on their squared distance alone, which is a small whole number.
type neighbourhood struct {
	nearest int32
	chances []float32 // from the squared distance nearest on
}

func (n neighbourhood) chance(square int32) float32 {
	if k := uint(square - n.nearest); k < uint(len(n.chances)) {
		return n.chances[k]
	}
	return 0
}

// newNeighbourhood returns the Gaussian of the given perplexity over the other rows, of which
// counts[s] lie at the squared distance s. If more than that many tie for nearest, they share it all.
func newNeighbourhood(counts []int32, perplexity float64) neighbourhood {
	nearest := 1
	for counts[nearest] == 0 {
		nearest++
	}
	counts = counts[nearest:]
	// Each unit of squared distance multiplies the weight by decay, and the entropy rises with it.
	var decay, total float64
	for low, high := 0.0, 1.0; high-low > 1e-10; {
		decay, total = (low+high)/2, 0
		moment := 0.0
		for k, weight := 0, 1.0; k < len(counts) && weight > faint; k, weight = k+1, weight*decay {
			total += weight * float64(counts[k])
			moment += weight * float64(counts[k]) * float64(k)
		}
		if entropy := math.Log(total) - math.Log(decay)*moment/total; entropy > math.Log(perplexity) {
			high = decay
		} else {
			low = decay
		}
	}
	n := neighbourhood{nearest: int32(nearest)}
	for weight := 1.0; len(n.chances) < len(counts) && weight > faint; weight *= decay {
		n.chances = append(n.chances, float32(weight/total))
	}
	return n
}

// affinities returns, for each pair, the sum of the chances that either row picks the other. That is
// t-SNE's joint probability times twice the number of rows.
func affinities(ctx context.Context, rows *distinctRows, perplexity float64, threads int) (triangle, error) {
	around, farthest := make([]neighbourhood, len(rows.flags)), rows.farthest()
	err := rows.eachDistances(ctx, threads, false, func(i int, squares []int32) {
		counts := make([]int32, farthest+1)
		for _, square := range squares {
			counts[square]++
		}
		around[i] = newNeighbourhood(counts, perplexity)
	})
	if err != nil {
		return nil, err
	}
	t := newTriangle(len(around))
	return t, rows.eachDistances(ctx, threads, true, func(i int, squares []int32) {
		own, row := around[i], t[i]
		for j, square := range squares {
			row[j] = own.chance(square) + around[j].chance(square)
		}
	})
}
