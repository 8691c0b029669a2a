package learn

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"github.com/claimml/claimml/internal/parallel"
)

// Balanced returns repeated random sub-sampling round a classifier (Khalilia, Chakraborty and
// Popescu, 2011). The commoner class is shuffled and cut into chunks as large as the rarer, and a
// member is fitted on the rarer class plus each chunk. The score is the members' mean probability,
// with its odds corrected for the share of the commoner class that each saw.
func Balanced(c Classifier) Classifier { return balanced{c} }

// A Divider is a [Classifier] whose size is a total, to be shared among the members of [Balanced].
type Divider interface {
	Divide(members int) Classifier
}

// A Merger is a [Scorer] that can do the work of several of its kind at once.
type Merger interface {
	// Merge returns a scorer of the members' mean probability, or false if it cannot make one.
	// The members must not be used afterwards.
	Merge(members []Scorer) (Scorer, bool)
}

type balanced struct{ Classifier }

// A member is the fit of one chunk.
type member struct {
	*Fit
	// rows are the rarer class's and then the chunk's.
	rows []int32
	// own holds the member's scores of its rows, if it has held-out ones.
	own []float64
}

func (b balanced) Fit(ctx context.Context, task Task, env Env) (*Fit, error) {
	if err := task.Check(); err != nil {
		return nil, err
	}
	casesAreRare := 2*task.Cases() <= len(task.Y)
	var rare, common []int32
	for row, y := range task.Y {
		if y == casesAreRare {
			rare = append(rare, int32(row))
		} else {
			common = append(common, int32(row))
		}
	}
	env.Rand().Shuffle(len(common), func(i, j int) { common[i], common[j] = common[j], common[i] })
	members, err := b.fitMembers(ctx, task, rare, common, env)
	if err != nil {
		return nil, err
	}

	fit := &Fit{Findings: meanFindings(members)}
	mean := meanScorer(members)
	correction := blend{math.Log(float64(len(members))), []float64{1}, []Scorer{mean}}
	if casesAreRare {
		correction.intercept = -correction.intercept
	}
	fit.Scorer = correction
	// A group that spans chunks is in more than one member, so its rows have no held-out score here.
	if _, units := task.Units(); members[0].own != nil && units == len(task.Y) {
		scores, err := mean.Score(ctx, task.X, env)
		if err != nil {
			return nil, err
		}
		fit.HeldOut, fit.HeldOutBy = correction.combine([][]float64{heldOutMean(scores, members, len(rare))}), members[0].HeldOutBy
	}
	return fit, nil
}

func (b balanced) fitMembers(ctx context.Context, task Task, rare, common []int32, env Env) ([]member, error) {
	members, classifier := make([]member, len(common)/len(rare)), b.Classifier
	if divider, ok := classifier.(Divider); ok {
		classifier = divider.Divide(len(members))
	}
	outer, inner := env.Workers(), 1
	if len(members) < 2*outer {
		outer, inner = 1, outer
	}
	var done atomic.Int64
	return members, parallel.For(ctx, outer, len(members), func(_, i int) (err error) {
		m, own := &members[i], env.Stream(i)
		own.Threads = inner
		m.rows = slices.Concat(rare, common[i*len(common)/len(members):(i+1)*len(common)/len(members)])
		part := task.Pick(m.rows)
		if m.Fit, err = classifier.Fit(ctx, part, own); err == nil && m.HeldOut != nil {
			m.own, err = m.Scorer.Score(ctx, part.X, own)
		}
		env.Report(float64(done.Add(1)) / float64(len(members)))
		return err
	})
}

func meanScorer(members []member) Scorer {
	scorers := make([]Scorer, len(members))
	for i, m := range members {
		scorers[i] = m.Scorer
	}
	if merger, ok := scorers[0].(Merger); ok {
		if merged, ok := merger.Merge(scorers); ok {
			return merged
		}
	}
	return average(scorers)
}

func meanFindings(members []member) Findings {
	findings := Findings{Description: fmt.Sprintf(
		"By repeated random sub-sampling, %d members were each fitted on all of the rarer class and a disjoint share of the other; "+
			"their mean probability was corrected for that share. The first member: %s", len(members), members[0].Description)}
	for _, importance := range members[0].Importances {
		findings.Importances = append(findings.Importances, Importance{importance.Name, make([]float64, len(importance.Values))})
	}
	for _, m := range members {
		findings.Memorises = findings.Memorises || m.Memorises
		for i, importance := range m.Importances {
			for column, value := range importance.Values {
				findings.Importances[i].Values[column] += value / float64(len(members))
			}
		}
	}
	return findings
}

// heldOutMean turns the members' mean scores into held-out ones. A row of the rarer class gets the
// mean of its held-out scores; for any other, the one member that saw it gives its held-out score
// in place of its own, or abstains if it has none.
func heldOutMean(scores []float64, members []member, rare int) []float64 {
	n := float64(len(members))
	for i, row := range members[0].rows[:rare] {
		var sum, count float64
		for _, m := range members {
			if scored(m.HeldOut[i]) {
				sum, count = sum+Sigmoid(m.HeldOut[i]), count+1
			}
		}
		scores[row] = finiteLogit(sum / count) // NaN if no member held it out
	}
	for _, m := range members {
		for i := rare; i < len(m.rows); i++ {
			sum, count := n*Sigmoid(scores[m.rows[i]])-Sigmoid(m.own[i]), n-1
			if scored(m.HeldOut[i]) {
				sum, count = sum+Sigmoid(m.HeldOut[i]), n
			}
			if scores[m.rows[i]] = math.NaN(); count > 0 {
				scores[m.rows[i]] = finiteLogit(sum / count)
			}
		}
	}
	return scores
}
