package cohort

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/internal/yamldoc"
)

// The words that a definition may use.
var (
	units    = map[string]bool{"encounters": false, "episodes": true}
	sexes    = map[string]claims.Sex{"f": claims.Female, "female": claims.Female, "m": claims.Male, "male": claims.Male}
	sharings = map[string]sharing{"day": sameDay, "stay": sameStay, "encounter": sameEncounter, "episode": sameEpisode}
	settings = func() map[string]uint8 {
		bits := map[string]uint8{"unknown": 1 << claims.UnknownSetting}
		for s := claims.Other; s <= claims.Inpatient; s++ {
			bits[s.String()] = 1 << s
		}
		return bits
	}()
)

// maxDays is the longest period: a hundred years.
const maxDays = 36_500

// ParseDays reads a period such as "30d" or "30 days", and returns its days. Months and years are
// refused, since their lengths vary.
func ParseDays(text string) (int, error) {
	number := strings.TrimRight(text, "daysDAYS")
	unit := strings.ToLower(text[len(number):])
	days, err := strconv.Atoi(strings.TrimSpace(number))
	if err != nil || days < 0 || days > maxDays || unit != "d" && unit != "day" && unit != "days" {
		return 0, fmt.Errorf("%.40q is no period. Give up to %d days, as in 365d", text, maxDays)
	}
	return days, nil
}

func choose[V any](p *parser, n *yamldoc.Node, words map[string]V) V {
	value, known := words[strings.ToLower(p.Text(n))]
	if !known {
		p.Failf(n.Line, "%.40q is not one of %s", n.Text, yamldoc.SortedKeys(words))
	}
	return value
}

// chooseAll joins the bits of a word, or of a list of them.
func chooseAll[V ~uint8](p *parser, n *yamldoc.Node, words map[string]V) (bits V) {
	p.Each(n, func(item *yamldoc.Node) {
		if strings.Contains(item.Text, ",") {
			p.Failf(item.Line, "write a list in brackets: [%.80s]", item.Text)
		}
		bits |= choose(p, item, words)
	})
	if bits == 0 {
		p.Failf(n.Line, "the list is empty")
	}
	return bits
}

func (p *parser) days(n *yamldoc.Node, least int) int {
	days, err := ParseDays(p.Text(n))
	if err != nil {
		p.Failf(n.Line, "%v", err)
	} else if days < least {
		p.Failf(n.Line, "this period must be at least %dd", least)
	}
	return days
}

func (p *parser) count(n *yamldoc.Node) int {
	count, err := strconv.Atoi(p.Text(n))
	if err != nil || count < 1 || count > maxCount {
		p.Failf(n.Line, "a count is a whole number from 1 to %d, not %.40q", maxCount, n.Text)
	}
	return count
}

// ages reads "18-64" or "65+". A lone number is refused: it could be an age, or a least age.
func (p *parser) ages(n *yamldoc.Node) ages {
	years := func(text string) float64 {
		if age, err := strconv.ParseUint(strings.TrimSpace(text), 10, 8); err == nil {
			return float64(age)
		}
		return math.NaN()
	}
	text := p.Text(n)
	low, high, _ := strings.Cut(text, "-")
	a := ages{limited: true, low: years(low), high: years(high)}
	if least, open := strings.CutSuffix(text, "+"); open {
		a.low, a.high = years(least), math.Inf(1)
	}
	if !(a.low <= a.high) {
		p.Failf(n.Line, "%.40q is no range of ages. Write 18-64 or 65+, in whole years", text)
	}
	return a
}
