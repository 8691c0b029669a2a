package projection

import (
	"slices"

	"github.com/claimml/claimml/internal/kernel"
)

// abreast is the number of rows that a product walks at once, so that their sums overlap in time.
const abreast = 4

// A covariance is that of the flags of all rows. It is never formed, so it costs what the rows list.
type covariance struct {
	// means has one more entry than there are columns, for a blank that pads the bundles. It is 0
	// there, and so is every vector.
	means   []float64
	total   float64 // the sum of the variances
	bundles []bundle
}

// A bundle is some rows of about one length, side by side.
type bundle struct {
	flags  [][abreast]uint32
	shares [abreast]float64 // of all rows, those that each stands for
}

func newCovariance(rows *distinctRows) covariance {
	c, cells := covariance{means: make([]float64, rows.columns+1)}, 0
	byLength := make([][]int32, rows.farthest()/2+1)
	for i, flags := range rows.flags {
		byLength[len(flags)], cells = append(byLength[len(flags)], int32(i)), cells+len(flags)
		for _, column := range flags {
			c.means[column] += rows.copies[i]
		}
	}
	for column := range c.means {
		c.means[column] /= float64(len(rows.of))
		c.total += c.means[column] * (1 - c.means[column])
	}

	// The longest row of each bundle comes first, and is no longer than any in the bundle before.
	blank := uint32(rows.columns)
	room, lane := slices.Repeat([][abreast]uint32{{blank, blank, blank, blank}}, cells/abreast+len(byLength)), 0
	c.bundles = make([]bundle, 0, len(rows.flags)/abreast+1)
	for length, members := range slices.Backward(byLength) {
		for _, i := range members {
			if lane == 0 {
				c.bundles, room = append(c.bundles, bundle{flags: room[:length]}), room[length:]
			}
			b := &c.bundles[len(c.bundles)-1]
			for k, column := range rows.flags[i] {
				b.flags[k][lane] = column
			}
			b.shares[lane], lane = rows.copies[i]/float64(len(rows.of)), (lane+1)%abreast
		}
	}
	return c
}

// times returns the covariance times v. The rows' scores sum to 0, so they need no second centring.
func (c covariance) times(v []float64) []float64 {
	product, centre := make([]float64, len(v)), kernel.Dot(c.means, v)
	for i := range c.bundles {
		b := &c.bundles[i]
		s0, s1, s2, s3 := -centre, -centre, -centre, -centre
		for k := range b.flags {
			f := &b.flags[k]
			s0, s1, s2, s3 = s0+v[f[0]], s1+v[f[1]], s2+v[f[2]], s3+v[f[3]]
		}
		s0, s1, s2, s3 = s0*b.shares[0], s1*b.shares[1], s2*b.shares[2], s3*b.shares[3]
		for k := range b.flags {
			f := &b.flags[k]
			product[f[0]] += s0
			product[f[1]] += s1
			product[f[2]] += s2
			product[f[3]] += s3
		}
	}
	product[len(product)-1] = 0
	return product
}

// scores returns each centred row times v.
func (c covariance) scores(rows *distinctRows, v []float64) []float64 {
	scores, centre := make([]float64, len(rows.flags)), kernel.Dot(c.means, v)
	for i, flags := range rows.flags {
		score := -centre
		for _, column := range flags {
			score += v[column]
		}
		scores[i] = score
	}
	return scores
}
