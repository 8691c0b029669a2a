package metrics

import (
	"encoding/csv"
	"encoding/json"
	"math"
	"os"
	"strconv"
	"testing"
)

// The expected values in this file were recorded from scikit-learn, pROC and R by
// bench/record_metrics.py.

type recordedFigures struct {
	AUC, AUPRC, Brier, Sensitivity, Specificity, PPV, NPV, Accuracy, F1 float64
	Curve                                                               [][3]float64
}

type recording struct {
	Threshold       float64
	Plain, Weighted recordedFigures
	R               map[string]float64

	truth         Outcomes
	score, others []float64
}

func readRecording(t *testing.T) recording {
	t.Helper()
	var r recording
	if err := json.Unmarshal(must(os.ReadFile("testdata/peers.json")), &r); err != nil {
		t.Fatal(err)
	}
	file := must(os.Open("testdata/scores.csv"))
	defer file.Close()
	for _, row := range must(csv.NewReader(file).ReadAll())[1:] {
		number := func(column int) float64 { return must(strconv.ParseFloat(row[column], 64)) }
		r.score, r.others = append(r.score, number(1)), append(r.others, number(2))
		r.truth.Labels = append(r.truth.Labels, number(0) == 1)
		r.truth.Weights = append(r.truth.Weights, number(3))
		r.truth.Patients = append(r.truth.Patients, uint32(number(4)))
	}
	return r
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// exact is the tolerance for the same arithmetic in another order.
const exact = 1e-12

func near(t *testing.T, name string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s = %.15g, want %.15g", name, got, want)
	}
}

func TestFiguresAgreeWithScikitLearn(t *testing.T) {
	rec := readRecording(t)
	plain := must(Rank(rec.score, Outcomes{Labels: rec.truth.Labels}))
	for r, want := range map[*Ranking]recordedFigures{
		plain:                                  rec.Plain,
		must(Rank(rec.score, rec.truth)):       rec.Weighted,
		must(plain.Reweigh(rec.truth.Weights)): rec.Weighted,
	} {
		c := r.Confusion(r.CutAt(rec.Threshold))
		near(t, "AUC", r.AUC().Value, want.AUC, exact)
		near(t, "AUPRC", r.AUPRC().Value, want.AUPRC, exact)
		near(t, "Brier", r.Brier().Value, want.Brier, exact)
		near(t, "sensitivity", c.Sensitivity().Value, want.Sensitivity, exact)
		near(t, "specificity", c.Specificity().Value, want.Specificity, exact)
		near(t, "PPV", c.PPV().Value, want.PPV, exact)
		near(t, "number needed", c.NumberNeededToScreen().Value, 1/want.PPV, exact)
		near(t, "NPV", c.NPV().Value, want.NPV, exact)
		near(t, "accuracy", c.Accuracy().Value, want.Accuracy, exact)
		near(t, "F1", c.F1().Value, want.F1, exact)
		curve := r.Curve()[1:]
		if len(curve) != len(want.Curve) {
			t.Fatalf("the curve has %d points, want %d", len(curve), len(want.Curve))
		}
		for i, point := range curve {
			near(t, "curve sensitivity", point.Sensitivity, want.Curve[i][0], exact)
			near(t, "curve false positive rate", point.FalsePositiveRate, want.Curve[i][1], exact)
			near(t, "curve PPV", point.PPV, want.Curve[i][2], exact)
		}
	}
}

func TestIntervalsAgreeWithR(t *testing.T) {
	rec := readRecording(t)
	plain := Outcomes{Labels: rec.truth.Labels}
	r := must(Rank(rec.score, plain))
	near(t, "DeLong's variance", math.Pow(r.AUC().SE, 2), rec.R["delong_variance"], exact)
	paired := must(r.CompareAUC(must(Rank(rec.others, plain))))
	near(t, "paired P", paired.P, rec.R["paired_p"], exact)
	near(t, "paired low", paired.Estimate.Low, rec.R["paired_low"], exact)
	near(t, "paired high", paired.Estimate.High, rec.R["paired_high"], exact)
	ppv := r.Confusion(r.CutAt(rec.Threshold)).PPV()
	near(t, "PPV low", ppv.Low, rec.R["ppv_low"], exact)
	near(t, "PPV high", ppv.High, rec.R["ppv_high"], exact)

	// The errors use the residuals from before Newton's last step, so they are as close as its tolerance.
	r = must(Rank(rec.score, rec.truth))
	near(t, "slope", r.CalibrationSlope().Value, rec.R["slope"], 1e-9)
	near(t, "slope SE", r.CalibrationSlope().SE, rec.R["slope_se"], newtonTolerance)
	near(t, "intercept", r.CalibrationIntercept().Value, rec.R["intercept"], 1e-9)
	near(t, "intercept SE", r.CalibrationIntercept().SE, rec.R["intercept_se"], newtonTolerance)
}
