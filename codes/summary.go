package codes

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Words that cannot start or end a title, and words that make no title without another.
var (
	prepositions = strings.Fields("as at by due for from in of on to with without following complicating involving")
	joiningWords = append(strings.Fields("a and or not the other unspecified specified elsewhere classified mention"), prepositions...)
	generalWords = strings.Fields("acute chronic disease diseases disorder disorders condition conditions syndrome " +
		"complication complications effect effects site status failure encounter use (current) left right type")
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
	for _, text := range children.at(parent + "9").all() {
		if strings.Contains(strings.ToLower(text), "unspecified") {
			return firstClause(text) + ", and related codes"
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

// sharedPhrase returns the longest of the [subjects] of four in five of the texts, or "".
func sharedPhrase(texts []string) string {
	const mostRead = 64
	read := min(len(texts), mostRead)
	counts := map[string]int{}
	best := ""
	for i := range read {
		for _, phrase := range subjects(texts[i*len(texts)/read]) {
			key := strings.ToLower(phrase)
			if counts[key]++; 5*counts[key] >= 4*read && len(phrase) > len(best) {
				best = phrase
			}
		}
	}
	if best == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(best)
	return string(unicode.ToUpper(first)) + best[size:]
}

// subjects returns the phrases that may name what a description is about. They start before its first
// preposition and end before a joining word: "Acute infarction of lateral wall" has "infarction", and
// neither "acute" nor "lateral wall".
func subjects(text string) []string {
	words := strings.Fields(firstClause(text))
	joining := func(i int) bool { return slices.Contains(joiningWords, strings.ToLower(words[i])) }
	var phrases []string
	for start := 0; start < len(words) && !slices.Contains(prepositions, words[start]); start++ {
		for end := start + 1; end <= len(words) && !joining(start); end++ {
			if !joining(end-1) && (end == len(words) || joining(end)) && weight(words[start:end]) > 0 {
				phrases = append(phrases, strings.Join(words[start:end], " "))
			}
		}
	}
	return phrases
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
