package review

import (
	"io"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/claimml/claimml/claims"
)

func chartFrame() *Frame {
	march := func(day int) claims.Day { return claims.Date(2019, 3, day) }
	return &Frame{Episodes: []Episode{
		{Patient: "007", Claims: []string{"a", "b"}, Start: march(2), End: march(5)},
		{Patient: "007", Claims: []string{"c"}, Start: march(25), End: march(25)},
		{Patient: "p2", Claims: []string{"0012"}, Start: march(4), End: march(4)},
		{Patient: "9007199254740993", Start: claims.NoDay, End: claims.NoDay},
	}}
}

func match(t *testing.T, f *Frame, text string, o ChartOptions) (Matching, error) {
	path := filepath.Join(t.TempDir(), "charts.csv")
	writeFile(t, path, func(w io.Writer) error { _, err := io.WriteString(w, text); return err })
	charts, err := ReadCharts(t.Context(), []string{path}, o)
	if err != nil {
		return Matching{}, err
	}
	return f.Match(charts)
}

func TestChartsFindTheirEpisodes(t *testing.T) {
	key := chartFrame().index().keys[0].String()
	for name, c := range map[string]struct {
		text               string
		options            ChartOptions
		want               []Label
		repeats, unmatched int
	}{
		"any claim":         {text: "patient,encounter,label\n007,b,YES\n007,c,0\np2,,\n", want: []Label{Case, NonCase, 0, 0}},
		"a day of the stay": {text: "Patient ID;Date;Label\n007;04/03/2019;1,0\n007;25/03/2019;unsure\n", want: []Label{Case, Unsure, 0, 0}},
		"the only episode":  {text: "patient,label\np2,no\n9007199254740993,unavailable\n", want: []Label{0, 0, NonCase, Unavailable}},
		"appended answers":  {text: "patient,label\np2,\np2,unsure\np2,yes\np2,1\n", want: []Label{0, 0, Case, 0}, repeats: 2},
		"no such episode":   {text: "patient,date,label\np2,2019-03-04,1\np2,2019-06-04,1\np9,,0\n", want: []Label{0, 0, Case, 0}, unmatched: 2},
		"a mangled sheet":   {text: "chart_key,patient,date,label\n" + key + ",7,3/2/19,1\n", want: []Label{Case, 0, 0, 0}},
		"the outcome":       {text: "patient,copd,heart-failure\np2,0,1\n", options: ChartOptions{Outcome: "Heart failure"}, want: []Label{0, 0, Case, 0}},
		"a named column":    {text: "patient,copd,label\np2,0,1\n", options: ChartOptions{Column: "copd"}, want: []Label{0, 0, NonCase, 0}},
	} {
		m, err := match(t, chartFrame(), c.text, c.options)
		if err != nil || !slices.Equal(m.Labels, c.want) || m.Repeats != c.repeats || len(m.Unmatched) != c.unmatched {
			t.Errorf("%s: got %+v, %v", name, m, err)
		}
	}
}

func TestDoubtfulChartsAreErrors(t *testing.T) {
	key := chartFrame().index().keys[0].String()
	for text, want := range map[string]string{
		"patient,label\np2,2\n":                         `line 2: "2" is no label`,
		"patient,label\n,1\n":                           "no patient",
		"who,label\np2,1\n":                             `no column "patient"`,
		"patient,copd,asthma\np2,1,0\n":                 `only "patient", "copd", "asthma"`,
		"patient,label,label\np2,1,0\n":                 "two columns",
		"patient,label\n007,1\n":                        "several episodes",
		"patient,encounter,label\n007,a,1\n007,b,no\n":  "line 3 are one episode",
		"patient,date,label\n007,3/4/2019,1\n":          "day or its month first",
		"patient,date,label\n007,43528,1\n":             "bare day number",
		"patient,label\np2,1\n7,1\n":                    "7 looks like 007",
		"patient,encounter,label\np2,12,1\n":            "12 looks like 0012",
		"patient,label\np2,1\n9007199254740990,1\n":     "looks like 9007199254740993",
		"patient,label\np2,1\n9.0072E+15,1\n":           "rounded the id",
		"patient,label\np8,1\n":                         "no chart is of an episode",
		"chart_key,patient,label\n" + key + ",p2,yes\n": "sorted without the others",
		"chart_key,patient,label\nfirst,p2,yes\n":       "no chart key",
	} {
		if _, err := match(t, chartFrame(), text, ChartOptions{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestFrameIsReadBackWhole(t *testing.T) {
	f, _ := population(50, 1)
	f.Scope, f.Episodes[3] = "some", Episode{Patient: "=1+1", Start: claims.NoDay, End: claims.NoDay, Outside: true}
	for _, f := range []*Frame{f, {Episodes: f.Episodes, Rules: f.Rules}} {
		dir := t.TempDir()
		writeFile(t, filepath.Join(dir, FrameFile), f.Write)
		if got := must(Folder(dir).Frame(t.Context())); !reflect.DeepEqual(got, f) {
			t.Errorf("got %+v\nwant %+v", got, f)
		}
	}
}

// The fixture is a frame of population(400, 1) with two waves of 40. It must open in every release.
func TestVersion1Opens(t *testing.T) {
	folder := Folder("testdata/v1")
	f, waves := must(folder.Frame(t.Context())), must(folder.Waves())
	if want, _ := population(400, 1); !reflect.DeepEqual(f.Episodes, want.Episodes) || !reflect.DeepEqual(f.Rules, want.Rules) {
		t.Error("the frame has changed")
	}
	m := must(f.Match(must(ReadCharts(t.Context(), []string{folder.ChartsPath()}, ChartOptions{}))))
	s := must(NewSample(f, waves, m.Labels))
	if s.Design != Stratified || s.Episodes != 400 || s.Charts[Case]+s.Charts[NonCase] != 80 || s.Undrawn != 0 || len(waves) != 2 {
		t.Errorf("got %d waves and %+v", len(waves), s.Charts)
	}
}

func TestDamagedWavesAreErrors(t *testing.T) {
	folder := Folder(t.TempDir())
	for _, c := range []struct {
		number int
		fill   func(io.Writer) error
		want   string
	}{
		{2, (&Wave{}).Write, "wave-1.zip is missing"},
		{1, func(io.Writer) error { return nil }, "is damaged"},
		{1, (&Wave{keys: []key{1}, strata: []uint8{3}}).Write, "has no stratum"},
		{1, func(w io.Writer) error {
			return writeArchive(w, waveManifest{Version: formatVersion + 1}, "other", func(io.Writer) error { return nil })
		}, "later claimml"},
	} {
		writeFile(t, folder.WavePath(c.number), c.fill)
		if _, err := folder.Waves(); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
