package report

import (
	"strconv"

	"github.com/claimml/claimml/metrics"
)

// DefaultMinCell is the smallest count, but for 0, that the CMS cell-size rule allows.
const DefaultMinCell = 11

// Withheld stands for a suppressed count or figure. It is the same for a small count as for one
// that is suppressed to protect it, since telling them apart would narrow both down.
const Withheld = "*"

// A Rule says which counts may be shown. The zero value is the CMS rule.
type Rule struct {
	// MinCell is the smallest positive count that is shown; 1 shows all. Default [DefaultMinCell].
	MinCell int
	// Private says that the output is for the data's owner alone. It shows every count, and may
	// show single patients.
	Private bool
}

// Private is the rule for what is written under private/.
var Private = Rule{Private: true}

// Smallest returns the smallest positive count that the rule shows.
func (r Rule) Smallest() int {
	switch {
	case r.Private:
		return 1
	case r.MinCell <= 0:
		return DefaultMinCell
	}
	return r.MinCell
}

// Small reports whether any of the counts is too small to show. Zero is not.
func (r Rule) Small(counts ...int) bool {
	for _, n := range counts {
		if n > 0 && n < r.Smallest() {
			return true
		}
	}
	return false
}

// Count returns a count that stands alone. If it is part of a total that is shown, use
// [Rule.Share], [Rule.Parts] or [Rule.Cross].
func (r Rule) Count(n int) Count { return count(n, r.Small(n)) }

// Share returns a part of a whole, and its percentage with an interval for independent rows.
// Both are suppressed if the part or the rest is small.
func (r Rule) Share(part, whole int) (Count, Figure) {
	c := count(part, r.Small(part, whole-part, whole))
	return c, Percent(metrics.Proportion(part, whole)).Unless(c)
}

// A Count is a number of patients, encounters or charts, or the fact that it is suppressed.
// Suppressed, it is [Withheld] as text and in CSV, and null in JSON.
type Count struct {
	n          int
	suppressed bool
}

// Suppressed is the count that is not shown.
var Suppressed = Count{suppressed: true}

func count(n int, suppressed bool) Count {
	if suppressed {
		return Suppressed
	}
	return Count{n: n}
}

// Value returns the number, unless it is suppressed.
func (c Count) Value() (n int, shown bool) { return c.n, !c.suppressed }

// InWords returns the count for use before a noun in a sentence, where a bare asterisk would not read.
func (c Count) InWords() string {
	if c.suppressed {
		return "a suppressed number of"
	}
	return c.String()
}

// Suppressed reports whether the number is withheld.
func (c Count) Suppressed() bool { return c.suppressed }

// Unless returns c, suppressed if any of the others is.
func (c Count) Unless(others ...Count) Count {
	return count(c.n, c.suppressed || anySuppressed(others))
}

// String returns the count as 8,369.
func (c Count) String() string {
	if c.suppressed {
		return Withheld
	}
	return withCommas(strconv.Itoa(c.n))
}

// MarshalJSON writes a number, or null.
func (c Count) MarshalJSON() ([]byte, error) {
	if c.suppressed {
		return []byte("null"), nil
	}
	return strconv.AppendInt(nil, int64(c.n), 10), nil
}

func (c Count) content() content {
	if c.suppressed {
		return withheldContent
	}
	return content{Main: c.String(), Numeric: true, fields: []string{strconv.Itoa(c.n)}}
}

// Of returns a cell with the count and, on the page, its percentage of a whole: 1,204 (14.4%).
// Both counts must come from one call of the rule, or be safe to show together.
func (c Count) Of(whole Count) Cell { return countOf{c, whole} }

type countOf struct{ part, whole Count }

func (c countOf) content() content {
	cell := c.part.content()
	if !c.part.suppressed && c.whole.n > 0 {
		cell.Aside = Percent(Exact(float64(c.part.n) / float64(c.whole.n))).Brief()
	}
	return cell
}

func anySuppressed(counts []Count) bool {
	for _, c := range counts {
		if c.suppressed {
			return true
		}
	}
	return false
}
