package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

// pairCases runs the check, under each variant, on a point and 0 to 3 vectors of others. A fifth of
// the values mark no pair, and the first of the others lies on the point itself.
func pairCases(t *testing.T, check func(t *testing.T, p *Point, points []Points, values []float32)) {
	t.Helper()
	eachVariant(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(3, 4))
		for n := range 4 {
			p, points, values := &Point{X: 0.5, Y: -1, Sum: 9}, make([]Points, n), make([]float32, n*PointLanes)
			for i := range values {
				at := &points[i/PointLanes]
				at.X[i%PointLanes], at.Y[i%PointLanes] = p.X+float32(min(i, 1))*float32(random.NormFloat64()), p.Y+float32(i)/20
				if values[i] = 1 + random.Float32(); i%5 == 3 {
					values[i] = -1
				}
			}
			check(t, p, points, values)
		}
	})
}

// checkForces compares the forces on a point and on the others with size(value, squared distance)
// times the pairs' offsets, in float64.
func checkForces(t *testing.T, p *Point, onX, onY float32, forces, points []Points, values []float32, tolerance float64, size func(value, square float64) float64) {
	t.Helper()
	var wantX, wantY float64
	for i, value := range values {
		v, lane := i/PointLanes, i%PointLanes
		dx, dy, force := float64(p.X-points[v].X[lane]), float64(p.Y-points[v].Y[lane]), 0.0
		if square := dx*dx + dy*dy; value >= 0 && square > 0 {
			force = size(float64(value), square)
		}
		denseNear(t, float64(forces[v].X[lane]), -force*dx, tolerance)
		denseNear(t, float64(forces[v].Y[lane]), -force*dy, tolerance)
		wantX, wantY = wantX+force*dx, wantY+force*dy
	}
	denseNear(t, float64(onX), wantX, 10*tolerance)
	denseNear(t, float64(onY), wantY, 10*tolerance)
}

func sumPairs(p *Point, points []Points, values []float32, term func(value, square float64) float64) (sum float64) {
	for i, value := range values {
		if at := &points[i/PointLanes]; value >= 0 {
			dx, dy := float64(p.X-at.X[i%PointLanes]), float64(p.Y-at.Y[i%PointLanes])
			sum += term(float64(value), dx*dx+dy*dy)
		}
	}
	return sum
}

func TestSprings(t *testing.T) {
	pairCases(t, func(t *testing.T, p *Point, points []Points, targets []float32) {
		for power, relative := range []bool{false, true} {
			pulls := make([]Points, len(points))
			p.Blur = 1e-20
			Springs(p, pulls, points, targets, relative)
			checkForces(t, p, p.PullX, p.PullY, pulls, points, targets, 2e-6, func(target, square float64) float64 {
				return (1 - target/math.Sqrt(square)) / math.Pow(target, float64(power))
			})
			denseNear(t, float64(p.Sum), sumPairs(p, points, targets, func(target, square float64) float64 {
				return math.Pow(math.Sqrt(square)-target, 2) / math.Pow(target, float64(power))
			}), 2e-5)
		}
	})
}

func TestNeighbours(t *testing.T) {
	pairCases(t, func(t *testing.T, p *Point, points []Points, affinities []float32) {
		pulls, pushes := make([]Points, len(points)), make([]Points, len(points))
		p.Blur = 1
		Neighbours(p, pulls, pushes, points, affinities)
		const estimate = 4e-4 // the error of the processor's reciprocal
		checkForces(t, p, p.PullX, p.PullY, pulls, points, affinities, estimate, func(a, square float64) float64 { return a / (1 + square) })
		checkForces(t, p, p.PushX, p.PushY, pushes, points, affinities, estimate, func(_, square float64) float64 { return math.Pow(1+square, -2) })
		want := sumPairs(p, points, affinities, func(_, square float64) float64 { return 1 / (1 + square) })
		denseNear(t, float64(p.Sum), want, estimate*want)
	})
}
