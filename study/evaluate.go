package study

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/claimml/claimml/internal/parallel"
	"github.com/claimml/claimml/metrics"
	"github.com/claimml/claimml/report"
)

// An Evaluation holds the findings on one outcome. It is small, and keeps no row.
type Evaluation struct {
	// Public is what the study's rule allows, and Private is everything.
	Public, Private *Findings
}

// Under returns the findings for an output that is composed under the study's rule, or under [report.Private].
func (e Evaluation) Under(rule report.Rule) *Findings {
	if rule.Private {
		return e.Private
	}
	return e.Public
}

// Evaluate measures the predictions of an outcome. Scored rows that lack cases or controls are no
// error: the findings then have counts and no figures. The result does not depend on threads.
func Evaluate(ctx context.Context, o Outcome, rule report.Rule, threads int) (Evaluation, error) {
	o.Unit, o.BaselineName = cmp.Or(o.Unit, "patients"), cmp.Or(o.BaselineName, "age and sex")
	e, err := measure(ctx, &o, threads)
	if err != nil {
		return Evaluation{}, fmt.Errorf("evaluating %s: %w", o.Name, err)
	}
	rule.Private = false
	return Evaluation{e.findings(rule), e.findings(report.Private)}, ctx.Err()
}

// An evaluator holds what is measured once for both the public and the private findings.
type evaluator struct {
	*Outcome
	census          census
	model, baseline *measures // baseline may be nil
	gain            metrics.Difference
	subgroups       [][]SubgroupFigures // by trait and level
}

// measures are the figures of one model that need no cut.
type measures struct {
	ranking, survey      *metrics.Ranking // survey may be nil
	unweighted, weighted Performance
}

func measure(ctx context.Context, o *Outcome, threads int) (*evaluator, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	e := &evaluator{Outcome: o}
	err := parallel.For(ctx, threads, 3, func(_, job int) (err error) {
		switch {
		case job == 0:
			e.model, err = newMeasures(o, o.Scores)
		case job == 1 && o.Baseline != nil:
			e.baseline, err = newMeasures(o, o.Baseline)
		case job == 2:
			e.census = newCensus(o)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if e.baseline != nil && e.hasBothClasses() {
		if e.gain, err = e.model.ranking.CompareAUC(e.baseline.ranking); err != nil {
			return nil, err
		}
	}
	e.subgroups = make([][]SubgroupFigures, len(e.census.traits))
	return e, parallel.For(ctx, threads, len(e.subgroups), func(_, trait int) error {
		e.subgroups[trait] = e.measureSubgroups(e.census.traits[trait])
		return nil
	})
}

func newMeasures(o *Outcome, scores []float64) (*measures, error) {
	rows := o.scored()
	ranking, err := metrics.Rank(scores, metrics.Outcomes{Labels: rows.Labels, Weights: o.Weights, Patients: rows.Patients})
	if err != nil {
		return nil, err
	}
	m := &measures{ranking: ranking, unweighted: newPerformance(ranking)}
	if weights := o.surveyWeights(); weights != nil {
		if m.survey, err = ranking.Reweigh(weights); err != nil {
			return nil, err
		}
		m.weighted = newPerformance(m.survey)
	}
	return m, nil
}

func (e *evaluator) hasBothClasses() bool {
	return !slices.Contains(e.census.sets[e.census.scoredSet].Records, 0)
}

func (e *evaluator) measureSubgroups(trait traitCensus) []SubgroupFigures {
	none := report.Decimal(metrics.Unknown(), 0)
	figures := slices.Repeat([]SubgroupFigures{{none, none, none, none, none}}, len(trait.levels))
	for level, r := range e.model.ranking.Subgroups(trait.scoredLevel) {
		figures[level] = SubgroupFigures{
			Prevalence: report.Percent(r.Prevalence()), AUC: report.Decimal(r.AUC(), 3), BaselineAUC: none,
			ObservedOverExpected: report.Decimal(r.ObservedOverExpected(), 2), Slope: report.Decimal(r.CalibrationSlope(), 2),
		}
	}
	if e.baseline != nil {
		for level, r := range e.baseline.ranking.Subgroups(trait.scoredLevel) {
			figures[level].BaselineAUC = report.Decimal(r.AUC(), 3)
		}
	}
	return figures
}

func (e *evaluator) findings(rule report.Rule) *Findings {
	f := e.counts(rule)
	scored := f.sets[f.scoredSet]
	f.scored = e.hasBothClasses() && !scored.Cases.Suppressed()
	f.Performance = e.model.unweighted.unless(scored.Cases)
	hanleyMcNeil := metrics.Unknown()
	if auc, known := f.AUC.Estimate(); known {
		cases, controls := e.model.ranking.Flagged(e.model.ranking.Len())
		hanleyMcNeil = metrics.HanleyMcNeil(auc.Value, cases, controls)
	}
	f.HanleyMcNeil = report.Decimal(hanleyMcNeil, 3).Unless(scored.Cases)

	var shown [][]Tally // by trait and level, for the scored rows
	for i, trait := range e.census.traits {
		subgroups, scoredTallies := f.subgroups(trait, e.subgroups[i])
		f.Subgroups, shown = append(f.Subgroups, subgroups...), append(shown, scoredTallies)
	}
	if f.scored {
		e.addCuts(f, shown)
	}
	return f
}

// counts returns findings with their names and the sizes of the sets.
func (e *evaluator) counts(rule report.Rule) *Findings {
	f := &Findings{
		Name: e.Name, Method: e.Method, Unit: e.Unit, Validation: cmp.Or(e.Internal, "test"),
		rule: rule, scoredSet: e.census.scoredSet, thresholdRule: e.ThresholdRule,
	}
	table := rule.Cross(e.census.sets)
	f.Tally = Tally{table.Total, table.Columns[caseColumn], table.Columns[controlColumn]}
	f.sets = [2]Tally(tallies(rule, e.census.sets, Tally{}))
	f.TrainRows, f.TrainCases = f.sets[trainSet].Rows, f.sets[trainSet].Cases
	f.TestRows, f.TestCases = f.sets[testSet].Rows, f.sets[testSet].Cases
	f.Patients, _ = rule.Share(
		e.census.sets[trainSet].AllPatients+e.census.sets[testSet].AllPatients, len(e.Train.Labels)+len(e.Test.Labels))
	return f
}

// subgroups returns the subgroups of a trait, and the scored rows' tally for each of its levels.
// Levels with few patients are not even named, as a name may be one patient's own words.
func (f *Findings) subgroups(trait traitCensus, figures []SubgroupFigures) (subgroups []Subgroup, scored []Tally) {
	var bySet [2][]Tally
	for set, groups := range trait.groups {
		bySet[set] = tallies(f.rule, groups, f.sets[set])
	}
	scored = bySet[f.scoredSet]
	var unnamed bool
	for level, name := range trait.levels {
		if f.rule.Small(trait.groups[trainSet][level].AllPatients + trait.groups[testSet][level].AllPatients) {
			unnamed = true
			continue
		}
		subgroups = append(subgroups, Subgroup{
			trait.name, name, bySet[trainSet][level], bySet[testSet][level], figures[level].unless(scored[level].Cases),
		})
	}
	if unnamed {
		subgroups = append(subgroups, Subgroup{trait.name, "Smaller groups", hiddenTally, hiddenTally, SubgroupFigures{}.unless(report.Suppressed)})
	}
	return subgroups, scored
}

// addCuts adds every figure that cuts a ranking. The cuts are offered from the most wanted down,
// as an earlier one can crowd out a later.
func (e *evaluator) addCuts(f *Findings, shown [][]Tally) {
	cutsOf := func(m *measures) *cutSet {
		cuts := newCutSet(m.ranking, f.rule)
		for i, trait := range e.census.traits {
			cuts.barNear(trait.scoredLevel, trait.groups[f.scoredSet], shown[i])
		}
		return cuts
	}
	risks := decisionRisks(e.model.ranking)

	cuts := cutsOf(e.model)
	f.Performance = withCuts(f.Performance, e.model.ranking, cuts, e.Threshold)
	if e.model.survey != nil {
		f.Weighted = &Weighted{Performance: withCuts(e.model.weighted, e.model.survey, cuts, e.Threshold)}
	}
	f.Bins = calibrationBins(cuts)
	f.curve, f.benefit = curves(cuts, risks)
	if e.baseline == nil {
		return
	}

	cuts = cutsOf(e.baseline)
	f.Baseline = &Baseline{
		Name: e.BaselineName, Performance: withCuts(e.baseline.unweighted, e.baseline.ranking, cuts, e.Threshold),
		Gain: report.Decimal(e.gain.Estimate, 3), P: report.PValue(e.gain.P),
	}
	if f.Weighted != nil {
		f.Weighted.Baseline = new(withCuts(e.baseline.weighted, e.baseline.survey, cuts, e.Threshold))
	}
	f.Baseline.curve, f.Baseline.benefit = curves(cuts, risks)
}

// withCuts returns p with the figures for the top shares and the threshold.
func withCuts(p Performance, r *metrics.Ranking, cuts *cutSet, threshold float64) Performance {
	for _, share := range []float64{0.01, 0.05, 0.1} {
		p.Top = append(p.Top, Top{share, newThreshold(r, cuts, cuts.ranking.CutTop(share)).Flagging})
	}
	if threshold > 0 {
		p.Threshold = new(newThreshold(r, cuts, r.CutAt(threshold)))
		p.Threshold.Risk = threshold
	}
	return p
}

// calibrationBins returns the tenths of risk, from the lowest, with the top tenth parted at the top
// 5 and 1%. A bin that the rule does not allow joins the one below it.
func calibrationBins(cuts *cutSet) []CalibrationBin {
	r := cuts.ranking
	var bins []CalibrationBin
	from := 0
	for _, share := range []float64{0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1} {
		to := r.CutTop(share)
		if to == from || !cuts.offer(to) {
			continue
		}
		band := r.Band(from, to)
		bins = append(bins, CalibrationBin{
			cuts.rule.Count(to - from), cuts.rule.Count(band.TruePositives), r.MeanScore(from, to), report.Percent(band.PPV()),
		})
		from = to
	}
	slices.Reverse(bins)
	return bins
}

// curves returns the ROC and precision-recall points, and the net benefit at each of the risks.
// It fills the set, so no cut can be counted on after it.
func curves(cuts *cutSet, risks []float64) (points []metrics.Point, benefit report.Series) {
	for _, risk := range risks {
		cuts.offer(cuts.ranking.CutAt(risk))
	}
	points = cuts.curve()
	for _, risk := range risks {
		benefit.Add(risk, report.Decimal(cuts.ranking.Confusion(cuts.at(risk)).NetBenefit(risk), 4))
	}
	return points, benefit
}

// decisionRisks returns the thresholds of the decision curve: round numbers from 0 to about the
// mean risk of the top 1%.
func decisionRisks(r *metrics.Ranking) []float64 {
	const steps, perUnit = 40, 1e6
	top, highest := r.MeanScore(0, r.CutTop(0.01)), 0.8
	for _, round := range []float64{0.4, 0.2, 0.1, 0.04, 0.02, 0.01, 0.004} {
		if round >= top {
			highest = round
		}
	}
	risks := make([]float64, steps+1)
	for i := range risks {
		risks[i] = math.Round(highest*perUnit*float64(i)/steps) / perUnit
	}
	return risks
}
