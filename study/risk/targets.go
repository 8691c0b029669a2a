package risk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/claimml/claimml/codes"
	"github.com/claimml/claimml/features"
	"github.com/claimml/claimml/internal/parallel"
)

// checkedTargets returns the sets to predict, once it is sure that the data can answer for each.
func (r *run) checkedTargets(ctx context.Context) ([]codes.Set, error) {
	if len(r.model.Systems) == 0 {
		return nil, errors.New("the training patients have no codes. See what was read with claimml inspect")
	}
	for _, level := range append(slices.Clone(r.Levels), r.Each) {
		if level == "" {
			continue
		}
		if err := r.Vocab.CheckLevel(level, r.model.Systems); err != nil {
			return nil, err
		}
	}
	for _, set := range r.Targets {
		if err := r.checkTarget(set); err != nil {
			return nil, err
		}
	}
	for _, set := range r.Exclude {
		if err := cmp.Or(r.Vocab.Check(set, r.systems()...), r.checkMatches(set)); err != nil {
			return nil, fmt.Errorf("--exclude: %w", err)
		}
	}
	if err := r.measureCoverage(); err != nil {
		return nil, err
	}
	if r.test != nil {
		if err := r.model.CheckSystems(r.test.Systems()); err != nil {
			return nil, fmt.Errorf("in the test set, %w", err)
		}
	}
	if r.Each == "" {
		return r.Targets, nil
	}
	groups, err := r.eachGroup(ctx)
	return append(slices.Clone(r.Targets), groups...), err
}

// sides returns the training units, and the test units if there are any.
func (r *run) sides() []*features.Units {
	if r.test == nil {
		return []*features.Units{r.train}
	}
	return []*features.Units{r.train, r.test}
}

func (r *run) systems() []codes.System {
	var systems []codes.System
	for _, side := range r.sides() {
		systems = append(systems, side.Systems()...)
	}
	slices.Sort(systems)
	return slices.Compact(systems)
}

// present returns the codes that some patient has, perhaps twice.
func (r *run) present() []codes.Code {
	var present []codes.Code
	for _, side := range r.sides() {
		all, counts := side.Codes()
		for id, code := range all {
			if counts[id] > 0 {
				present = append(present, code)
			}
		}
	}
	return present
}

// leastCases is the fewest training cases, and controls, that a named target needs.
func (r *run) leastCases() int {
	const toCalibrate = 5
	return max(r.MinCell, toCalibrate)
}

func (r *run) checkTarget(set codes.Set) error {
	if slices.Contains(set.Systems(), codes.Person) {
		return fmt.Errorf("%s: enrolment and death are facts of follow-up, not codes that a claim may lack. Give a diagnosis, procedure or drug", set.Name())
	}
	systems := r.systems()
	if err := cmp.Or(r.Vocab.Check(set, systems...), r.Vocab.CheckVersions(set, systems), r.checkMatches(set)); err != nil {
		return err
	}
	c, least := r.design.label(r.train, set).count(), r.leastCases()
	counted := fmt.Sprintf("%d cases and %d controls among the training patients", c.cases, c.controls)
	if c.unknown > 0 {
		counted += fmt.Sprintf(" (%d more have a cut code that may be the target, and are neither)", c.unknown)
	}
	switch {
	case c.controls < least:
		return fmt.Errorf("%s has %s, and a model needs at least %d of each. Narrow the target, or give data that also has patients without it",
			set.Name(), counted, least)
	case c.cases < least:
		return fmt.Errorf("%s has %s, and a model needs at least %d of each. Widen the target, or give more data.%s",
			set.Name(), counted, least, r.nearest(set))
	}
	return nil
}

func (r *run) matches(set codes.Set, among []codes.Code) bool {
	return slices.ContainsFunc(among, func(code codes.Code) bool { return r.Vocab.Match(set, code) == codes.Inside })
}

func (r *run) checkMatches(set codes.Set) error {
	present := r.present()
	if r.matches(set, present) {
		return nil
	}
	problem := fmt.Sprintf("%s matches no code of the %d patients", set.Name(), r.steps[len(r.steps)-1].Remaining)
	if slices.ContainsFunc(present, func(code codes.Code) bool { return r.Vocab.Match(set, code) == codes.Perhaps }) {
		problem += ", though some have a shorter code that may stand for it"
	}
	return fmt.Errorf("%s.%s\nA code's descendants need an asterisk, as in icd9cm:250*. The data's code systems are %s",
		problem, r.nearest(set), inWords(r.systems()))
}

// nearest returns a line that lists the data's codes that are most like the set, or "".
func (r *run) nearest(set codes.Set) string {
	const listed = 5
	var names []string
	for _, code := range r.Vocab.Nearest(set, r.present(), listed) {
		names = append(names, titled(r.describeCode(code), code.String()))
	}
	if len(names) == 0 {
		return ""
	}
	return "\nThe nearest codes in the data: " + strings.Join(names, "; ") + "."
}

// unmatchedItems returns the items of a selector that match no code, as a mistyped one would.
func (r *run) unmatchedItems(set codes.Set) []string {
	const mostChecked = 100 // a longer list was pasted, and is bound to have unused codes
	items := set.Items()
	if len(items) == 1 || len(items) > mostChecked {
		return nil
	}
	var unmatched []string
	present, systems := r.present(), r.systems()
	for _, item := range items {
		if len(item.Systems()) > 0 && slices.Contains(systems, item.Systems()[0]) && !r.matches(item, present) {
			unmatched = append(unmatched, item.Name())
		}
	}
	return unmatched
}

// eachGroup returns a target for every group of the level with enough training cases and controls.
func (r *run) eachGroup(ctx context.Context) ([]codes.Set, error) {
	least := max(r.MinCases, r.leastCases())
	atMost := map[codes.Code]int{}
	all, counts := r.train.Codes()
	for id, code := range all {
		for _, group := range r.Vocab.Groups(r.Each, code) {
			if counts[id] > 0 {
				atMost[group] += counts[id]
			}
		}
	}
	// Shorter values come first, which orders numbered groups by number.
	groups := slices.SortedFunc(maps.Keys(atMost), func(a, b codes.Code) int {
		if a.System == b.System && r.Each == codes.LevelCCS && len(a.Value) != len(b.Value) {
			return len(a.Value) - len(b.Value)
		}
		return codes.Compare(a, b)
	})
	sets, systems := make([]codes.Set, len(groups)), r.systems()
	err := parallel.For(ctx, r.Threads, len(groups), func(_, i int) error {
		if atMost[groups[i]] < least {
			return nil
		}
		set := codes.GroupSet(r.Each, groups[i])
		if c := r.design.label(r.train, set).count(); c.cases < least || c.controls < least {
			return nil
		}
		sets[i] = set
		return r.Vocab.CheckVersions(set, systems)
	})
	if err != nil {
		return nil, fmt.Errorf("--each %s: %w", r.Each, err)
	}
	sets = slices.DeleteFunc(sets, codes.Set.Empty)
	if r.smallGroups = len(groups) - len(sets); len(sets) == 0 {
		return nil, fmt.Errorf("--each %s: none of the data's %d groups has %d cases and %d controls among the %d training patients. "+
			"Lower --min-cases, choose a wider level, or give more data", r.Each, len(groups), least, least, r.train.Len())
	}
	return slices.DeleteFunc(sets, func(set codes.Set) bool {
		return slices.ContainsFunc(r.Targets, func(named codes.Set) bool { return named.Name() == set.Name() })
	}), nil
}

// describeSet returns the description of a set that is one code or group, and otherwise "".
func (r *run) describeSet(set codes.Set) string {
	if len(set.Items()) != 1 {
		return ""
	}
	_, text, _ := strings.Cut(set.Selector(), ":")
	system := set.Systems()[0]
	value, _ := codes.Normalize(system, strings.TrimSuffix(text, "*"))
	return r.describeCode(codes.Code{System: system, Value: value})
}

func (r *run) describeCode(code codes.Code) string {
	for _, level := range r.Vocab.Levels(code.System) {
		if description := r.Vocab.Describe(level, code); description != "" {
			return description
		}
	}
	return ""
}
