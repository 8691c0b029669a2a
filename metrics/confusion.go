package metrics

import "math"

// A Confusion is the two-by-two table of flag against label. Its counts are of rows; its figures
// are weighted.
//
// A proportion has Wilson's interval at the effective number of rows, which is the number of
// independent rows of equal weight that would be as precise (as in Korn and Graubard, 1998).
type Confusion struct {
	TruePositives, FalsePositives, FalseNegatives, TrueNegatives int

	weights  margins
	products [4]margins // over patients, of each pair of their margins
}

// margins are the flagged cases, the flagged controls, all cases and all controls; or the
// coefficients that make another quantity of those four.
type margins [4]float64

var (
	truePositives = margins{1, 0, 0, 0}
	trueNegatives = margins{0, -1, 0, 1}
	allCases      = margins{0, 0, 1, 0}
	allControls   = margins{0, 0, 0, 1}
	flaggedRows   = margins{1, 1, 0, 0}
	unflaggedRows = margins{-1, -1, 1, 1}
	correctRows   = margins{1, -1, 0, 1}
	flaggedOrCase = margins{0, 1, 1, 0}
	allRows       = margins{0, 0, 1, 1}
)

func (m margins) dot(other margins) float64 {
	return m[0]*other[0] + m[1]*other[1] + m[2]*other[2] + m[3]*other[3]
}

// Confusion returns the table for a cut.
func (r *Ranking) Confusion(cut int) *Confusion { return r.Band(0, cut) }

// Band returns the table that flags the rows between two cuts. Its PPV is their observed risk.
func (r *Ranking) Band(from, to int) *Confusion {
	caseRows, controlRows := r.Flagged(r.Len())
	cases, controls := r.totals()
	hits := int(r.caseRows[to] - r.caseRows[from])
	c := &Confusion{
		TruePositives: hits, FalsePositives: to - from - hits,
		FalseNegatives: caseRows - hits, TrueNegatives: controlRows - (to - from - hits),
		weights: margins{r.cases[to] - r.cases[from], r.controls[to] - r.controls[from], cases, controls},
	}
	flagged := r.flaggedProducts(from, to)
	for i := range 2 {
		c.products[i] = flagged[i]
		c.products[2+i] = margins{flagged[0][2+i], flagged[1][2+i], r.whole[i][0], r.whole[i][1]}
	}
	return c
}

// flaggedProducts returns the first two rows of Confusion.products, at the cost of the band alone.
func (r *Ranking) flaggedProducts(from, to int) (products [2]margins) {
	if r.patients == nil {
		squares := r.squaredWeights(from, to)
		return [2]margins{{squares[0], 0, squares[0], 0}, {0, squares[1], 0, squares[1]}}
	}
	if r.flaggedByPatient == nil {
		r.flaggedByPatient = make([][2]float64, r.patientCount)
	}
	for rank := from; rank < to; rank++ {
		r.flaggedByPatient[r.patients[rank]][r.class(rank)] += r.weight(rank)
	}
	for _, patient := range r.patients[from:to] {
		flagged, whole := r.flaggedByPatient[patient], r.byPatient[patient]
		r.flaggedByPatient[patient] = [2]float64{}
		for i, weight := range flagged {
			products[i][0] += weight * flagged[0]
			products[i][1] += weight * flagged[1]
			products[i][2] += weight * whole[0]
			products[i][3] += weight * whole[1]
		}
	}
	return products
}

// squares returns the sum over patients of the square of a quantity.
func (c *Confusion) squares(of margins) (sum float64) {
	for i, row := range c.products {
		sum += of[i] * of.dot(row)
	}
	return max(sum, 0)
}

// ratio returns one quantity over another, and its variance.
func (c *Confusion) ratio(part, whole margins) (value, variance float64) {
	total := whole.dot(c.weights)
	value = part.dot(c.weights) / total
	var residual margins
	for i := range residual {
		residual[i] = part[i] - value*whole[i]
	}
	return value, c.squares(residual) / (total * total)
}

func (c *Confusion) proportion(part, whole margins) Estimate {
	counts := margins{
		float64(c.TruePositives), float64(c.FalsePositives),
		float64(c.TruePositives + c.FalseNegatives), float64(c.FalsePositives + c.TrueNegatives),
	}
	rows, total := whole.dot(counts), whole.dot(c.weights)
	if rows == 0 || total <= 0 {
		return Unknown()
	}
	p, variance := c.ratio(part, whole)
	p = min(max(p, 0), 1)
	effective := p * (1 - p) / variance
	if hits := part.dot(counts); hits == 0 || hits == rows || !(effective > 0) {
		effective = total * total / c.squares(whole) // Kish's, as the rows show no variance
	}
	return wilson(p, min(effective, rows))
}

// Sensitivity returns the share of cases that are flagged.
func (c *Confusion) Sensitivity() Estimate { return c.proportion(truePositives, allCases) }

// Specificity returns the share of controls that are not flagged.
func (c *Confusion) Specificity() Estimate { return c.proportion(trueNegatives, allControls) }

// PPV returns the share of flagged rows that are cases.
func (c *Confusion) PPV() Estimate { return c.proportion(truePositives, flaggedRows) }

// NPV returns the share of unflagged rows that are controls.
func (c *Confusion) NPV() Estimate { return c.proportion(trueNegatives, unflaggedRows) }

// Accuracy returns the share of rows whose flag is their label.
func (c *Confusion) Accuracy() Estimate { return c.proportion(correctRows, allRows) }

// ShareFlagged returns the share of rows that are flagged.
func (c *Confusion) ShareFlagged() Estimate { return c.proportion(flaggedRows, allRows) }

// Prevalence returns the share of rows that are cases.
func (r *Ranking) Prevalence() Estimate { return r.Confusion(0).proportion(allCases, allRows) }

// F1 returns the harmonic mean of PPV and sensitivity. It rises with a proportion, the true
// positives among the rows that are flagged or cases, and takes its interval from that.
func (c *Confusion) F1() Estimate {
	j := c.proportion(truePositives, flaggedOrCase)
	f1 := func(j float64) float64 { return 2 * j / (1 + j) }
	return Estimate{f1(j.Value), f1(j.Low), f1(j.High), 2 * j.SE / ((1 + j.Value) * (1 + j.Value))}
}

// NumberNeededToScreen returns how many flagged rows hold one case: 1/PPV.
func (c *Confusion) NumberNeededToScreen() Estimate {
	ppv := c.PPV()
	return Estimate{1 / ppv.Value, 1 / ppv.High, 1 / ppv.Low, ppv.SE / (ppv.Value * ppv.Value)}
}

// NetBenefit returns the true positives for each row, less the false positives weighed by the odds
// of the risk at which one would act (Vickers and Elkin, 2006).
func (c *Confusion) NetBenefit(risk float64) Estimate {
	value, variance := c.ratio(margins{1, -risk / (1 - risk), 0, 0}, allRows)
	return symmetric(value, math.Sqrt(variance), z95)
}
