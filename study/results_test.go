package study

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/claimml/claimml/claims"
)

type files = map[string]string

var (
	firstRun  = files{"report.html": "first", "tables/old.csv": "first", "private/scores.csv": "first"}
	secondRun = files{"report.html": "second", "figures/new.svg": "second", "private/scores.csv": "second"}
)

func staged(t *testing.T, dir string, force bool, content files) *Results {
	t.Helper()
	results, err := OpenResults(dir, force)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(results.Discard)
	for name, text := range content {
		if err := results.Write(name, func(w io.Writer) error { _, err := io.WriteString(w, text); return err }); err != nil {
			t.Fatal(err)
		}
	}
	return results
}

func save(t *testing.T, dir string, content files) {
	t.Helper()
	for name, text := range content {
		name = filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(text), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
}

func checkFiles(t *testing.T, dir string, sets ...files) {
	t.Helper()
	got, want := filesIn(t, dir), files{}
	delete(got, manifestFile)
	for _, set := range sets {
		maps.Copy(want, set)
	}
	if !maps.Equal(got, want) {
		t.Errorf("the folder holds %v, want %v", got, want)
	}
}

func checkRefused(t *testing.T, dir string, force bool, words string) {
	t.Helper()
	if _, err := OpenResults(dir, force); err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want one with %q", err, words)
	}
}

// kill leaves a stage as the death of its process would.
func kill(results *Results) {
	_ = results.stage.lock.Close()
	results.stage.lock = nil
}

func TestResultsAppearOnlyOnCommit(t *testing.T) {
	root := t.TempDir()
	dir := filepath.Join(root, "a", "b", "out")
	staged(t, dir, false, firstRun).Discard()
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := staged(t, dir, false, firstRun).Commit(interrupted); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupted commit returned %v", err)
	}
	if left := must(os.ReadDir(root)); len(left) > 0 {
		t.Fatalf("runs that did not finish left %v", left)
	}

	results := staged(t, dir+string(filepath.Separator), false, firstRun)
	if exists(dir) {
		t.Error("the folder appeared before the commit")
	}
	must(results.Commit(t.Context()))
	checkFiles(t, dir, firstRun)
	if beside := must(os.ReadDir(filepath.Dir(dir))); len(beside) != 1 {
		t.Errorf("beside the results are %v", beside)
	}
}

func TestPrivateFilesAreOwnerOnly(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has access lists, not modes")
	}
	existing := t.TempDir()
	save(t, existing, files{"private/labels.csv": "mine"})
	for _, dir := range []string{filepath.Join(t.TempDir(), "new"), existing} {
		results := staged(t, dir, false, firstRun)
		if err := results.WriteOwnerOnly(ModelFile, func(io.Writer) error { return nil }); err != nil {
			t.Fatal(err)
		}
		must(results.Commit(t.Context()))
		for _, name := range []string{PrivateFolder, "private/scores.csv", ModelFile} {
			if mode := must(os.Stat(filepath.Join(dir, name))).Mode(); mode&0o077 != 0 {
				t.Errorf("%s has the mode %v", name, mode)
			}
		}
	}
}

func TestForceReplacesOnlyWhatClaimmlWrote(t *testing.T) {
	dir := t.TempDir()
	mine := files{"notes.txt": "mine", "private/labels.csv": "mine"}
	save(t, dir, mine)
	must(staged(t, dir, false, firstRun).Commit(t.Context()))
	checkRefused(t, dir, false, "--force")

	save(t, dir, files{"private/scores.csv": "edited", "figures/new.svg": "mine"})
	setAside := must(staged(t, dir, true, secondRun).Commit(t.Context()))
	checkFiles(t, dir, mine, secondRun, files{"private/scores.kept-1.csv": "edited", "figures/new.kept-1.svg": "mine"})
	if len(setAside) != 2 || exists(filepath.Join(dir, "tables")) {
		t.Errorf("set aside %v; the emptied folder is left: %t", setAside, exists(filepath.Join(dir, "tables")))
	}
}

func TestUnfitFoldersAreRefusedAtOnce(t *testing.T) {
	for words, content := range map[string]files{
		"no record of writing": {"out/report.html": "mine"},
		"not a folder":         {"out": "mine"},
		"need a folder":        {"out/tables": "mine"},
		"damaged":              {"out/" + manifestFile: `{"version": 1, "files": {"../notes.txt": ""}}`},
		"later claimml":        {"out/" + manifestFile: `{"version": 2, "files": []}`},
	} {
		root := t.TempDir()
		save(t, root, content)
		checkRefused(t, filepath.Join(root, "out"), true, words)
		checkFiles(t, root, content)
	}
	checkRefused(t, "", true, "--out")
}

func TestOneRunAtATime(t *testing.T) {
	for _, dir := range []string{filepath.Join(t.TempDir(), "new"), t.TempDir()} {
		first := staged(t, dir, false, firstRun)
		checkRefused(t, dir, true, "another claimml")
		must(first.Commit(t.Context()))
		checkFiles(t, dir, firstRun)
	}
}

func TestLeftoversOfAKilledRunAreRemoved(t *testing.T) {
	for _, madeSince := range []bool{false, true} {
		root := t.TempDir()
		dir := filepath.Join(root, "out")
		kill(staged(t, dir, false, firstRun))
		if madeSince && os.Mkdir(dir, 0o777) != nil {
			t.Fatal("cannot make the folder")
		}
		must(staged(t, dir, false, secondRun).Commit(t.Context()))
		checkFiles(t, dir, secondRun)
		if beside := must(os.ReadDir(root)); len(beside) != 1 {
			t.Errorf("beside the results are %v", beside)
		}
	}
}

func TestAMoveKilledAtAnyStepIsFinished(t *testing.T) {
	for steps := range len(firstRun) + len(secondRun) + 3 {
		dir := t.TempDir()
		must(staged(t, dir, false, firstRun).Commit(t.Context()))
		results := staged(t, dir, true, secondRun)
		var m mover
		err := errors.Join(
			results.stage.seal(t.Context(), results.written),
			m.retire(dir, results.stage.retired(), must(readManifest(dir))),
			m.moveIn(results.stage.fresh(), dir, append(results.written.names(), manifestFile)))
		m.moves = m.moves[steps:]
		if err := errors.Join(err, m.undo()); err != nil {
			t.Fatal(err)
		}
		kill(results)

		checkRefused(t, dir, false, "--force")
		checkFiles(t, dir, secondRun)
	}
}

func TestAFailedMoveKeepsTheEarlierResults(t *testing.T) {
	dir := t.TempDir()
	must(staged(t, dir, false, firstRun).Commit(t.Context()))
	results := staged(t, dir, true, files{"a.csv": "second", "z/z.csv": "second"})
	blocker := files{"z": "mine"}
	save(t, dir, blocker)
	if _, err := results.Commit(t.Context()); err == nil {
		t.Error("the commit went through a file")
	}
	checkFiles(t, dir, firstRun, blocker)
	checkRefused(t, dir, false, "--force")
}

// testdata/results-v1 is a folder as the first release wrote it.
func TestReplacesResultsOfFormat1(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/results-v1")); err != nil {
		t.Fatal(err)
	}
	must(staged(t, dir, true, secondRun).Commit(t.Context()))
	checkFiles(t, dir, secondRun)
}

func TestRunNamesNoFileOfOnePatient(t *testing.T) {
	var origin claims.Origin
	for patient := range 100 {
		origin.Files = append(origin.Files, claims.File{Path: filepath.Join("icu", fmt.Sprint("set-", patient%2), fmt.Sprint("p", patient)), Rows: 3})
	}
	dir := t.TempDir()
	results := staged(t, dir, false, nil)
	if err := results.WriteRun(Run{Seed: 9, Origin: origin, Seconds: Seconds{Fit: 1.23456}}); err != nil {
		t.Fatal(err)
	}
	must(results.Commit(t.Context()))
	var run struct {
		Seed    uint64
		Inputs  []Checksum
		Seconds map[string]float64
	}
	if err := json.Unmarshal([]byte(filesIn(t, dir)[RunFile]), &run); err != nil {
		t.Fatal(err)
	}
	if run.Seed != 9 || len(run.Inputs) != 1 || run.Inputs[0].Name != unnamedFiles || len(run.Seconds) != 5 || run.Seconds["fit"] != 1.2346 {
		t.Errorf("run.json holds %+v", run)
	}
}

func TestCommandNamesNoFileOfOnePatient(t *testing.T) {
	run := Run{
		Command:    []string{"claimml", "risk", "smith.csv", "./jones/", "--test=other.csv", "--seed", "1"},
		Origin:     claims.Origin{Files: []claims.File{{Path: "smith.csv", Personal: true}, {Path: filepath.Join("jones", "a.csv"), Personal: true}}},
		TestOrigin: claims.Origin{Files: []claims.File{{Path: "other.csv"}}},
	}
	if got, want := strings.Join(run.publicCommand(), " "), "claimml risk (unnamed files) --test=other.csv --seed 1"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
