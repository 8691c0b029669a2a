package codes

import (
	"slices"
	"strings"
)

// A grouper maps the codes of one system to the groups of another.
type grouper struct {
	from, to System
	parts    []*part // the last added first
}

// A grouping is what a grouper knows of one code.
type grouping struct {
	sure      []string // the groups that it is in
	possible  []string // those that it would be in, were it one of the codes that it may stand for
	placement Placement
}

// listed returns the groups that the newest table to list the key gives it.
func (g *grouper) listed(key string) []string {
	for _, p := range g.parts {
		if lines := p.list().at(key); lines != "" {
			return lines.values()
		}
	}
	return nil
}

// group returns a code's groups.
func (g *grouper) group(value string) grouping {
	found := g.find(value)
	isNone := func(group string) bool { return group == "" }
	found.sure, found.possible = slices.DeleteFunc(found.sure, isNone), slices.DeleteFunc(found.possible, isNone)
	return found
}

// find returns a code's groups, among which "" says that a table puts it in none.
func (g *grouper) find(value string) grouping {
	key := keyOf(Code{g.from, value})
	if groups := g.listed(key); groups != nil {
		return grouping{sure: groups, placement: Listed}
	}
	var found grouping
	if _, form := Normalize(g.from, key); !g.from.nested() || form != Clean {
		return found
	}
	for _, p := range g.parts {
		inferred := p.infer(key)
		if len(inferred.sure) > 0 {
			return inferred
		}
		found.possible = append(found.possible, inferred.possible...)
	}
	return found
}

// infer groups a code that the map does not list. In a map of only some codes, absence means
// "in no group", so there a code never takes its siblings' groups.
func (p *part) infer(key string) grouping {
	lines := p.list()
	var found grouping
	if children := lines.below(key); children != "" {
		found = agreement(children, ByChildren)
		if p.Complete || len(found.sure) > 0 && p.coversChildren(key) {
			return found
		}
		found.sure, found.placement = nil, Ungrouped
	}
	shortest := categoryLength(p.From, key)
	if p.From == ATC {
		shortest = 1
	}
	for n := len(key) - 1; n >= shortest; n-- {
		if parent := lines.at(key[:n]); parent != "" {
			return grouping{parent.values(), found.possible, ByParent}
		}
		if relatives := lines.below(key[:n]); relatives != "" && p.Complete {
			return agreement(relatives, ByParent)
		}
	}
	return found
}

// coversChildren reports whether the key has built-in descendants, and the map lists each one or an
// ancestor of it.
func (p *part) coversChildren(key string) bool {
	children := builtinList(p.From).below(key)
	for child := range children.keys() {
		for p.list().at(child) == "" {
			if child = child[:len(child)-1]; child == key {
				return false
			}
		}
	}
	return children != ""
}

// agreement returns the groups that every key of the lines has as sure, and all of them as possible.
func agreement(lines list, placement Placement) grouping {
	var found grouping
	keys, counts := 0, map[string]int{}
	for range lines.keys() {
		keys++
	}
	for _, group := range lines.all() {
		if counts[group]++; counts[group] == 1 {
			found.possible = append(found.possible, group)
		}
		if counts[group] == keys {
			found.sure, found.placement = append(found.sure, group), placement
		}
	}
	return found
}

// A route leads from one system to another through groupers: NDC to RxNorm to ATC. The route from a
// system to itself has no step.
type route struct {
	to      System
	steps   []*grouper
	isLevel bool // the codes of the system that it leads to are groups
}

// routesFrom returns the shortest route to each system that the given one reaches, nearest first.
func (v *Vocab) routesFrom(system System) []route {
	if routes, ok := v.routes[system]; ok {
		return routes
	}
	routes := []route{{to: system, isLevel: v.isGroupSystem(system)}}
	for i := 0; i < len(routes); i++ {
		for _, g := range v.groupers[routes[i].to] {
			if !slices.ContainsFunc(routes, func(r route) bool { return r.to == g.to }) {
				routes = append(routes, route{g.to, append(slices.Clip(routes[i].steps), g), true})
			}
		}
	}
	return routes
}

// levels returns the levels whose groups lie in the system that the route leads to.
func (r route) levels() []Level {
	if !r.isLevel {
		return formLevels(r.to)
	}
	return append([]Level{levelOf(r.to)}, formLevels(r.to)...)
}

// follow returns the groups that a code has at the end of the route.
func (r route) follow(c Code) grouping {
	found := grouping{sure: []string{c.Value}, placement: Listed}
	for _, g := range r.steps {
		next := grouping{placement: found.placement}
		for _, value := range found.sure {
			step := g.group(value)
			next.sure = append(next.sure, step.sure...)
			next.possible = append(next.possible, step.possible...)
			next.placement = max(next.placement, step.placement)
		}
		for _, value := range found.possible {
			step := g.group(value)
			next.possible = slices.Concat(next.possible, step.sure, step.possible)
		}
		found = next
	}
	return found
}

// isGroupSystem reports whether a system's codes are the groups of some level.
func (v *Vocab) isGroupSystem(system System) bool {
	return isGrouper(system) || v.targets[system] && !system.Known()
}

// isGrouper reports whether a system is a standard one of groups.
func isGrouper(system System) bool { return isCCS(system) || system == CCSR || system == ATC }

// isCCS reports whether a system is one of single-level or multi-level CCS: ccs, ccspr, ccs1, ccspr2.
func isCCS(system System) bool {
	return System(strings.TrimRight(string(system), "1234")).numbered()
}
