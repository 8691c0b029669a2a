package simulate

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/codes"
	"github.com/claimml/claimml/cohort"
	"github.com/claimml/claimml/source"
)

func anaphylaxisOf(t *testing.T, o Options, rate float64) *Anaphylaxis {
	return must(NewAnaphylaxis(AnaphylaxisOptions{PopulationOptions{Options: o}, rate}))(t)
}

func TestAnaphylaxisReadsBackAndIgnoresThreads(t *testing.T) {
	write := func(threads int) (*Anaphylaxis, []byte) {
		var file bytes.Buffer
		a := must(NewAnaphylaxis(AnaphylaxisOptions{PopulationOptions{Options: Options{Patients: membersPerTable + 9, Threads: threads}, Years: 1}, 0.05}))(t)
		must(0, source.Write(t.Context(), &file, "claims.csv", a))(t)
		return a, file.Bytes()
	}
	a, one := write(1)
	if _, three := write(3); !bytes.Equal(one, three) {
		t.Error("the file differs between 1 and 3 threads")
	}
	path := filepath.Join(t.TempDir(), "claims.csv")
	must(0, os.WriteFile(path, one, 0o600))(t)
	expectSame(t, path, must(source.Read(t.Context(), []string{path}, source.Options{}))(t), a, true)
}

// A billedEpisode is the truth about an episode, and what its claims show.
type billedEpisode struct {
	Episode
	setting claims.Setting
	codes   []string
}

func (e *billedEpisode) has(values string) bool {
	return slices.ContainsFunc(strings.Split(values, "|"), func(value string) bool { return slices.Contains(e.codes, value) })
}

// billedEpisodes also checks that the true episodes are those that package cohort joins.
func billedEpisodes(t *testing.T, a *Anaphylaxis) (episodes []billedEpisode) {
	for e, err := range a.Episodes(t.Context()) {
		episodes = append(episodes, billedEpisode{Episode: must(e, err)(t)})
	}
	rest := episodes
	for _, table := range tablesOf(t, a) {
		joined := must(cohort.JoinEpisodes(t.Context(), table, 0))(t)
		for i, e := range joined.List {
			if i >= len(rest) || rest[i].Encounter != table.Encounters.ID.At(int(e.Encounter)) || rest[i].Start != e.Start {
				t.Fatalf("the episode of %s is not the next true one", table.Encounters.ID.At(int(e.Encounter)))
			}
			rest[i].setting = e.Setting
		}
		for encounter, i := range joined.Of {
			for event, end := table.EventsOf(encounter); event < end && i != cohort.NoEpisode; event++ {
				rest[i].codes = append(rest[i].codes, table.Codes[table.Events.Code[event]].Value)
			}
		}
		rest = rest[len(joined.List):]
	}
	if len(rest) > 0 {
		t.Fatalf("%d true episodes have no claim", len(rest))
	}
	return episodes
}

func shareOfCases(episodes []billedEpisode, among func(*billedEpisode) bool) float64 {
	var cases, all float64
	for i := range episodes {
		if among(&episodes[i]) {
			cases, all = cases+float64(indicator(episodes[i].Kind.IsCase())), all+1
		}
	}
	return cases / all
}

func TestAnaphylaxisIsAsDescribed(t *testing.T) {
	episodes := billedEpisodes(t, anaphylaxisOf(t, Options{Patients: 12_000}, 0.03))
	coded := func(e *billedEpisode) bool { return e.has(anaphylaxisCodes) || e.has(afterVaccineCode) }
	inOffice := func(code string) float64 {
		return shareOfCases(episodes, func(e *billedEpisode) bool { return e.setting == claims.Office && coded(e) && e.has(code) })
	}
	rate := shareOfCases(episodes, func(*billedEpisode) bool { return true })
	uncoded := shareOfCases(episodes, func(e *billedEpisode) bool { return e.Kind.IsCase() && !coded(e) })
	if ppv := shareOfCases(episodes, coded); math.Abs(rate/0.03-1) > 0.1 || math.Abs(ppv-0.6) > 0.03 || math.IsNaN(uncoded) {
		t.Errorf("%.4f of episodes are cases, and %.3f of the coded ones", rate, ppv)
	}
	if injection, epinephrine := inOffice("96372"), inOffice("J0171"); injection < epinephrine+0.2 {
		t.Errorf("in offices, an injection has the PPV %.2f and epinephrine %.2f", injection, epinephrine)
	}
}

func TestRareAnaphylaxisHasItsRate(t *testing.T) {
	var cases, all float64
	for e, err := range anaphylaxisOf(t, Options{Patients: 30_000}, 0.001).Episodes(t.Context()) {
		cases, all = cases+float64(indicator(must(e, err)(t).Kind.IsCase())), all+1
	}
	if expected := all / 1000; math.Abs(cases-expected) > 3*math.Sqrt(expected) {
		t.Errorf("%v cases in %v episodes", cases, all)
	}
}

// A case up to a day after a vaccine joins its episode. Days 30 to 119 give the usual rate.
func TestVaccinesRaiseTheRate(t *testing.T) {
	a := must(NewAnaphylaxis(AnaphylaxisOptions{PopulationOptions{Options: Options{Patients: 12_000}, Disenrolment: NoDisenrolment}, 0.03}))(t)
	episodes := billedEpisodes(t, a)
	var soon, later float64
	for i, vaccine := range episodes {
		if !vaccine.has("90686|90662") {
			continue
		}
		for _, e := range episodes[i:min(i+20, len(episodes))] {
			if days := e.Start - vaccine.Start; e.Patient == vaccine.Patient && e.Kind.IsCase() {
				soon, later = soon+float64(indicator(days < riskDays)), later+float64(indicator(days >= 30 && days < 120))
			}
		}
	}
	if ratio := (soon / riskDays) / (later / 90); math.Abs(ratio/VaccineRateRatio-1) > 0.25 {
		t.Errorf("the rate ratio is %.1f", ratio)
	}
}

func TestAnaphylaxisCodesAreReal(t *testing.T) {
	vocab := must(codes.Load(t.Context(), t.TempDir(), testData(t,
		"vocab/2026-code-descriptions-tabular-order.zip", "vocab/2019-Alpha-Numeric-HCPCS-File.zip")))(t)
	for _, choices := range anaphylaxisBilling().choices {
		for _, c := range choices {
			for _, id := range c.codes {
				code := anaphylaxisBilling().codes[id]
				listed := code.System == codes.ICD10CM || code.System == codes.HCPCS && code.Value[0] >= 'A' // CPT has no free list
				if listed && vocab.Describe(codes.LevelCode, code) == "" {
					t.Errorf("%s is no code", code)
				}
			}
		}
	}
}
