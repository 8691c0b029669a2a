package features

import (
	"context"

	"github.com/claimml/claimml/internal/parallel"
)

const (
	// blockSize is the number of patients or units that a thread takes at a time.
	blockSize = 1024
	// blocksPerThread is how many blocks each thread builds, on average, between two flushes.
	blocksPerThread = 4
)

// cacheLine is at least as many bytes as processors keep in step between cores.
const cacheLine = 128

// padded keeps the scratch spaces of two threads out of one cache line.
type padded[T any] struct {
	value T
	_     [cacheLine]byte
}

// inOrder builds blocks of n items on all threads, and hands each to flush in order. It works in
// waves, flushing one while it builds the next, and so reuses the scratch space of a few blocks.
func inOrder[T any](ctx context.Context, threads, n int, build func(scratch *T, lo, hi int), flush func(scratch *T)) error {
	size := parallel.Threads(threads) * blocksPerThread
	building, built := make([]padded[T], size), make([]padded[T], 0, size)
	for from := 0; from < n || len(built) > 0; from += size * blockSize {
		building = building[:min(size, (max(n-from, 0)+blockSize-1)/blockSize)]
		err := parallel.For(ctx, threads, 1+len(building), func(_, job int) error {
			if job > 0 {
				lo := from + (job-1)*blockSize
				build(&building[job-1].value, lo, min(lo+blockSize, n))
				return nil
			}
			for i := range built {
				flush(&built[i].value)
			}
			return nil
		})
		if err != nil {
			return err
		}
		building, built = built, building
	}
	return nil
}
