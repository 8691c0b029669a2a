package projection

import (
	"context"
	"encoding/binary"

	"github.com/claimml/claimml/internal/parallel"
)

// distinctRows holds rows with the identical ones merged, in order of first appearance.
type distinctRows struct {
	flags   [][]uint32
	copies  []float64 // how many rows each stands for
	of      []int     // for each of the original rows, its distinct row
	columns int
}

func merge(rows Rows) *distinctRows {
	d := &distinctRows{of: make([]int, rows.Len())}
	numbers := make(map[string]int, min(rows.Len(), MaxRows))
	var key []byte
	for row := range d.of {
		flags := rows.Flags(row)
		key = key[:0]
		for _, column := range flags {
			key = binary.LittleEndian.AppendUint32(key, column)
			d.columns = max(d.columns, int(column)+1)
		}
		i, seen := numbers[string(key)]
		if !seen {
			i, numbers[string(key)] = len(d.flags), len(d.flags)
			d.flags, d.copies = append(d.flags, flags), append(d.copies, 0)
		}
		d.of[row] = i
		d.copies[i]++
	}
	return d
}

// farthest returns a bound on the squared distance between two rows.
func (d *distinctRows) farthest() int {
	longest := 0
	for _, flags := range d.flags {
		longest = max(longest, len(flags))
	}
	return 2 * longest
}

// eachDistances calls do, from several threads, with each row's squared distances to all rows or,
// if earlier is set, to those before it. A row costs what it shares with the others, by way of the
// list of rows that have each flag.
func (d *distinctRows) eachDistances(ctx context.Context, threads int, earlier bool, do func(i int, squares []int32)) error {
	const rowsPerJob = 64
	having, lengths := make([][]int32, d.columns), make([]int32, len(d.flags))
	for i, flags := range d.flags {
		lengths[i] = int32(len(flags))
		for _, column := range flags {
			having[column] = append(having[column], int32(i))
		}
	}
	return parallel.Blocks(ctx, threads, len(d.flags), rowsPerJob, func(_, lo, hi int) error {
		room := make([]int32, len(d.flags))
		for i := lo; i < hi; i++ {
			squares, own := room, lengths[i]
			if earlier {
				squares = room[:i]
			}
			for j, length := range lengths[:len(squares)] {
				squares[j] = own + length
			}
			for _, column := range d.flags[i] {
				for _, j := range having[column] {
					if uint(j) >= uint(len(squares)) {
						break
					}
					squares[j] -= 2
				}
			}
			do(i, squares)
		}
		return nil
	})
}
