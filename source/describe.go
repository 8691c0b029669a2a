package source

import (
	"cmp"
	"fmt"
	"slices"
)

// describe says, a sentence each, how the files are read. It names files without their folders.
func (p *plan) describe() (sentences []string) {
	said := map[string]bool{}
	say := func(format string, args ...any) {
		if sentence := fmt.Sprintf(format, args...); !said[sentence] {
			sentences, said[sentence] = append(sentences, sentence), true
		}
	}
	for _, t := range p.layout.tables {
		var names []string
		for _, in := range p.inputs {
			if in.layout == t && (names == nil || names[len(names)-1] != in.name()) {
				names = append(names, in.name())
			}
		}
		if names != nil {
			say("Read as %s: %s.", cmp.Or(t.name, "claims"), listed(names))
		}
	}
	for _, in := range p.inputs {
		if in.layout == nil {
			say("Read to look up values: %s.", in.name())
		}
		if in.program != nil {
			say("The columns of %s are placed by %s.", in.name(), in.program.path)
		}
		if others := in.table.OtherSheets; others != nil {
			say("Of %s, the sheet %s is read, and not %s.", in.name(), in.table.Sheet, listed(others))
		}
		if in.unread != nil && (p.drafted || p.layout.name == "events") {
			say("Columns that are not read: %s.", listed(in.unread))
		}
	}
	sentences = append(sentences, p.layout.notes...)
	if len(p.unused) > 0 {
		var names []string
		for _, m := range p.unused {
			names = append(names, m.Name)
		}
		say("Files that are not read: %s.", listed(slices.Compact(names)))
	}
	return sentences
}
