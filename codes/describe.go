package codes

import (
	"iter"
	"strings"
)

// Describe returns the description of a code, or of a group that [Vocab.Groups] gave for the level,
// or "" if the tables have none. Many tables describe only complete codes; an ICD category or cut code
// is then described by what its descendants' descriptions share.
func (v *Vocab) Describe(level Level, c Code) string {
	if title := chapterTitle(c); title != "" && (level == LevelChapter || strings.Contains(c.Value, "-")) {
		return title
	}
	if c.System == ATC && len(c.Value) == 1 && v.described(c) == "" {
		return atcGroups[c.Value]
	}
	if text := v.described(c); text != "" || c.System.OtherVersion() == "" || c.Value == "" {
		return text
	}
	for _, p := range v.descriptions[c.System] {
		if children := p.list().below(c.Value); children != "" {
			return summarize(c.Value, children)
		}
	}
	return ""
}

// described returns the description that the newest table gives a code.
func (v *Vocab) described(c Code) string {
	for _, p := range v.descriptions[c.System] {
		for _, text := range p.list().at(keyOf(c)).all() {
			return text
		}
	}
	return ""
}

// atcGroups names ATC's first level, which drug tables leave out.
var atcGroups = map[string]string{
	"A": "Alimentary tract and metabolism", "B": "Blood and blood-forming organs", "C": "Cardiovascular system",
	"D": "Dermatologicals", "G": "Genitourinary system and sex hormones", "H": "Systemic hormonal preparations",
	"J": "Anti-infectives for systemic use", "L": "Antineoplastic and immunomodulating agents",
	"M": "Musculoskeletal system", "N": "Nervous system", "P": "Antiparasitic products", "R": "Respiratory system",
	"S": "Sensory organs", "V": "Various",
}

// Codes yields the codes of a system that the tables describe, in order, with their descriptions.
func (v *Vocab) Codes(system System) iter.Seq2[Code, string] {
	return func(yield func(Code, string) bool) {
		for key, text := range v.allDescriptions(system).all() {
			if !yield(Code{system, key}, text) {
				return
			}
		}
	}
}

// allDescriptions merges a system's descriptions, the newest for each code.
func (v *Vocab) allDescriptions(system System) list {
	parts := v.descriptions[system]
	if len(parts) == 1 {
		return parts[0].list()
	}
	var b listBuilder
	seen := map[string]bool{}
	for _, p := range parts {
		for key, text := range p.list().all() {
			if !seen[key] {
				seen[key] = true
				b.add(key, text)
			}
		}
	}
	return b.list()
}

