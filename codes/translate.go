package codes

import (
	"maps"
	"slices"
)

// Translate returns the set with its equivalents in another ICD version added, by the General
// Equivalence Mappings. It maps forwards and backwards, as neither direction alone finds every
// equivalent. The result is a draft for a person to review. It reports false without the GEMs.
func (v *Vocab) Translate(s Set, to System) (Set, bool) {
	from := to.OtherVersion()
	found := map[string]bool{}
	var universe listBuilder
	for _, p := range v.translations {
		if p.From != from && p.From != to {
			continue
		}
		for source, target := range p.list().all() {
			if p.From == to {
				source, target = target, source
			}
			if target == "" {
				continue
			}
			universe.add(target, "")
			if source != "" && v.Match(s, Code{from, source}) == Inside {
				found[target] = true
			}
		}
	}
	if len(universe.lines) == 0 {
		return Set{}, false
	}
	for key := range builtinList(to).keys() {
		universe.add(key, "")
	}
	added := abridge(to, found, universe.list())
	if len(added) == 0 {
		added = []item{{system: to, kind: noItem}}
	}
	return setOfItems(s.name, slices.Concat(s.items, added)), true
}

// abridge returns items for the chosen codes. An ancestor with an asterisk stands for them wherever
// all its descendants in the universe are chosen.
func abridge(system System, chosen map[string]bool, universe list) []item {
	wholes := map[string]bool{}
	whole := func(prefix string) bool {
		if _, known := wholes[prefix]; !known {
			wholes[prefix] = !slices.ContainsFunc(leaves(universe.from(prefix)), func(key string) bool { return !chosen[key] })
		}
		return wholes[prefix]
	}
	var items []item
	for _, key := range slices.Sorted(maps.Keys(chosen)) {
		if len(items) > 0 && items[len(items)-1].matches(key) {
			continue
		}
		it := item{system: system, low: key}
		if system == ATC && len(key) < 7 { // a class, whose drugs the tables need not describe
			it.kind, it.low = patternItem, key+"*"
		}
		for n := categoryLength(system, key); system.OtherVersion() != "" && n <= len(key); n++ {
			if below := universe.below(key[:n]); below != "" && whole(key[:n]) {
				it.kind, it.low = patternItem, key[:n]+"*"
				break
			}
		}
		items = append(items, it)
	}
	return items
}
