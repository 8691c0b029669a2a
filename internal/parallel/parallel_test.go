package parallel_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/claimml/claimml/internal/parallel"
)

func TestForReturnsTheLowestFailure(t *testing.T) {
	for threads := 1; threads <= 4; threads++ {
		err := parallel.For(t.Context(), threads, 1000, func(_, job int) error {
			if job >= 500 {
				return fmt.Errorf("job %d", job)
			}
			return nil
		})
		if err == nil || err.Error() != "job 500" {
			t.Errorf("%d threads: got %v", threads, err)
		}
	}
}

func TestOrderedFlushesInOrderAndStopsWhenAsked(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var built [4]int
	var flushed []int
	err := parallel.Ordered(ctx, len(built), 10_000, func(worker, job int) { built[worker] = job }, func(worker, _ int) {
		if flushed = append(flushed, built[worker]); len(flushed) == 100 {
			cancel()
		}
	})
	if !errors.Is(err, context.Canceled) || len(flushed) > 100+len(built) || !slices.IsSorted(flushed) || flushed[99] != 99 {
		t.Errorf("got %v after flushing %v", err, flushed)
	}
}

func TestTeamRunsEachPartOnceInEachStep(t *testing.T) {
	team := parallel.NewTeam(3)
	defer team.Stop()
	runs := make([]int, team.Size())
	for step := range 2000 {
		team.Run(func(part int) { runs[part]++ })
		if slices.Min(runs) != step+1 || slices.Max(runs) != step+1 {
			t.Fatalf("after step %d, the parts had run %v times", step, runs)
		}
	}
}
