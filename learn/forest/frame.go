package forest

import (
	"math/bits"
	"slices"

	"github.com/claimml/claimml/internal/kernel"
)

// A tally counts draws: cases in its high half and controls in its low half.
type tally = uint64

func casesOf(t tally) uint32    { return uint32(t >> 32) }
func controlsOf(t tally) uint32 { return uint32(t) }
func sizeOf(t tally) int        { return int(casesOf(t)) + int(controlsOf(t)) }

// A draw is a row and how often the bootstrap drew it.
type draw struct {
	row   int32
	times uint32
}

// A frame gives each time that some rows were drawn a bit of its own, so that counting bits weighs
// the rows. A node that has few of its frame's bits moves to a new, tighter frame.
type frame struct {
	blocks int
	// caseWords is the number of words, at the start, whose bits are cases.
	caseWords int
	// flags holds block b of slot s at b*stride+s. Slot 0 stays empty.
	flags  []kernel.Block
	stride int
	// A draw has a run of bits within one word; firsts holds the first of each, and draws is indexed by it.
	firsts []kernel.Block
	draws  []draw
	// The rare flag in column c has runs[lastRun[c]], and the runs before it; 0 ends a list.
	lastRun []int32
	runs    []run
	// sets holds the sets of the nodes that are being split or are waiting, by level.
	sets []kernel.Block
}

// A run is the bits of one draw that has a rare flag.
type run struct {
	bits           uint64
	word, previous int32
	column         uint32
}

// set returns the set at a level. Only a smaller child goes up a level, so there are few.
func (f *frame) set(level int) []kernel.Block { return f.sets[level*f.blocks:][:f.blocks] }

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// fill lays out the draws, which are in order of row and total all, and makes them the set at level 0.
func (f *frame) fill(t *training, draws []draw, all tally) {
	f.caseWords = (int(casesOf(all)) + 63) / 64
	f.blocks, f.stride = kernel.Blocks(64*f.caseWords+int(controlsOf(all))), len(t.column)
	f.flags, f.firsts = resize(f.flags, f.blocks*f.stride), resize(f.firsts, f.blocks)
	f.draws, f.sets = resize(f.draws, f.blocks*kernel.BlockRows), resize(f.sets, f.blocks*(2+bits.Len(uint(sizeOf(all)))))
	clear(f.firsts)
	for _, r := range f.runs {
		f.lastRun[r.column] = 0
	}
	if t.rareStart != nil {
		f.lastRun, f.runs = resize(f.lastRun, t.X.FlagColumns()), append(f.runs[:0], run{})
	}

	whole, next, cleared := f.set(0), uint(0), uint(0)
	clear(whole)
	for _, d := range draws {
		if int(d.row) >= t.cases {
			next = max(next, uint(64*f.caseWords))
		}
		for d.times > 0 {
			block, word, times := next/kernel.BlockRows, next/64%kernel.BlockWords, min(uint(d.times), 64-next%64)
			mask, flags := ^uint64(0)>>(-times%64)<<(next%64), f.flags[int(block)*f.stride:][:f.stride]
			if block == cleared {
				// Clearing a block just before its use leaves it in the first-level cache.
				clear(flags)
				cleared++
			}
			for _, slot := range t.common[t.commonStart[d.row]:t.commonStart[d.row+1]] {
				flags[slot][word] |= mask
			}
			if t.rareStart != nil {
				f.addRuns(t.rare[t.rareStart[d.row]:t.rareStart[d.row+1]], mask, int32(next/64))
			}
			whole[block][word] |= mask
			f.firsts[block][word] |= mask & -mask
			f.draws[next] = draw{d.row, uint32(times)}
			next, d.times = next+times, d.times-uint32(times)
		}
	}
}

func (f *frame) addRuns(columns []uint32, mask uint64, word int32) {
	for _, column := range columns {
		f.runs = append(f.runs, run{mask, word, f.lastRun[column], column})
		f.lastRun[column] = int32(len(f.runs) - 1)
	}
}

// tallyAt returns the tally of a number of draws in a word.
func (f *frame) tallyAt(word int, draws uint32) tally {
	if word < f.caseWords {
		return tally(draws) << 32
	}
	return tally(draws)
}

// countRare returns the tally of the draws in a set that have a rare flag.
func (f *frame) countRare(set []kernel.Block, column uint32) (count tally) {
	for i := f.lastRun[column]; i != 0; i = f.runs[i].previous {
		r := &f.runs[i]
		count += f.tallyAt(int(r.word), uint32(bits.OnesCount64(*wordOf(set, int(r.word))&r.bits)))
	}
	return count
}

// markRare adds the draws that have a rare flag to a set.
func (f *frame) markRare(set []kernel.Block, column uint32) {
	for i := f.lastRun[column]; i != 0; i = f.runs[i].previous {
		*wordOf(set, int(f.runs[i].word)) |= f.runs[i].bits
	}
}

func wordOf(set []kernel.Block, word int) *uint64 {
	return &set[uint(word)/kernel.BlockWords][uint(word)%kernel.BlockWords]
}
