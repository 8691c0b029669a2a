package codes

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Words that cannot start or end a title, and words that make no title without another.
var (
	joiningWords = strings.Fields("a and as at by due for from in not of on or the to with without other " +
		"unspecified specified elsewhere classified mention type left right following complicating involving born")
	generalWords = strings.Fields("acute chronic disease diseases disorder disorders condition conditions syndrome " +
		"complication complications effect effects site status failure encounter use (current)")
)

// summarize describes a parent that has no title from its descendants' descriptions: by a phrase that
// most of them have, or else by examples.
func summarize(parent string, children list) string {
	texts := children.values()
	if len(texts) == 1 {
		return texts[0]
	}
	if phrase := sharedPhrase(texts); phrase != "" {
		return phrase
	}
	// By ICD's convention, the child that ends in 9 is the parent's condition, unspecified.
	for _, ending := range []string{"9", "90"} {
		for _, text := range children.at(parent + ending).all() {
			if strings.Contains(strings.ToLower(text), "unspecified") {
				return firstClause(text) + ", and related codes"
			}
		}
	}
	var examples []string
	for rest := children; rest != "" && len(examples) < 2; {
		branch := string(rest[:len(parent)+1])
		lines := rest.from(branch)
		rest = rest[len(lines):]
		example := sharedPhrase(lines.values())
		if example == "" {
			example = firstClause(lines.values()[0])
		}
		if !slices.Contains(examples, example) {
			examples = append(examples, example)
		}
	}
	return "Includes: " + strings.Join(examples, "; ")
}

// firstClause returns a description up to its first comma, unless that would leave only "Other".
func firstClause(text string) string {
	if clause, _, _ := strings.Cut(text, ", "); weight(strings.Fields(clause)) > 0 {
		return clause
	}
	return text
}

// sharedPhrase returns the weightiest phrase in the first clause of four in five of the texts, or "".
func sharedPhrase(texts []string) string {
	const mostRead = 64
	type tally struct {
		words        []string
		texts, last  int
		starts, ends bool
	}
	var order []*tally
	tallies := map[string]*tally{}
	read := min(len(texts), mostRead)
	for i := range read {
		words := strings.Fields(firstClause(texts[i*len(texts)/read]))
		for start := range words {
			for end := start + 1; end <= len(words); end++ {
				key := strings.ToLower(strings.Join(words[start:end], " "))
				t := tallies[key]
				if t == nil {
					t = &tally{words: words[start:end], last: -1}
					tallies[key], order = t, append(order, t)
				}
				if t.last != i {
					t.texts, t.last = t.texts+1, i
				}
				t.starts, t.ends = t.starts || start == 0, t.ends || end == len(words)
			}
		}
	}
	var best []string
	for _, t := range order {
		if 5*t.texts < 4*read || len(t.words) <= len(best) {
			continue
		}
		// One word is a title only where it can be a whole description's noun.
		stands := t.starts || t.ends && (len(t.words) > 1 || isNoun(t.words[0], texts))
		if stands && isPhrase(t.words) && weight(t.words) > 0 {
			best = t.words
		}
	}
	if best == nil {
		return ""
	}
	title := strings.Join(best, " ")
	first, size := utf8.DecodeRuneInString(title)
	return string(unicode.ToUpper(first)) + title[size:]
}

// isNoun reports whether the word is never the object of a preposition, as "scalp" is in "Bite of scalp".
func isNoun(word string, texts []string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool {
		return strings.Contains(text, " of "+word) || strings.Contains(text, " in "+word)
	})
}

func isPhrase(words []string) bool {
	return !slices.Contains(joiningWords, strings.ToLower(words[0])) &&
		!slices.Contains(joiningWords, strings.ToLower(words[len(words)-1]))
}

// weight counts the words that say something.
func weight(words []string) int {
	n := 0
	for _, word := range words {
		if word = strings.ToLower(word); !slices.Contains(generalWords, word) && !slices.Contains(joiningWords, word) {
			n++
		}
	}
	return n
}
