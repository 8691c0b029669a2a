package projection

import (
	"math"

	"github.com/claimml/claimml/internal/kernel"
	"github.com/claimml/claimml/internal/parallel"
)

const (
	lanes = kernel.PointLanes
	// A band has at least bandRows rows on average, and there are at most maxBands.
	bandRows, maxBands = 300, 16
)

// A triangle holds a value for each pair of rows: row i has one for each row before it, and then
// negative ones up to a whole number of lanes.
type triangle [][]float32

func newTriangle(n int) triangle {
	padded := func(i int) int { return (i + lanes - 1) / lanes * lanes }
	total := 0
	for i := range n {
		total += padded(i)
	}
	t, values := make(triangle, n), make([]float32, total)
	for i := range t {
		t[i], values = values[:padded(i)], values[padded(i):]
		for j := i; j < len(t[i]); j++ {
			t[i][j] = -1
		}
	}
	return t
}

// A field sums the forces between all pairs of points. Each pair is visited once, in bands of rows
// that have sums of their own, which are added in order: so threads change no bit.
type field struct {
	points []kernel.Points
	bands  []band
	team   *parallel.Team
	// pull and push hold the totals of the last sweep.
	pull, push layout
}

type band struct {
	lo, hi        int
	pulls, pushes []kernel.Points
	sum           float64
}

// newField returns the field of n points. Stop its team when done.
func newField(n, threads int) *field {
	vectors := func(points int) []kernel.Points { return make([]kernel.Points, (points+lanes-1)/lanes) }
	bands := 1
	for bands < maxBands && 2*bands*bandRows <= n {
		bands *= 2
	}
	f := &field{points: vectors(n), team: parallel.NewTeam(min(parallel.Threads(threads), bands)), pull: newLayout(n), push: newLayout(n)}
	edge := func(b int) int { return int(float64(n) * math.Sqrt(float64(b)/float64(bands))) } // equal numbers of pairs
	for b := range bands {
		hi := edge(b + 1)
		f.bands = append(f.bands, band{lo: edge(b), hi: hi, pulls: vectors(hi), pushes: vectors(hi)})
	}
	return f
}

// sweep calls pair for each point, to pair it with those before it at squared distances
// that are greater by blur. It sets the field's totals, and returns that of the points' sums.
func (f *field) sweep(at layout, blur float64, pair func(p *kernel.Point, i int, b *band)) float64 {
	for i := range at[0] {
		f.points[i/lanes].X[i%lanes], f.points[i/lanes].Y[i%lanes] = float32(at[0][i]), float32(at[1][i])
	}
	f.team.Run(func(part int) {
		for b := part; b < len(f.bands); b += f.team.Size() {
			f.bands[b].sweep(f.points, float32(blur), pair)
		}
	})
	last := &f.bands[len(f.bands)-1]
	for _, b := range f.bands[:len(f.bands)-1] {
		addForces(last.pulls, b.pulls)
		addForces(last.pushes, b.pushes)
		last.sum += b.sum
	}
	f.pull.set(last.pulls)
	f.push.set(last.pushes)
	return last.sum
}

func (b *band) sweep(points []kernel.Points, blur float32, pair func(p *kernel.Point, i int, b *band)) {
	clear(b.pulls)
	clear(b.pushes)
	p, sum := &kernel.Point{Blur: blur}, 0.0
	for i := b.lo; i < b.hi; i++ {
		v, lane := i/lanes, i%lanes
		p.X, p.Y = points[v].X[lane], points[v].Y[lane]
		pair(p, i, b)
		// No earlier row has a pair with this one, so its sums start here.
		b.pulls[v].X[lane], b.pulls[v].Y[lane] = p.PullX, p.PullY
		b.pushes[v].X[lane], b.pushes[v].Y[lane] = p.PushX, p.PushY
		sum += float64(p.Sum)
	}
	b.sum = sum
}

func addForces(to, from []kernel.Points) {
	for v := range from {
		kernel.AddScaled32(to[v].X[:], 1, from[v].X[:])
		kernel.AddScaled32(to[v].Y[:], 1, from[v].Y[:])
	}
}
