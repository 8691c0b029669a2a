package cases

import (
	"cmp"
	"context"
	"slices"

	"github.com/claimml/claimml/features"
	"github.com/claimml/claimml/projection"
)

// mapSizes keep the maps quick: their time grows with the square of the episodes.
var mapSizes = groupSizes{probable: 200, possible: 200, mimic: 200, background: 400}

// An atlas is the maps of a sample of the four groups, by their filtered codes.
type atlas struct {
	// rows are the episodes, of which no two have one patient.
	rows []int32
	maps []*projection.Map
}

func (r *run) drawMaps(ctx context.Context) error {
	r.atlas.rows = r.mapSample()
	x, err := r.recipe(r.atlas.rows, r.filter.mask, fewestEpisodes).Without(features.Sex).Matrix(ctx, r.units.Pick(r.atlas.rows), r.Threads)
	if err != nil {
		return err
	}
	defer r.Progress("mapping", 1)
	for i, method := range projection.Methods() {
		r.Progress("mapping", float64(i)/float64(len(projection.Methods())))
		m, err := projection.Project(ctx, x, method, projection.Options{Seed: r.Seed, Threads: r.Threads})
		if err != nil {
			return err
		}
		r.atlas.maps = append(r.atlas.maps, m)
	}
	return nil
}

// mapSample draws from each group, taking episodes with charts first, and no test patient.
func (r *run) mapSample() (rows []int32) {
	sizes := mapSizes
	if r.Paper {
		sizes = paperSizes
	}
	taken := map[uint64]bool{}
	for g := range doubtful {
		member := func(i int) bool { return r.groupOf(i) == g && !r.episodes[i].tested }
		charted := r.draw(r.chartsOf(member), sizes[g], taken)
		rows = slices.Concat(rows, charted, r.draw(r.where(member), sizes[g]-len(charted), taken))
	}
	return rows
}

// A point is a place on a map.
type point [2]float64

// binned replaces points by the centres of bins that each hold at least so many neighbours. It halves
// them along their wider side for as long as both halves are large enough, and reorders them.
func binned(points []point, least int) []point {
	if len(points) < least {
		return nil
	}
	var centre, spread point
	for axis := range centre {
		for _, p := range points {
			centre[axis] += p[axis] / float64(len(points))
		}
		for _, p := range points {
			spread[axis] += (p[axis] - centre[axis]) * (p[axis] - centre[axis])
		}
	}
	bins := len(points) / least
	if bins == 1 {
		return []point{centre}
	}
	axis := 0
	if spread[1] > spread[0] {
		axis = 1
	}
	slices.SortStableFunc(points, func(a, b point) int { return cmp.Compare(a[axis], b[axis]) })
	half := len(points) * (bins / 2) / bins
	return append(binned(points[:half], least), binned(points[half:], least)...)
}
