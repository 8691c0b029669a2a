package yamldoc

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// MaxBytes is the size of the largest document.
const MaxBytes = 1 << 20

const (
	maxDepth = 32
	maxNodes = 200_000 // with every alias expanded
)

// A Node is a piece of YAML.
type Node struct {
	Line int
	Kind Kind
	// Text is that of a scalar.
	Text string
	// Keys are those of a mapping, and Items its values or the items of a list.
	Keys, Items []*Node

	size int // nodes in it
}

// A Kind says what a [Node] is.
type Kind uint8

// The values of [Kind].
const (
	Scalar Kind = iota
	List
	Mapping
)

// A Decoder walks nodes, and keeps the first error so that its callers need not check each step.
type Decoder struct {
	// What names the kind of document in errors, such as "layout".
	What string
	// Err is the first error. It starts with its line.
	Err error

	anchors map[string]*Node
}

// Failf sets Err, unless it is set.
func (d *Decoder) Failf(line int, format string, args ...any) {
	if d.Err == nil {
		d.Err = fmt.Errorf("line %d: %s", line, fmt.Sprintf(format, args...))
	}
}

// Parse returns the root, never nil, of a document whose key "version" must have the given value.
func (d *Decoder) Parse(text string, version int) *Node {
	root, found := d.parse(text, version), false
	for i, key := range root.Keys {
		if key.Text != "version" || d.Err != nil {
			continue
		}
		found = true
		if given := d.Text(root.Items[i]); given != strconv.Itoa(version) {
			d.Failf(key.Line, "this claimml reads %ss of version %d, not %.20q", d.What, version, given)
		}
	}
	if !found {
		d.Failf(root.Line, "a %s starts with version: %d", d.What, version)
	}
	return root
}

func (d *Decoder) parse(text string, version int) *Node {
	if len(text) > MaxBytes {
		d.Failf(1, "a %s may have at most %d bytes", d.What, MaxBytes)
		return new(Node)
	}
	tokens := lexer.Tokenize(strings.ReplaceAll(text, "\r\n", "\n"))
	if d.checkNesting(tokens); d.Err != nil {
		return new(Node)
	}
	file, err := parser.Parse(joinColons(tokens), 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		d.Failf(syntax.GetToken().Position.Line, "%s", syntax.GetMessage())
	} else if err != nil {
		d.Failf(1, "%v", err)
	} else if len(file.Docs) != 1 || file.Docs[0].Body == nil {
		d.Failf(1, "a %s is one YAML document that starts with version: %d", d.What, version)
	}
	if d.Err != nil {
		return new(Node)
	}
	d.anchors = map[string]*Node{}
	return d.convert(file.Docs[0].Body, 0)
}

// checkNesting refuses deep nesting before the parser sees it, since its cost grows with the square
// of the depth. Without brackets, a document can nest cheaply only by a row of dashes.
func (d *Decoder) checkNesting(tokens token.Tokens) {
	open, dashes := 0, 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			open++
		case token.SequenceEndType, token.MappingEndType:
			open--
		case token.SequenceEntryType:
			if dashes++; t.Prev == nil || t.Prev.Position.Line != t.Position.Line {
				dashes = 1
			}
		}
		if max(open, dashes) > maxDepth {
			d.failDeep(t.Position.Line)
			return
		}
	}
}

// joinColons mends the lexer, which within braces cuts a list's item such as icd9cm:250* into a key
// and a value. YAML asks for a space after a key's colon.
func joinColons(tokens token.Tokens) (joined token.Tokens) {
	plain := func(t *token.Token) bool { return t.Indicator == token.NotIndicator }
	var open []token.Type
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			open = append(open, t.Type)
		case token.SequenceEndType, token.MappingEndType:
			open = open[:max(len(open)-1, 0)]
		}
		inList := len(open) > 0 && open[len(open)-1] == token.SequenceStartType
		if inList && i+2 < len(tokens) && plain(t) && tokens[i+1].Type == token.MappingValueType {
			if rest := tokens[i+2]; plain(rest) && strings.TrimLeft(rest.Origin, " \t\n") == rest.Origin {
				t = token.String(t.Value+":"+rest.Value, t.Origin+":"+rest.Origin, t.Position)
				i += 2
			}
		}
		joined.Add(t)
	}
	return joined
}

func (d *Decoder) failDeep(line int) {
	d.Failf(line, "the %s is nested more than %d deep", d.What, maxDepth)
}

func (d *Decoder) convert(from ast.Node, depth int) *Node {
	n := &Node{Line: 1, size: 1}
	if from == nil || from.GetToken() == nil {
		return n
	}
	n.Line = from.GetToken().Position.Line
	if depth > maxDepth {
		d.failDeep(n.Line)
		return n
	}
	add := func(to *[]*Node, child ast.Node) {
		c := d.convert(child, depth+1)
		if n.size += c.size; n.size > maxNodes {
			d.Failf(n.Line, "the %s has more than %d values", d.What, maxNodes)
			n.size = maxNodes
			return
		}
		*to = append(*to, c)
	}
	switch from := from.(type) {
	case *ast.MappingNode:
		n.Kind = Mapping
		for _, pair := range from.Values {
			add(&n.Keys, pair.Key)
			add(&n.Items, pair.Value)
		}
	case *ast.SequenceNode:
		n.Kind = List
		for _, item := range from.Values {
			add(&n.Items, item)
		}
	case *ast.AnchorNode:
		n = d.convert(from.Value, depth+1)
		d.anchors[d.convert(from.Name, depth+1).Text] = n
	case *ast.AliasNode:
		name := d.convert(from.Value, depth+1).Text
		if anchor := d.anchors[name]; anchor != nil {
			return anchor
		}
		d.Failf(n.Line, "no anchor &%s comes before this alias; a value that starts with * needs quotes", name)
	case *ast.LiteralNode:
		n.Text = strings.TrimSpace(d.convert(from.Value, depth+1).Text)
	case *ast.NullNode:
		if text := from.GetToken().Value; text == "NULL" || text == "Null" { // a mark in the data
			n.Text = text
		}
	case ast.ScalarNode:
		n.Text = from.GetToken().Value
	default:
		d.Failf(n.Line, "a %s has only mappings, lists and plain values", d.What)
	}
	return n
}

// Pairs calls do for each entry of a mapping, in order.
func (d *Decoder) Pairs(n *Node, do func(key string, line int, value *Node)) {
	if n.Kind != Mapping {
		d.Failf(n.Line, "expected key: value pairs here")
	}
	for i := 0; i < len(n.Keys) && d.Err == nil; i++ {
		do(d.Text(n.Keys[i]), n.Keys[i].Line, n.Items[i])
	}
}

// Keys says what to do with each key that a mapping may have.
type Keys map[string]func(*Node)

// Mapping calls the function of each key of a mapping, in order. Any other key is an error.
func (d *Decoder) Mapping(n *Node, known Keys) {
	d.Pairs(n, func(key string, line int, value *Node) {
		if do := known[key]; do != nil {
			do(value)
			return
		}
		d.Failf(line, "unknown key %q; the keys here are %s", key, SortedKeys(known))
	})
}

// SortedKeys lists a map's keys for a message.
func SortedKeys[V any](m map[string]V) string {
	return strings.Join(slices.Sorted(maps.Keys(m)), ", ")
}

// Each calls do for the items of a list, or for a single value that stands for a list of one.
func (d *Decoder) Each(n *Node, do func(*Node)) {
	if n.Kind != List {
		do(n)
		return
	}
	for i := 0; i < len(n.Items) && d.Err == nil; i++ {
		do(n.Items[i])
	}
}

// Text returns the text of a scalar.
func (d *Decoder) Text(n *Node) string {
	if n.Kind != Scalar {
		d.Failf(n.Line, "expected a single value here")
	}
	return n.Text
}

// SetText returns a function for [Keys] that stores a scalar.
func (d *Decoder) SetText(to *string) func(*Node) {
	return func(n *Node) { *to = d.Text(n) }
}

// SetTexts returns a function for [Keys] that appends a scalar, or a list of them.
func (d *Decoder) SetTexts(to *[]string) func(*Node) {
	return func(n *Node) { d.Each(n, func(item *Node) { *to = append(*to, d.Text(item)) }) }
}

// SetBool returns a function for [Keys] that stores true or false.
func (d *Decoder) SetBool(to *bool) func(*Node) {
	return func(n *Node) {
		if *to = d.Text(n) == "true"; !*to && n.Text != "false" {
			d.Failf(n.Line, "expected true or false, not %q", n.Text)
		}
	}
}
