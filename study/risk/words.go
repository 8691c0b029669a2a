package risk

import (
	"fmt"
	"strings"

	"github.com/claimml/claimml/codes"
	"github.com/claimml/claimml/features"
	"github.com/claimml/claimml/model"
)

// inWords lists items as "a, b and c".
func inWords[T ~string](items []T) string {
	var text strings.Builder
	for i, item := range items {
		switch {
		case i > 0 && i == len(items)-1:
			text.WriteString(" and ")
		case i > 0:
			text.WriteString(", ")
		}
		text.WriteString(string(item))
	}
	return text.String()
}

// titled returns "description (name)", or the name alone.
func titled(description, name string) string {
	if description == "" {
		return name
	}
	return description + " (" + name + ")"
}

// counted returns "1 code" or "2 codes".
func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func (t *Target) title() string { return titled(t.Description, t.Outcome.Name()) }

// nameColumn returns a column in words, and its code as people write it: "ICD-9-CM 357.2".
func nameColumn(m *model.Model, column features.Column) (description, code string) {
	description = m.Describe(column)
	if column.Demographic != "" {
		return strings.ToUpper(description[:1]) + description[1:], ""
	}
	feature := column.Feature
	switch feature.Level {
	case codes.LevelChapter:
		return description, feature.Code.System.Title() + " " + feature.Code.Value
	case codes.LevelCategory, codes.LevelSubcategory:
		return description, feature.Code.System.Title() + " " + feature.Code.Dotted() + "*"
	}
	return description, feature.Code.System.Title() + " " + feature.Code.Dotted()
}
