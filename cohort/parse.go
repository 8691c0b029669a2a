package cohort

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/codes"
	"github.com/claimml/claimml/internal/yamldoc"
)

// Limits on a definition, far above what a published one needs.
const (
	maxSets  = 64 // the bits of a mask
	maxRules = 1000
	maxCount = 1000
)

// A parser builds a definition from its YAML.
type parser struct {
	yamldoc.Decoder
	definition *Definition
	named      map[string]codes.Set
	rules      int
}

// Parse reads the text of a definition file. An error starts with its line.
func Parse(text string) (*Definition, error) {
	d := &Definition{text: text}
	p := &parser{Decoder: yamldoc.Decoder{What: "definition"}, definition: d, named: map[string]codes.Set{}}
	root := p.Parse(text, formatVersion)
	var rule, exclude *yamldoc.Node
	p.Mapping(root, yamldoc.Keys{
		"version":     func(*yamldoc.Node) {},
		"name":        p.SetText(&d.name),
		"description": p.SetText(new(string)),
		"codes":       func(n *yamldoc.Node) { p.Pairs(n, p.nameSet) },
		"over":        func(n *yamldoc.Node) { d.episodes = choose(p, n, units) },
		"sex":         func(n *yamldoc.Node) { d.sex = choose(p, n, sexes) },
		"age":         func(n *yamldoc.Node) { d.ages = p.ages(n) },
		"rule":        func(n *yamldoc.Node) { rule = n },
		"exclude":     func(n *yamldoc.Node) { exclude = n },
	})
	switch {
	case d.name == "" || strings.ContainsFunc(d.name, unicode.IsControl):
		p.Failf(root.Line, "a definition needs a name on one line, as in name: diabetes")
	case rule == nil && exclude == nil && (len(p.named) > 0 || !d.ages.limited && d.sex == claims.UnknownSex):
		p.Failf(root.Line, "a definition needs a rule, as in rule: {codes: NAME}")
	}
	d.rule = p.optionalRule(rule)
	if exclude != nil {
		d.exclude = p.positiveRule(exclude)
	}
	if p.Err != nil {
		return nil, p.Err
	}
	d.evidence = d.rule.evidence()
	return d, nil
}

// optionalRule stands in any row for a missing rule.
func (p *parser) optionalRule(n *yamldoc.Node) *rule {
	if n == nil {
		return &rule{anyRow: true}
	}
	return p.positiveRule(n)
}

func (p *parser) nameSet(name string, line int, value *yamldoc.Node) {
	if name == "" || strings.ContainsAny(name, `:=,"`) {
		p.Failf(line, "%q cannot name a code set. Write NAME: SELECTOR, as in diabetes: icd10cm:E11*", name)
	}
	var fields []string
	p.Each(value, func(item *yamldoc.Node) {
		if fields = append(fields, p.Text(item)); value.Kind == yamldoc.List {
			p.checkField(fields, item.Line)
		}
	})
	p.named[name] = p.set(name+"="+strings.Join(fields, ","), value.Line)
}

// checkField reports a fault in the last of a list's fields on its own line. A field with no system
// has that of an earlier one, and is checked with the whole list.
func (p *parser) checkField(fields []string, line int) {
	if last := fields[len(fields)-1]; len(fields) == 1 || strings.Contains(last, ":") {
		p.set(last, line)
	}
}

func (p *parser) set(selector string, line int) codes.Set {
	set, err := codes.ParseSet(selector)
	if err != nil {
		p.Failf(line, "%v", err)
	}
	return set
}

// mask returns the bits of the sets that n names or spells out.
func (p *parser) mask(n *yamldoc.Node) (mask uint64) {
	p.Each(n, func(item *yamldoc.Node) {
		text := p.Text(item)
		set, known := p.named[text]
		if !known && !strings.Contains(text, ":") {
			p.Failf(item.Line, "no code set is named %q. Give a selector such as icd10cm:E11*, or a name from codes (%s)",
				text, cmp.Or(yamldoc.SortedKeys(p.named), "it has none"))
		} else if !known {
			set = p.set(text, item.Line)
		}
		sets := &p.definition.sets
		bit := slices.IndexFunc(*sets, func(s codes.Set) bool { return s.Name() == set.Name() && s.Selector() == set.Selector() })
		if bit < 0 {
			bit, *sets = len(*sets), append(*sets, set)
		}
		if bit >= maxSets {
			p.Failf(item.Line, "a definition may use at most %d code sets. Join some into one", maxSets)
		}
		mask |= 1 << bit
	})
	if mask == 0 {
		p.Failf(n.Line, "the list of code sets is empty")
	}
	return mask
}

// positiveRule reads a rule that stands where none may not.
func (p *parser) positiveRule(n *yamldoc.Node) *rule {
	r := p.rule(n)
	if r.kind == noneRule {
		p.Failf(n.Line, "none has no date of its own. Put it in an all beside another rule, or use exclude")
	}
	return r
}

func (p *parser) rule(n *yamldoc.Node) *rule {
	r := &rule{}
	if p.rules++; p.rules > maxRules {
		p.Failf(n.Line, "a definition may have at most %d rules", maxRules)
	}
	if n.Kind != yamldoc.Mapping {
		if n.Kind == yamldoc.List {
			p.Failf(n.Line, "a list of rules needs any: or all: before it")
		}
		r.codes = p.mask(n)
		return r
	}
	group := func(k kind) func(*yamldoc.Node) { return func(n *yamldoc.Node) { p.group(r, k, n) } }
	p.checkCommas(n)
	p.Mapping(n, yamldoc.Keys{
		"any": group(anyRule), "all": group(allRule), "none": group(noneRule),
		"codes":         func(n *yamldoc.Node) { r.codes = p.mask(n) },
		"setting":       func(n *yamldoc.Node) { r.settings = chooseAll(p, n, settings) },
		"age":           func(n *yamldoc.Node) { r.ages = p.ages(n) },
		"sex":           func(n *yamldoc.Node) { r.sex = choose(p, n, sexes) },
		"count":         func(n *yamldoc.Node) { r.count = p.count(n) },
		"same":          func(n *yamldoc.Node) { r.same = chooseAll(p, n, sharings) },
		"within":        func(n *yamldoc.Node) { r.within, r.limited = p.days(n, 0), true },
		"apart":         func(n *yamldoc.Node) { r.apart, r.spaced = p.days(n, 0), true },
		"ordered":       p.SetBool(&r.ordered),
		"washout":       func(n *yamldoc.Node) { r.washout = p.days(n, 1) },
		"washout-codes": func(n *yamldoc.Node) { r.washoutCodes = p.mask(n) },
	})
	if r.washout > 0 && r.washoutCodes == 0 {
		r.washoutCodes = r.evidence()
	}
	p.check(r, n)
	if r.kind == allRule {
		r.passTimingToNone()
	}
	p.definition.stays = p.definition.stays || r.same&sameStay != 0
	p.definition.washouts = p.definition.washouts || r.washout > 0
	return r
}

// checkCommas explains the key without a value that YAML makes of {codes: icd9cm:250*,2510}.
func (p *parser) checkCommas(n *yamldoc.Node) {
	for i := 1; i < len(n.Keys) && i < len(n.Items); i++ {
		if value := n.Items[i]; value.Kind == yamldoc.Scalar && value.Text == "" && n.Keys[i].Line == n.Keys[i-1].Line {
			p.Failf(n.Keys[i].Line, "%q has no value. Within braces, put a selector with commas in quotes, and a list in [ ]", n.Keys[i].Text)
		}
	}
}

func (p *parser) group(r *rule, k kind, n *yamldoc.Node) {
	if r.kind != findRule {
		p.Failf(n.Line, "a rule has only one of any, all and none. Put one inside the other")
	}
	r.kind = k
	var negative []*rule
	p.Each(n, func(item *yamldoc.Node) {
		if k != allRule {
			r.parts = append(r.parts, p.positiveRule(item))
		} else if part := p.rule(item); part.kind == noneRule {
			negative = append(negative, part)
		} else {
			r.parts = append(r.parts, part)
		}
	})
	if len(r.parts) == 0 {
		p.Failf(n.Line, "this needs at least one rule that is not a none")
	}
	r.parts = append(r.parts, negative...)
}

// check refuses keys that do not go together, rather than let one be ignored.
func (p *parser) check(r *rule, n *yamldoc.Node) {
	finds := r.codes != 0 || r.settings != 0 || r.ages.limited || r.sex != claims.UnknownSex
	relates := r.kind == allRule || r.kind == noneRule
	fail := func(message string, keys ...string) {
		line := n.Line
		if i := slices.IndexFunc(n.Keys, func(k *yamldoc.Node) bool { return slices.Contains(keys, k.Text) }); i >= 0 {
			line = n.Keys[i].Line
		}
		p.Failf(line, "%s", message)
	}
	switch {
	case r.kind == findRule && !finds:
		fail("a rule needs codes, a setting, an age or a sex; or any or all")
	case r.kind != findRule && finds:
		fail("codes, setting, age and sex cannot stand beside any, all or none. Put them in the rules within", "codes", "setting", "age", "sex")
	case relates && r.count > 0:
		fail("count cannot stand beside all or none. Write count beside an any that holds this rule", "count")
	case !relates && (r.same != 0 || r.ordered):
		fail("same and ordered relate the rules of an all. Write them beside all:", "same", "ordered")
	case !relates && r.count < 2 && r.windowed():
		fail("within and apart need a count of 2 or more, or an all, beside them", "within", "apart")
	case r.kind == allRule && len(r.parts) < 2 && r.timing != timing{}:
		fail("an all of one rule has nothing to relate", "same", "within", "apart", "ordered")
	case r.same != 0 && r.windowed():
		fail("same cannot stand beside within, apart or ordered", "same")
	case r.same&sameEpisode != 0 && !p.definition.episodes:
		fail("same: episode needs over: episodes", "same")
	case r.limited && r.apart*max(r.count-1, 1) > r.within:
		fail("no matches can be so far apart and yet within so few days", "within")
	case r.kind == noneRule && (r.spaced || r.ordered || r.washout > 0):
		fail("none takes only same or within", "apart", "ordered", "washout")
	case r.washout == 0 && r.washoutCodes != 0:
		fail("washout-codes needs a washout, as in washout: 60d", "washout-codes")
	case r.washout > 0 && r.washoutCodes == 0:
		fail("this rule has no codes to wash out. Name them with washout-codes", "washout")
	}
}

// passTimingToNone gives each none that has no timing of its own the same or within of its all.
func (r *rule) passTimingToNone() {
	for _, part := range r.parts {
		if part.kind == noneRule && part.timing == (timing{}) {
			part.timing = timing{same: r.same, limited: r.limited, within: r.within}
		}
	}
}

// evidence returns the sets that count towards a match.
func (r *rule) evidence() uint64 {
	mask := r.codes
	for _, part := range r.parts {
		if part.kind != noneRule {
			mask |= part.evidence()
		}
	}
	return mask
}
