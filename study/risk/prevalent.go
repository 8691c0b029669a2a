package risk

import (
	"context"
	"slices"
	"strings"

	"github.com/claimml/claimml/codes"
	"github.com/claimml/claimml/cohort"
	"github.com/claimml/claimml/features"
	"github.com/claimml/claimml/metrics"
	"github.com/claimml/claimml/model"
)

// define returns the target of an outcome, which for a forecast has its giveaways, and the
// outcomes of the training patients.
func (r *run) define(ctx context.Context, outcome *cohort.Definition) (model.Target, outcomes, error) {
	target := model.Target{Outcome: outcome, Method: r.Method}
	if !r.IsForecast() {
		labelled, err := r.population.label(ctx, r.train, target)
		return target, labelled, err
	}
	courses, err := r.population.courses(ctx, r.train, target)
	if err != nil {
		return target, outcomes{}, err
	}
	if target.Giveaways, err = r.signsOf(outcome, courses); err != nil {
		return target, outcomes{}, err
	}
	if !target.Giveaways.Empty() {
		if courses, err = r.population.courses(ctx, r.train, target); err != nil {
			return target, outcomes{}, err
		}
	}
	labelled, err := labelByCourses(r.train, courses)
	return target, labelled, err
}

// signsOf returns the codes that show that a patient already has an outcome, as insulin shows
// diabetes: those for which even the lower 95% limit of the share of training patients who had the
// outcome by their index day passes the audit's test. It looks at nothing after that day.
func (r *run) signsOf(outcome *cohort.Definition, courses []cohort.Course) (codes.Set, error) {
	prevalent := r.train.Pick(rowsWhere(len(courses), func(i int) bool { return courses[i].Bar == cohort.Prevalent }))
	if prevalent.Len() == 0 {
		return codes.Set{}, nil
	}
	everyone := patientsByCode(r.train)
	var selectors []string
	for code, cases := range patientsByCode(prevalent) {
		if everyone[code] < max(auditPatients, r.MinCell) {
			continue
		}
		share := metrics.Proportion(cases, everyone[code]).Low
		own := func(set codes.Set) bool { return r.Vocab.Match(set, code) != codes.Outside }
		if givesAway(share, 1-share, classes{cases: prevalent.Len(), controls: r.train.Len() - prevalent.Len()}) &&
			!slices.ContainsFunc(outcome.Evidence(), own) {
			selectors = append(selectors, codes.GroupSet(codes.LevelCode, code).Selector())
		}
	}
	if len(selectors) == 0 {
		return codes.Set{}, nil
	}
	slices.Sort(selectors)
	return codes.ParseSet(strings.Join(selectors, ","))
}

func patientsByCode(units *features.Units) map[codes.Code]int {
	patients := map[codes.Code]int{}
	all, counts := units.Codes()
	for id, n := range counts {
		if n > 0 {
			patients[all[id]] += n
		}
	}
	return patients
}
