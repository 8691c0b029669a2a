package cohort

import (
	"context"
	_ "embed" // for the built-in definition
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/claimml/claimml/codes"
	"github.com/claimml/claimml/internal/yamldoc"
)

// Anaphylaxis is the text of the built-in case definition, with the rule of Walsh and others (2013).
//
//go:embed builtin/anaphylaxis.yaml
var Anaphylaxis string

const (
	// maxExpertRules is far more than a report can set side by side.
	maxExpertRules = 16
	// shortestStem keeps a stem from matching most descriptions.
	shortestStem = 3
)

// A CaseDefinition says which codes mark an outcome, its treatment and its look-alikes, and which
// rules experts use to find it. It is read-only, and safe for concurrent use.
type CaseDefinition struct {
	Name, Description string
	// Case is never empty. Filter holds further codes that give the outcome away.
	Case, Treatment, Mimic, Filter codes.Set
	// Stems, in lower case, give the outcome away wherever a description holds one.
	Stems []string
	// Rules are the expert rules. The first is the one that a model builds on.
	Rules []*Definition

	text string
}

// LoadCases returns the built-in case definition of that name, or reads a file.
func LoadCases(ctx context.Context, nameOrFile string) (*CaseDefinition, error) {
	info, err := os.Stat(nameOrFile)
	if strings.EqualFold(nameOrFile, "anaphylaxis") && (err != nil || info.IsDir()) {
		return ParseCases(Anaphylaxis)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no definition file %s, and the only built-in definition is anaphylaxis", nameOrFile)
	}
	text, err := readText(ctx, nameOrFile)
	if err != nil {
		return nil, err
	}
	d, err := ParseCases(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", nameOrFile, err)
	}
	return d, nil
}

// NewCases returns the definition that has only code sets and stems. All but the first may be empty.
func NewCases(caseCodes, treatment, mimic codes.Set, stems ...string) (*CaseDefinition, error) {
	d := CaseDefinition{Name: caseCodes.Name(), Case: caseCodes, Treatment: treatment, Mimic: mimic, Stems: stems}
	return ParseCases(d.Draft(d.Name, ""))
}

// Draft returns the text of a definition file that has d's code sets and stems, and no rule yet.
// It names each of those sets after its key, and the further sets by their own names.
func (d *CaseDefinition) Draft(name, description string, further ...codes.Set) string {
	var b, keys strings.Builder
	fmt.Fprintf(&b, "version: %d\nname: %s\n", formatVersion, strconv.Quote(name))
	if description != "" {
		fmt.Fprintf(&b, "description: %s\n", strconv.Quote(description))
	}
	b.WriteString("over: episodes\ncodes:\n")
	for _, role := range d.roles() {
		if !role.set.Empty() {
			fmt.Fprintf(&b, "  %s: %s\n", role.key, strconv.Quote(role.set.Selector()))
			fmt.Fprintf(&keys, "%s: %[1]s\n", role.key)
		}
	}
	for _, set := range further {
		fmt.Fprintf(&b, "  %s: %s\n", strconv.Quote(set.Name()), strconv.Quote(set.Selector()))
	}
	b.WriteString(keys.String())
	if len(d.Stems) > 0 {
		quoted := make([]string, len(d.Stems))
		for i, stem := range d.Stems {
			quoted[i] = strconv.Quote(stem)
		}
		fmt.Fprintf(&b, "stems: [%s]\n", strings.Join(quoted, ", "))
	}
	return b.String()
}

// A caseRole is a key of the file, and the set that it gives.
type caseRole struct {
	key string
	set *codes.Set
}

func (d *CaseDefinition) roles() []caseRole {
	return []caseRole{{"case", &d.Case}, {"treatment", &d.Treatment}, {"mimic", &d.Mimic}, {"filter", &d.Filter}}
}

// ParseCases reads the text of a case definition file. An error starts with its line.
func ParseCases(text string) (*CaseDefinition, error) {
	d, shared := &CaseDefinition{text: text}, Definition{text: text}
	p := &parser{Decoder: yamldoc.Decoder{What: "definition"}, named: map[string]codes.Set{}}
	root := p.Parse(text, formatVersion)
	// These wait until the names of the code sets are known.
	later := map[string]*yamldoc.Node{}
	keys := yamldoc.Keys{
		"version":     func(*yamldoc.Node) {},
		"name":        p.SetText(&d.Name),
		"description": p.SetText(&d.Description),
		"codes":       func(n *yamldoc.Node) { p.Pairs(n, p.nameSet) },
		"over":        func(n *yamldoc.Node) { shared.episodes = choose(p, n, units) },
		"stems":       func(n *yamldoc.Node) { d.Stems = p.stems(n) },
	}
	for _, key := range []string{"case", "treatment", "mimic", "filter", "rule", "rules"} {
		keys[key] = func(n *yamldoc.Node) { later[key] = n }
	}
	p.Mapping(root, keys)
	if d.Name == "" || strings.ContainsFunc(d.Name, unicode.IsControl) {
		p.Failf(root.Line, "a definition needs a name on one line, as in name: anaphylaxis")
	}
	if later["case"] == nil {
		p.Failf(root.Line, "a case definition needs its case codes, as in case: icd10cm:T78.2XXA")
	}
	for _, role := range d.roles() {
		if n := later[role.key]; n != nil {
			*role.set = p.union(role.key, n)
		}
	}
	d.Rules = p.expertRules(shared, later["rule"], later["rules"])
	if p.Err != nil {
		return nil, p.Err
	}
	return d, nil
}

func (p *parser) stems(n *yamldoc.Node) (stems []string) {
	p.Each(n, func(item *yamldoc.Node) {
		stem := strings.ToLower(strings.TrimSpace(p.Text(item)))
		if len(stem) < shortestStem || strings.ContainsAny(stem, ",*") {
			p.Failf(item.Line, "%.40q is no stem. Give at least %d letters and no asterisk, and a list as [allerg, anaph]", stem, shortestStem)
		}
		stems = append(stems, stem)
	})
	return stems
}

// union returns one set of all that n names or spells out.
func (p *parser) union(name string, n *yamldoc.Node) codes.Set {
	p.definition = &Definition{}
	var selectors []string
	mask := p.mask(n)
	for _, set := range p.definition.setsIn(mask) {
		selectors = append(selectors, set.Selector())
	}
	return p.set(name+"="+strings.Join(selectors, ","), n.Line)
}

// expertRules reads one rule or several named ones, either of which may be nil.
func (p *parser) expertRules(shared Definition, one, named *yamldoc.Node) (rules []*Definition) {
	add := func(name string, line int, n *yamldoc.Node) {
		if name == "" || strings.ContainsFunc(name, unicode.IsControl) || len(rules) == maxExpertRules {
			p.Failf(line, "give at most %d rules, each with a name on one line", maxExpertRules)
			return
		}
		d := shared
		d.name, p.definition = name, &d
		d.rule = p.positiveRule(n)
		d.evidence = d.rule.evidence()
		rules = append(rules, &d)
	}
	switch {
	case one != nil && named != nil:
		p.Failf(one.Line, "give rule or rules, not both")
	case one != nil:
		add("expert", one.Line, one)
	case named != nil:
		p.Pairs(named, add)
	}
	return rules
}

// Sets returns each distinct code set that the definition uses, the case codes first.
func (d *CaseDefinition) Sets() []codes.Set {
	all := []codes.Set{d.Case, d.Treatment, d.Mimic, d.Filter}
	for _, rule := range d.Rules {
		all = append(all, rule.sets...)
	}
	var sets []codes.Set
	for _, set := range all {
		if !set.Empty() && !slices.ContainsFunc(sets, func(s codes.Set) bool { return s.Selector() == set.Selector() }) {
			sets = append(sets, set)
		}
	}
	return sets
}

// String returns the definition as the text of a file.
func (d *CaseDefinition) String() string { return d.text }

// MarshalJSON returns the whole definition, which needs no file to be read back.
func (d *CaseDefinition) MarshalJSON() ([]byte, error) { return json.Marshal(stored{YAML: d.text}) }

// UnmarshalJSON reads what [CaseDefinition.MarshalJSON] wrote.
func (d *CaseDefinition) UnmarshalJSON(data []byte) error {
	var s stored
	if err := json.Unmarshal(data, &s); err != nil {
		return err
	}
	parsed, err := ParseCases(s.YAML)
	if err != nil {
		return fmt.Errorf("case definition: %w", err)
	}
	*d = *parsed
	return nil
}
