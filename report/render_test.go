package report

import (
	"encoding/csv"
	"encoding/xml"
	"errors"
	"io"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/claimml/claimml/metrics"
)

func render(t *testing.T, doc Document) (files map[string]string, paths []string) {
	t.Helper()
	rendered, err := Render(t.Context(), doc, 2)
	if err != nil {
		t.Fatal(err)
	}
	files = map[string]string{}
	for _, file := range rendered {
		files[file.Path], paths = string(file.Data), append(paths, file.Path)
	}
	return files, paths
}

// everyBlock returns a document with the text in every place that takes text.
func everyBlock(text string) Document {
	figure := Decimal(metrics.Estimate{Value: 0.5, Low: 0.25, High: 0.75}, 2)
	blocks := []Block{
		Paragraph(text), Note(text),
		List{text},
		Verbatim(text),
		Callout{Title: text, Items: []string{text}},
		Cards{{Label: text, Value: Text(text), Beside: text}},
		Table{Name: text, Caption: text, Note: text, Columns: []string{text}, Rows: [][]Cell{{Text(text), Heading(text), Link{text, text}}}},
		Row{
			Chart{Name: text, Title: text, Caption: text, X: Axis{Label: text}, Series: []Series{{Name: text, X: []float64{0, 1}, Y: []float64{1, 2}}}},
			Bars{Name: text, Title: text, Bars: []Bar{{text, figure}}},
		},
	}
	return Document{Title: text, Subtitle: text, Footer: text, Lead: blocks, Sections: []Section{
		{Title: text, Blocks: blocks}, {Title: text, Name: text, Folded: true, Summary: text, Blocks: blocks},
	}}
}

// svgText returns the text of an SVG file, which must be well-formed.
func svgText(svg string) (string, error) {
	var text strings.Builder
	for decoder := xml.NewDecoder(strings.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return text.String(), nil
		} else if err != nil {
			return "", err
		}
		if data, ok := token.(xml.CharData); ok {
			text.Write(data)
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const typed = `=1+1 <x-tag a="b">&amp; ../é`
	files, paths := render(t, everyBlock(typed+"\x01\xff\n"))
	if strings.Contains(files[Page], "<x-tag") {
		t.Error("the page has the user's text as markup")
	}
	for _, path := range paths[1:] {
		if !regexp.MustCompile(`^(figures|tables)/[a-z0-9-]+\.(svg|csv)$`).MatchString(path) {
			t.Errorf("%q is no safe name", path)
		}
		if strings.HasSuffix(path, ".svg") {
			if text, err := svgText(files[path]); err != nil || !strings.Contains(text, typed) {
				t.Errorf("%s lacks the text as typed: %v", path, err)
			}
			continue
		}
		records, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(files[path], "\uFEFF"))).ReadAll()
		if err != nil || slices.ContainsFunc(slices.Concat(records...), func(s string) bool { return strings.HasPrefix(s, "=") }) {
			t.Errorf("%s has a formula: %q, %v", path, records, err)
		}
	}
	if len(files) != 1+3*3 {
		t.Errorf("files with one name were not kept apart: %v", paths)
	}
}

func TestPageRefersToNothingOutside(t *testing.T) {
	files, _ := render(t, everyBlock("icd9cm:250*"))
	page := files[Page]
	if found := regexp.MustCompile(`<script|src=|url\(|@import`).FindString(page); found != "" {
		t.Errorf("the page has %s", found)
	}
	for _, link := range regexp.MustCompile(`href="([^"]*)"`).FindAllStringSubmatch(page, -1) {
		if id, local := strings.CutPrefix(link[1], "#"); link[1] != "data:," && (!local || strings.Count(page, `id="`+id+`"`) != 1) {
			t.Errorf("%s leads to no single place in the page", link[0])
		}
	}
}

func TestLinkLeadsToTheNamedSection(t *testing.T) {
	body := []Block{Paragraph("text")}
	files, _ := render(t, Document{Sections: []Section{
		{Title: "ccs:50", Blocks: body}, {Title: "Other", Name: "ccs:50*", Blocks: body}, {Title: "Wanted", Name: "ccs:50", Blocks: body},
	}})
	if want := `id="` + (Link{Section: "ccs:50"}).content().Anchor + `"><h2>Wanted`; !strings.Contains(files[Page], want) {
		t.Errorf("the page lacks %s", want)
	}
}

func TestTableAsCSV(t *testing.T) {
	hidden, hiddenShare := Rule{}.Share(3, 50)
	files, _ := render(t, Document{Sections: []Section{{Name: "ccs:50", Blocks: []Block{Table{
		Name: "groups", Columns: []string{"Group", "Cases", "Risk"},
		Rows: [][]Cell{
			{Heading("a"), Rule{}.Count(1200).Of(Rule{}.Count(2400)), Percent(metrics.Estimate{Value: 0.25, Low: -0.125, High: 1.0 / 3})},
			{Heading("a"), hidden, hiddenShare},
			{nil},
		},
	}}}}})
	got := strings.Fields(strings.ReplaceAll(strings.TrimPrefix(files["tables/ccs-50-groups.csv"], "\uFEFF"), " ", "_"))
	want := []string{"Group,Cases,Risk,Risk_low,Risk_high", "a,1200,0.25,-0.125,0.333333", "a,*,*,,", ",,,,"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	for _, text := range []string{"1,200", "(50.0%)", "25.0%", "(-12.5 to 33.3)", "* Suppressed"} {
		if !strings.Contains(files[Page], text) {
			t.Errorf("the page lacks %q", text)
		}
	}
}

func TestEmptyPartsAreLeftOut(t *testing.T) {
	files, paths := render(t, Document{Sections: []Section{{Title: "Nothing", Blocks: []Block{
		nil,
		List{},
		Callout{Title: "Nothing"},
		Table{Columns: []string{"Nothing"}},
		Row{Chart{Series: []Series{{Kind: Guide, X: []float64{0}, Y: []float64{0}}}}, Bars{Bars: []Bar{{"Nothing", Figure{withheld: true}}}}},
	}}}})
	if len(paths) != 1 || strings.Contains(files[Page], "Nothing") {
		t.Errorf("something was shown: %v", paths)
	}
}

func TestSameBytesAtAnyThreadCount(t *testing.T) {
	one, err1 := Render(t.Context(), everyBlock("a"), 1)
	many, err2 := Render(t.Context(), everyBlock("a"), 4)
	if err1 != nil || err2 != nil || !reflect.DeepEqual(one, many) {
		t.Errorf("the files differ: %v, %v", err1, err2)
	}
}

func TestChartsDrawAnyNumbers(t *testing.T) {
	number := rapid.OneOf(rapid.Float64Range(-2, 2), rapid.Float64(), rapid.SampledFrom([]float64{0, 1, math.NaN(), math.Inf(1)}))
	numbers := rapid.SliceOfN(number, 0, 4)
	axis := rapid.Custom(func(t *rapid.T) Axis {
		return Axis{"", number.Draw(t, "min"), number.Draw(t, "max"), rapid.Bool().Draw(t, "percent"), rapid.Bool().Draw(t, "log"), false}
	})
	rapid.Check(t, func(t *rapid.T) {
		series := Series{"a", SeriesKind(rapid.IntRange(0, int(Guide)).Draw(t, "kind")), numbers.Draw(t, "x"), numbers.Draw(t, "y"), numbers.Draw(t, "low"), numbers.Draw(t, "high")}
		bar := Bar{"a", Decimal(metrics.Estimate{Value: number.Draw(t, "value"), Low: number.Draw(t, "from"), High: number.Draw(t, "to")}, 1)}
		for _, f := range []figure{
			Chart{X: axis.Draw(t, "X"), Y: axis.Draw(t, "Y"), Series: []Series{series, {X: []float64{1}, Y: []float64{1}}}},
			Bars{X: axis.Draw(t, "axis"), Bars: []Bar{bar}, Dots: rapid.Bool().Draw(t, "dots")},
		} {
			if f.empty() {
				continue
			}
			svg := f.svg()
			if _, err := svgText(svg); err != nil || strings.Contains(svg, "NaN") || strings.Contains(svg, "Inf") {
				t.Fatalf("%v in %s", err, svg)
			}
		}
	})
}
