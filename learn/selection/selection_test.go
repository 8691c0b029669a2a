package selection_test

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"os"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/claimml/claimml/learn"
	"github.com/claimml/claimml/learn/internal/learntest"
	"github.com/claimml/claimml/learn/selection"
)

func run(t *testing.T, task learn.Task, options selection.Options, env learn.Env) *selection.Result {
	t.Helper()
	return learntest.Must(selection.Select(t.Context(), task, options, env))(t)
}

// The peers' rankings were recorded by bench/record_selection.py.
func TestRankingsAgreeWithPeers(t *testing.T) {
	var peers struct{ Rankings map[selection.Method][]uint32 }
	if err := json.Unmarshal(learntest.Must(os.ReadFile("testdata/peers.json"))(t), &peers); err != nil {
		t.Fatal(err)
	}
	for _, ranking := range run(t, learntest.Task(1, 2000, 150), selection.Options{Top: 30, Folds: 1, Repeats: 1}, learn.Env{}).Rankings {
		got, want := ranking.Columns, peers.Rankings[ranking.Method]
		shared := len(selection.Intersection(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))))
		t.Logf("%s: %d of %d shared", ranking.Method, shared, len(want))
		// A forest is random, and boosted trees part ways at the first near tie between splits.
		if ranking.Method == selection.Forest || ranking.Method == selection.Boosting {
			if shared < 24 || !slices.Equal(slices.Sorted(slices.Values(got[:4])), slices.Sorted(slices.Values(want[:4]))) {
				t.Errorf("%s ranks %v, far from the peer's %v", ranking.Method, got, want)
			}
		} else if !slices.Equal(got, want) {
			t.Errorf("%s ranks %v, want %v", ranking.Method, got, want)
		}
	}
}

// The label of learntest.Task depends most on every third of the first twelve flags, and on age.
func TestEveryMethodFindsTheCauses(t *testing.T) {
	task := learntest.WithMissing(learntest.Task(2, 3000, 100))
	result := run(t, task, selection.Options{Top: 20, Folds: 3, Repeats: 1}, learn.Env{Seed: 1})
	causes := []uint32{0, 3, 6, 9}
	if all := result.WithVotes(5); !slices.Equal(selection.Intersection(all, causes), causes) {
		t.Errorf("all five methods chose %v, want %v among them", all, causes)
	}
	for _, ranking := range result.Rankings {
		if len(ranking.Columns) != 20 || ranking.Stability[0] != 1 || ranking.Stability[19] > ranking.Stability[10] {
			t.Errorf("%s: columns %v have stability %v", ranking.Method, ranking.Columns, ranking.Stability)
		}
	}
	if result.Fits != 3 || result.Votes[100] < 4 || len(result.Union()) <= 20 {
		t.Errorf("%d fits, %d votes for age, a union of %d", result.Fits, result.Votes[100], len(result.Union()))
	}
}

func TestThreadsChangeNothing(t *testing.T) {
	task, options := learntest.Task(3, 400, 80), selection.Options{Top: 15, Folds: 3}
	want := run(t, task, options, learn.Env{Seed: 5, Threads: 1})
	for _, threads := range []int{3, 64} {
		if got := run(t, task, options, learn.Env{Seed: 5, Threads: threads}); !reflect.DeepEqual(got, want) {
			t.Errorf("%d threads give %v, one gives %v", threads, got, want)
		}
	}
	if reflect.DeepEqual(run(t, task, options, learn.Env{Seed: 6}), want) {
		t.Error("another seed gives the same folds and forests")
	}
}

func TestFoldsAreStratifiedAndKeepGroupsWhole(t *testing.T) {
	task := learn.Task{}
	for row := range 240 {
		task.Y, task.Groups = append(task.Y, row < 24), append(task.Groups, uint64(row/3))
	}
	fits := selection.Options{Folds: 4, Repeats: 3}.TrainingRows(task, learn.Env{Seed: 1})
	if len(fits) != 12 || slices.Equal(fits[0], fits[4]) {
		t.Fatalf("%d fits, or a repeat of the same split", len(fits))
	}
	uses := make([]int, len(task.Y))
	for _, rows := range fits {
		inGroup := map[int32]int{}
		for _, row := range rows {
			uses[row]++
			inGroup[row/3]++
		}
		if len(rows) != 180 || len(inGroup) != 60 || rows[17] >= 24 || rows[18] < 24 {
			t.Errorf("a fit has %v, want 60 whole groups, 6 of them cases", rows)
		}
	}
	if slices.Min(uses) != 9 || slices.Max(uses) != 9 {
		t.Errorf("rows are in %v fits, want 9 each", uses)
	}
}

func flagTask(columns int, y []bool, rows ...[]uint32) learn.Task {
	task := learn.Task{X: learn.NewMatrix(columns, 0), Y: y}
	for _, flags := range rows {
		task.X.Append(learn.Row{Flags: flags})
	}
	return task
}

// Column 0 is in both cases and column 1 in all four controls: chi-square is 4 and 2. With the cases
// weighing 4 each it is 4 and 8. Column 2 is in half of each class, and so of no use.
func TestChiSquareHeedsWeights(t *testing.T) {
	task := flagTask(3, []bool{true, true, false, false, false, false},
		[]uint32{0, 2}, []uint32{0}, []uint32{1, 2}, []uint32{1, 2}, []uint32{1}, []uint32{1})
	options := selection.Options{Folds: 1, Methods: []selection.Method{selection.ChiSquare}}
	if got := run(t, task, options, learn.Env{}).Rankings[0].Columns; !slices.Equal(got, []uint32{0, 1}) {
		t.Errorf("unweighted: %v", got)
	}
	task.Weights = []float32{4, 4, 1, 1, 1, 1}
	if got := run(t, task, options, learn.Env{}).Rankings[0].Columns; !slices.Equal(got, []uint32{1, 0}) {
		t.Errorf("weighted: %v", got)
	}
}

func TestAnySmallTask(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		flags, numbers := rapid.IntRange(0, 6).Draw(t, "flags"), rapid.IntRange(0, 2).Draw(t, "numbers")
		task := learn.Task{X: learn.NewMatrix(flags, numbers), Y: rapid.SliceOfN(rapid.Bool(), 0, 50).Draw(t, "labels")}
		for range task.Y {
			var row learn.Row
			for column := range uint32(flags + numbers) {
				switch value := rapid.SampledFrom([]float32{0, 0, 1, -3, float32(math.NaN())}).Draw(t, "cell"); {
				case value == 0:
				case int(column) < flags:
					row.Flags = append(row.Flags, column)
				default:
					row.Columns, row.Values = append(row.Columns, column), append(row.Values, value)
				}
			}
			task.X.Append(row)
		}
		env := learn.Env{MinCell: rapid.IntRange(0, 11).Draw(t, "minCell")}
		result, err := selection.Select(t.Context(), task, selection.Options{Top: 3, Folds: 3, Repeats: 1}, env)
		if errors.Is(err, learn.ErrOneClass) && min(task.Cases(), len(task.Y)-task.Cases()) < 2 {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		union, counts := result.Union(), task.X.Counts()
		narrow := selection.Narrow(task.X, union)
		for i, column := range union {
			if counts[column] < max(env.MinCell, 1) {
				t.Fatalf("column %d was chosen with %d rows", column, counts[column])
			}
			for row := range task.Y {
				if got, want := narrow.At(row, uint32(i)), task.X.At(row, column); math.Float32bits(got) != math.Float32bits(want) {
					t.Fatalf("narrowed column %d has %v in row %d, want %v", column, got, row, want)
				}
			}
		}
	})
}

func TestRefusals(t *testing.T) {
	task := learntest.Task(4, 100, 20)
	for _, options := range []selection.Options{
		{Top: -1},
		{Folds: 101},
		{Repeats: -1},
		{Step: math.NaN()},
		{Methods: []selection.Method{"lasso"}},
		{Methods: []selection.Method{selection.Forest, selection.Forest}},
	} {
		if _, err := selection.Select(t.Context(), task, options, learn.Env{}); err == nil {
			t.Errorf("%+v is accepted", options)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := selection.Select(ctx, task, selection.Options{}, learn.Env{Progress: func(float64) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled selection gives %v", err)
	}
}
