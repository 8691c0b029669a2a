package yamldoc

import (
	"fmt"
	"strings"
	"testing"
)

func show(n *Node) string {
	if n.Kind == Scalar {
		return fmt.Sprintf("%d:%q", n.Line, n.Text)
	}
	var parts []string
	for i, item := range n.Items {
		if n.Kind == Mapping {
			parts = append(parts, n.Keys[i].Text+"="+show(item))
		} else {
			parts = append(parts, show(item))
		}
	}
	return "(" + strings.Join(parts, " ") + ")"
}

func TestValuesStayTextWithTheirLines(t *testing.T) {
	for text, want := range map[string]string{
		"a: [042, 1.50, no]":                       `(2:"042" 2:"1.50" 2:"no")`,
		"a: {b: [icd9cm:042, x:y:z*, key: 1]}":     `(b=(2:"icd9cm:042" 2:"x:y:z*" (key=2:"1")))`,
		"a:\r\n  # note\r\n  - &x b\r\n  - *x\r\n": `(4:"b" 4:"b")`,
	} {
		d := Decoder{What: "test"}
		if root := d.Parse("version: 1\n"+text, 1); d.Err != nil {
			t.Errorf("%q: %v", text, d.Err)
		} else if got := show(root.Items[1]); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestAliasesCannotExpandWithoutLimit(t *testing.T) {
	var text strings.Builder
	text.WriteString("version: 1\na0: &a0 [x, x]\n")
	for i := range 40 {
		fmt.Fprintf(&text, "a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	d := Decoder{What: "test"}
	if d.Parse(text.String(), 1); d.Err == nil || !strings.Contains(d.Err.Error(), "more than 200000 values") {
		t.Errorf("got %v", d.Err)
	}
}
