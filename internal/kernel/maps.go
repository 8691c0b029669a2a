package kernel

import "math"

//go:generate go run -C gen main.go vector.go maps.go -out ../maps_asm_amd64.s -stubs ../maps_asm_amd64.go -pkg kernel

// PointLanes is the number of points in a [Points].
const PointLanes = 16

// Points holds some points of the plane, or a force on each.
type Points struct {
	X, Y [PointLanes]float32
}

// A Point is one point of the plane, with the totals of its pairs. The kernels know its layout.
type Point struct {
	X, Y float32
	// Blur, which is positive, is added to each squared distance.
	Blur float32
	// PullX and PullY total the gradient, or for [Neighbours] its attracting part.
	PullX, PullY float32
	// Sum totals the stress, or for [Neighbours] the similarity.
	Sum float32
	// PushX and PushY total the repelling part of the gradient of [Neighbours].
	PushX, PushY float32
}

// Springs pairs p with each of the points, which should lie at the distance targets[i] from it; a
// negative target means no pair. At a distance d, a pair's stress is (d-target)², over the target
// if relative. It sets p's totals of stress and of half its gradient, and adds the opposite of each
// pair's part to pulls.
func Springs(p *Point, pulls, points []Points, targets []float32, relative bool) {
	n := len(targets) / PointLanes
	springs(p, pulls[:n], points[:n], targets, relative)
}

func springsPortable(p *Point, pulls, points []Points, targets []float32, relative bool) {
	var pullX, pullY, sum float32
	for b := range points {
		at, pull := &points[b], &pulls[b]
		for i, target := range (*[PointLanes]float32)(targets[b*PointLanes:]) {
			if target < 0 {
				continue
			}
			dx, dy := p.X-at.X[i], p.Y-at.Y[i]
			d := float32(math.Sqrt(float64(dx*dx + dy*dy + p.Blur)))
			strain := d - target
			if relative {
				strain /= target
			}
			force := strain / d
			pullX, pullY, sum = pullX+force*dx, pullY+force*dy, sum+strain*(d-target)
			pull.X[i] -= force * dx
			pull.Y[i] -= force * dy
		}
	}
	p.PullX, p.PullY, p.Sum = pullX, pullY, sum
}

// Neighbours pairs p with each of the points, to which it has affinities[i]; a negative affinity
// means no pair. At an offset v, a pair's similarity is q = 1/(|v|²+Blur), good to 1 part in 2,500.
// It sets p's totals of q, of the pull affinity·q·v and of the push q²·v, and adds the opposite of
// each pair's parts to pulls and pushes.
func Neighbours(p *Point, pulls, pushes, points []Points, affinities []float32) {
	n := len(affinities) / PointLanes
	neighbours(p, pulls[:n], pushes[:n], points[:n], affinities)
}

func neighboursPortable(p *Point, pulls, pushes, points []Points, affinities []float32) {
	var pullX, pullY, pushX, pushY, sum float32
	for b := range points {
		at, pull, push := &points[b], &pulls[b], &pushes[b]
		for i, affinity := range (*[PointLanes]float32)(affinities[b*PointLanes:]) {
			if affinity < 0 {
				continue
			}
			dx, dy := p.X-at.X[i], p.Y-at.Y[i]
			q := 1 / (dx*dx + dy*dy + p.Blur)
			dx, dy = q*dx, q*dy
			pullX, pullY, pushX, pushY, sum = pullX+affinity*dx, pullY+affinity*dy, pushX+q*dx, pushY+q*dy, sum+q
			pull.X[i] -= affinity * dx
			pull.Y[i] -= affinity * dy
			push.X[i] -= q * dx
			push.Y[i] -= q * dy
		}
	}
	p.PullX, p.PullY, p.PushX, p.PushY, p.Sum = pullX, pullY, pushX, pushY, sum
}
