package study

import (
	"github.com/claimml/claimml/metrics"
	"github.com/claimml/claimml/report"
)

// Findings are the figures of one [Outcome] that a rule allows. As JSON they are the target's
// entry in metrics.json; a study embeds them to add fields. Their methods make the report's sections.
type Findings struct {
	Name   string `json:"name"`
	Method string `json:"method"`
	Unit   string `json:"unit"`
	// Validation is "test", or the Internal of the outcome.
	Validation string `json:"validation"`

	// Tally counts the whole cohort.
	Tally
	Patients   report.Count `json:"patients"`
	TrainRows  report.Count `json:"train_rows"`
	TestRows   report.Count `json:"test_rows"`
	TrainCases report.Count `json:"train_cases"`
	TestCases  report.Count `json:"test_cases"`

	Performance
	// HanleyMcNeil is the AUC with the interval of Hanley and McNeil.
	HanleyMcNeil report.Figure `json:"auc_hanley_mcneil"`

	// Each of these is empty where the outcome lacks what it needs, or the cases or controls are too few.
	Baseline  *Baseline        `json:"baseline,omitempty"`
	Weighted  *Weighted        `json:"weighted,omitempty"`
	Bins      []CalibrationBin `json:"calibration,omitempty"`
	Subgroups []Subgroup       `json:"subgroups,omitempty"`

	rule      report.Rule
	sets      [2]Tally
	scoredSet int
	// scored says that the scored rows have enough cases and controls for figures.
	scored bool
	// shielded says that they have, but that their counts are withheld for the sake of another outcome.
	shielded      bool
	curve         []metrics.Point
	benefit       report.Series
	thresholdRule string
}

// Performance is how well one model's scores predict the outcome.
type Performance struct {
	Prevalence report.Figure `json:"prevalence"`
	AUC        report.Figure `json:"auc"`
	AUPRC      report.Figure `json:"auprc"`
	Brier      report.Figure `json:"brier"`
	MeanRisk   report.Figure `json:"mean_risk"`
	// ObservedOverExpected is the number of cases over the sum of the predicted risks.
	ObservedOverExpected report.Figure `json:"observed_over_expected"`
	Intercept            report.Figure `json:"calibration_intercept"`
	Slope                report.Figure `json:"calibration_slope"`
	// Top has the figures for the top 1, 5 and 10% of scores.
	Top       []Top      `json:"top,omitempty"`
	Threshold *Threshold `json:"threshold,omitempty"`
}

// A Baseline is the plain model's performance, and how the model compares.
type Baseline struct {
	Name string `json:"name"`
	Performance
	// Gain is the model's AUC less the baseline's, and P the P value of DeLong's paired test.
	Gain report.Figure `json:"auc_gain"`
	P    report.Figure `json:"auc_gain_p"`

	curve   []metrics.Point
	benefit report.Series
}

// Weighted is the performance under survey weights. Its cuts flag the same rows as without them.
type Weighted struct {
	Performance
	Baseline *Performance `json:"baseline,omitempty"`
}

// Flagging is what comes of flagging the rows above a cut.
type Flagging struct {
	Flagged       report.Count  `json:"flagged"`
	TruePositives report.Count  `json:"true_positives"`
	ShareFlagged  report.Figure `json:"share_flagged"`
	Sensitivity   report.Figure `json:"sensitivity"`
	Specificity   report.Figure `json:"specificity"`
	PPV           report.Figure `json:"ppv"`
	NPV           report.Figure `json:"npv"`
	// NumberNeeded is the number needed to screen: how many flagged rows hold one case.
	NumberNeeded report.Figure `json:"number_needed_to_screen"`
}

// Top is the flagging of the highest scores. Ties are not parted, so it may flag more than Share.
type Top struct {
	Share float64 `json:"share"`
	Flagging
}

// A Threshold is the flagging of the scores at or above Risk.
type Threshold struct {
	Risk float64 `json:"risk"`
	Flagging
	FalsePositives report.Count  `json:"false_positives"`
	FalseNegatives report.Count  `json:"false_negatives"`
	TrueNegatives  report.Count  `json:"true_negatives"`
	Accuracy       report.Figure `json:"accuracy"`
	F1             report.Figure `json:"f1"`
}

// A CalibrationBin is a band of scores.
type CalibrationBin struct {
	Rows      report.Count  `json:"rows"`
	Cases     report.Count  `json:"cases"`
	Predicted float64       `json:"predicted"`
	Observed  report.Figure `json:"observed"`
}

// A Subgroup is one level of a [Trait]. Its figures are those of its scored rows.
type Subgroup struct {
	Trait string `json:"trait"`
	Level string `json:"level"`
	Train Tally  `json:"train"`
	Test  Tally  `json:"test"`
	SubgroupFigures
}

// SubgroupFigures are a model's figures within one subgroup.
type SubgroupFigures struct {
	Prevalence           report.Figure `json:"prevalence"`
	AUC                  report.Figure `json:"auc"`
	BaselineAUC          report.Figure `json:"baseline_auc"`
	ObservedOverExpected report.Figure `json:"observed_over_expected"`
	Slope                report.Figure `json:"calibration_slope"`
}

func newPerformance(r *metrics.Ranking) Performance {
	return Performance{
		Prevalence: report.Percent(r.Prevalence()), MeanRisk: report.Percent(r.MeanRisk()),
		AUC: report.Decimal(r.AUC(), 3), AUPRC: report.Decimal(r.AUPRC(), 3), Brier: report.Decimal(r.Brier(), 4),
		ObservedOverExpected: report.Decimal(r.ObservedOverExpected(), 2),
		Intercept:            report.Decimal(r.CalibrationIntercept(), 2), Slope: report.Decimal(r.CalibrationSlope(), 2),
	}
}

func (p Performance) unless(c report.Count) Performance {
	withhold(c, &p.Prevalence, &p.AUC, &p.AUPRC, &p.Brier, &p.MeanRisk, &p.ObservedOverExpected, &p.Intercept, &p.Slope)
	return p
}

func (s SubgroupFigures) unless(c report.Count) SubgroupFigures {
	withhold(c, &s.Prevalence, &s.AUC, &s.BaselineAUC, &s.ObservedOverExpected, &s.Slope)
	return s
}

// withhold withholds the figures if the count that they rest on is suppressed.
func withhold(c report.Count, figures ...*report.Figure) {
	for _, figure := range figures {
		*figure = figure.Unless(c)
	}
}

// newThreshold returns the figures of a cut, which are all withheld unless the cut is in the set.
// The ranking is that of the set, under any weights.
func newThreshold(r *metrics.Ranking, cuts *cutSet, cut int) Threshold {
	var gate report.Count
	if !cuts.offer(cut) {
		gate = report.Suppressed
	}
	count := func(n int) report.Count { return cuts.rule.Count(n).Unless(gate) }
	percent := func(e metrics.Estimate) report.Figure { return report.Percent(e).Unless(gate) }
	c := r.Confusion(cut)
	return Threshold{
		Flagging: Flagging{
			Flagged: count(cut), TruePositives: count(c.TruePositives), ShareFlagged: percent(c.ShareFlagged()),
			Sensitivity: percent(c.Sensitivity()), Specificity: percent(c.Specificity()),
			PPV: percent(c.PPV()), NPV: percent(c.NPV()),
			NumberNeeded: report.Decimal(c.NumberNeededToScreen(), 1).Unless(gate),
		},
		FalsePositives: count(c.FalsePositives), FalseNegatives: count(c.FalseNegatives), TrueNegatives: count(c.TrueNegatives),
		Accuracy: percent(c.Accuracy()), F1: report.Decimal(c.F1(), 3).Unless(gate),
	}
}
