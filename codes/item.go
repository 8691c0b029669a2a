package codes

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

type itemKind uint8

const (
	exactItem itemKind = iota
	patternItem
	rangeItem
	noItem // "none": the system is accounted for, and has no code in the set
)

// An item is one code, pattern or range of a selector, in normal form.
type item struct {
	system    System
	kind      itemKind
	low, high string // low is also the code or the pattern
}

func parseItem(system System, text string) (item, error) {
	it := item{system: system}
	var err error
	low, high, hyphen := strings.Cut(strings.NewReplacer("–", "-", "—", "-").Replace(text), "-")
	switch {
	case text == "":
		err = errors.New("a code is missing after a colon or beside a comma")
	case text[0] == '"':
		if it.low, err = strconv.Unquote(text); err != nil || trim(it.low) == "" {
			return it, fmt.Errorf("%s is not one code in double quotes", text)
		}
		if system.Known() {
			it.low, err = parseCode(system, it.low)
		}
	case system.OtherVersion() != "" && strings.EqualFold(text, "none"):
		it.kind = noItem
	case hyphen && low != "" && strings.Trim(high, "-") != "" && hasRanges(system):
		return parseRange(system, low, high)
	case strings.Contains(text, "*"):
		it.kind = patternItem
		it.low, err = parsePattern(system, text)
	default:
		it.low, err = parseCode(system, text)
	}
	it.low = keyOf(Code{system, it.low})
	return it, err
}

// hasRanges reports whether a hyphen makes a range. Elsewhere it is part of a code.
func hasRanges(system System) bool { return system.Known() && system != NDC && system != Person }

func parseCode(system System, text string) (string, error) {
	value, form := Normalize(system, text)
	switch form {
	case Clean, Repaired:
		return value, nil
	case Ambiguous:
		return "", fmt.Errorf("the NDC %s has ten digits and can be read three ways: write its hyphens, or all 11 digits", text)
	case NoCode:
		return "", fmt.Errorf("%q marks an empty cell, and is no code", text)
	}
	if other := system.OtherVersion(); other != "" {
		if _, ok := wellFormed(other, text); ok && !strings.HasSuffix(value, "X") {
			return "", fmt.Errorf("%q is not a code of %s: did you mean %s:%s?", text, system.Title(), other, text)
		}
	}
	return "", fmt.Errorf("%q is not a code of %s: put commas between codes, and write * for any characters", text, system.Title())
}

func parseRange(system System, low, high string) (item, error) {
	it := item{system: system, kind: rangeItem}
	var err error
	if it.low, err = parseCode(system, strings.TrimRight(low, "* ")); err != nil {
		return it, err
	}
	if it.high, err = parseCode(system, strings.TrimRight(high, "* ")); err != nil {
		return it, err
	}
	if !it.between(it.low) {
		return it, fmt.Errorf("the range %s-%s runs backwards: write both ends in full, the lower first", low, high)
	}
	// 428.00-428.99 is meant to start at 428.0, which has no fifth digit.
	for (system == ICD9CM || system == ICD10CM) && len(it.low) > categoryLength(system, it.low) &&
		strings.HasSuffix(it.low, "0") && builtinList(system).from(it.low) == "" {
		it.low = it.low[:len(it.low)-1]
	}
	return it, nil
}

// parsePattern normalises what it can of a code with asterisks. Zeros are restored only in a part
// that a point or hyphen shows to be whole: 38.* is 038*, but 38* stays.
func parsePattern(system System, text string) (string, error) {
	text = trim(text)
	if !system.Known() || system == Person {
		return strings.ToLower(text), nil
	}
	pattern := strings.ToUpper(text)
	switch head, tail, dotted := strings.Cut(pattern, "."); {
	case dotted && (system == ICD9CM || system == ICD9PCS) && !strings.Contains(head, "*"):
		if _, err := parseCode(system, head+"."); err != nil {
			return "", err
		}
		pattern = padCategory(system, head) + tail
	case dotted && system.nested():
		pattern = head + tail
	case system == NDC:
		parts := strings.SplitN(pattern, "-", len(ndcWidths))
		for i, part := range parts {
			if isDigits(part) {
				parts[i] = zeroPad(part, ndcWidths[i])
			}
		}
		pattern = strings.Join(parts, "")
	case system.numbered():
		pattern = strings.TrimLeft(pattern, "0")
	}
	if !all(pattern, func(r rune) bool { return r == '*' || isDigit(r) || 'A' <= r && r <= 'Z' }) {
		return "", fmt.Errorf("%q is not a pattern of %s codes: put commas between codes", text, system.Title())
	}
	if first := rune(pattern[0]); system == ICD10CM && isDigit(first) ||
		system == ICD9CM && !isDigit(first) && !strings.ContainsRune("EV*", first) {
		return "", fmt.Errorf("no %s code starts with %c: did you mean %s:%s?", system.Title(), first, system.OtherVersion(), text)
	}
	return pattern, nil
}

func (it item) matches(key string) bool {
	switch it.kind {
	case exactItem:
		return key == it.low
	case patternItem:
		return glob(it.low, key)
	case rangeItem:
		return it.spans(key)
	}
	return false
}

// spans reports whether a range holds a code and, if the code is cut, all that it may stand for.
func (it item) spans(key string) bool {
	if !it.between(key) {
		return false
	}
	if len(key) < len(it.high) && strings.HasPrefix(it.high, key) {
		for child := range builtinList(it.system).below(key).keys() {
			if !it.between(child) {
				return false
			}
		}
	}
	return true
}

// between reports whether a code sorts within a range.
func (it item) between(key string) bool {
	switch {
	case it.system.numbered() || it.system == RxNorm || it.system == SNOMED:
		return isDigits(key) && compareNumbers(it.low, key) <= 0 && compareNumbers(key, it.high) <= 0
	case it.system == HCPCS && hcpcsSuffix(key) != hcpcsSuffix(it.low):
		return false // 0042T sorts among the anaesthesia codes, and is not one
	}
	return it.low <= key && (key <= it.high || strings.HasPrefix(key, it.high))
}

// compareNumbers orders numbers written without leading zeros.
func compareNumbers(a, b string) int {
	if len(a) != len(b) {
		return len(a) - len(b)
	}
	return strings.Compare(a, b)
}

// hcpcsSuffix returns the letter that ends some CPT codes, or "".
func hcpcsSuffix(value string) string {
	if len(value) != 5 || isDigits(value[4:]) {
		return ""
	}
	return value[4:]
}

// glob reports whether text matches a pattern that has at least one asterisk.
func glob(pattern, text string) bool {
	head, pattern, _ := strings.Cut(pattern, "*")
	text, ok := strings.CutPrefix(text, head)
	for ok {
		piece, rest, more := strings.Cut(pattern, "*")
		if !more {
			return strings.HasSuffix(text, piece)
		}
		_, text, ok = strings.Cut(text, piece)
		pattern = rest
	}
	return false
}

// stem returns the code, the low end of the range, or the pattern up to its first asterisk.
func (it item) stem() string {
	if it.kind == patternItem {
		stem, _, _ := strings.Cut(it.low, "*")
		return stem
	}
	return it.low
}

// String returns the item as a selector writes it, without its system.
func (it item) String() string {
	switch it.kind {
	case rangeItem:
		return it.low + "-" + it.high
	case noItem:
		return "none"
	case exactItem:
		return quoteIfNeeded(it.low)
	}
	return it.low
}
