package metrics

import (
	"flag"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

var simulations = flag.Int("simulations", 400, "test sets to simulate for each design in TestIntervalsCover")

// A design is a way to simulate test sets.
type design struct {
	name     string
	patients int
	// rowsEach is the most rows of a patient. They share most of their risk and most of their luck.
	rowsEach    int
	weighted    bool
	meanLogOdds float64
}

func (d design) draw(random *rand.Rand, patients int) (scores, weaker []float64, truth Outcomes) {
	for patient := range patients {
		seen, unseen, luck, weight := random.NormFloat64(), random.NormFloat64(), random.Float64(), math.Exp(0.6*random.NormFloat64())
		for range 1 + random.IntN(d.rowsEach) {
			if random.IntN(4) == 0 {
				luck = random.Float64()
			}
			logOdds := d.meanLogOdds + 1.2*seen + 0.8*unseen + 0.4*random.NormFloat64()
			scores, weaker = append(scores, expit(logOdds)), append(weaker, expit(d.meanLogOdds+seen))
			truth.Labels, truth.Patients = append(truth.Labels, luck < expit(logOdds)), append(truth.Patients, uint32(patient))
			if d.weighted {
				truth.Weights = append(truth.Weights, weight)
			}
		}
	}
	return scores, weaker, truth
}

func allFigures(scores, weaker []float64, truth Outcomes) map[string]Estimate {
	const threshold = 0.1
	r := must(Rank(scores, truth))
	c := r.Confusion(r.CutAt(threshold))
	gain, _ := r.CompareAUC(must(Rank(weaker, truth)))
	return map[string]Estimate{
		"AUC": r.AUC(), "gain in AUC": gain.Estimate, "AUPRC": r.AUPRC(), "Brier": r.Brier(), "mean risk": r.MeanRisk(),
		"slope": r.CalibrationSlope(), "intercept": r.CalibrationIntercept(), "observed over expected": r.ObservedOverExpected(),
		"prevalence": r.Prevalence(), "sensitivity": c.Sensitivity(), "specificity": c.Specificity(), "PPV": c.PPV(),
		"NPV": c.NPV(), "accuracy": c.Accuracy(), "F1": c.F1(), "net benefit": c.NetBenefit(threshold),
		"PPV of the top 5%": r.Confusion(r.CutTop(0.05)).PPV(),
	}
}

// The truth is each figure in a population far larger than a test set. Run with -v to see the
// coverage, and with more -simulations to see it more exactly.
func TestIntervalsCover(t *testing.T) {
	for _, d := range []design{
		{"about 150 cases", 1500, 1, false, -3},
		{"about 30 cases", 1500, 1, false, -4.9},
		{"weights", 1500, 1, true, -3},
		{"several rows a patient", 700, 6, false, -3},
	} {
		t.Run(d.name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 2))
			truth := allFigures(d.draw(random, min(500**simulations, 2_000_000)))
			covered := map[string]float64{}
			for range *simulations {
				for name, e := range allFigures(d.draw(random, d.patients)) {
					if e.Low <= truth[name].Value && truth[name].Value <= e.High {
						covered[name] += 1 / float64(*simulations)
					}
				}
			}
			for _, name := range slices.Sorted(maps.Keys(truth)) {
				t.Logf("%-24s %.1f%%", name, 100*covered[name])
				// 400 simulations tell coverage to within about 3 points.
				if covered[name] < 0.89 || covered[name] > 0.995 {
					t.Errorf("the interval of %s covers the truth %.1f%% of the time", name, 100*covered[name])
				}
			}
		})
	}
}
