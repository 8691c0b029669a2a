package source

import (
	"embed"
	"slices"
	"strings"
	"sync"
)

//go:embed layouts/*.yaml
var layoutFiles embed.FS

// builtins returns the built-in layouts, which nothing may change.
var builtins = sync.OnceValue(func() (layouts []*layout) {
	entries, _ := layoutFiles.ReadDir("layouts")
	for _, entry := range entries {
		text, _ := layoutFiles.ReadFile("layouts/" + entry.Name())
		l, err := parseLayout(string(text))
		if err != nil {
			panic("source: built-in layout " + entry.Name() + ": " + err.Error())
		}
		layouts = append(layouts, l)
	}
	return layouts
})

// builtinNamed returns the built-in layout with the name, or nil.
func builtinNamed(name string) *layout {
	all := builtins()
	if i := slices.IndexFunc(all, func(l *layout) bool { return strings.EqualFold(l.name, name) }); i >= 0 {
		return all[i]
	}
	return nil
}
