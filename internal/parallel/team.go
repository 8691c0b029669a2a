package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// spins is how often a waiting member of a team looks for work before it lets other goroutines run.
const spins = 1 << 14

// A Team runs steps that take microseconds, too short to wake a thread for: between steps its
// members spin. Stop it as soon as the steps end.
type Team struct {
	size int
	do   func(part int)
	// claimed holds the last step for which each part was taken; finished counts parts that are done.
	claimed  []paddedCounter
	step     paddedCounter
	finished paddedCounter
	members  sync.WaitGroup
}

// A paddedCounter has a cache line to itself.
type paddedCounter struct {
	atomic.Int64
	_ [120]byte
}

// NewTeam returns a team of the given size, or of the number of cores if that is less.
func NewTeam(size int) *Team {
	t := &Team{size: min(size, runtime.GOMAXPROCS(0))}
	t.claimed = make([]paddedCounter, t.size)
	for part := 1; part < t.size; part++ {
		t.members.Go(func() {
			for step := int64(0); ; {
				last := step
				spinUntil(func() bool { step = t.step.Load(); return step != last })
				if step < 0 {
					return
				}
				t.try(part, step)
			}
		})
	}
	return t
}

// Size returns the number of parts in each step.
func (t *Team) Size() int { return t.size }

// Run calls do for each part, and returns when all are done. A part normally stays with one thread,
// and its cache; but the caller takes any that has not started, so a busy machine delays no step.
func (t *Team) Run(do func(part int)) {
	t.do = do
	step := t.step.Add(1)
	do(0)
	for part := 1; part < t.size; part++ {
		t.try(part, step)
	}
	spinUntil(func() bool { return t.finished.Load() == step*int64(t.size-1) })
}

func (t *Team) try(part int, step int64) {
	if t.claimed[part].CompareAndSwap(step-1, step) {
		t.do(part)
		t.finished.Add(1)
	}
}

// Stop ends the team's goroutines.
func (t *Team) Stop() {
	t.step.Store(-1)
	t.members.Wait()
}

func spinUntil(done func() bool) {
	for i := 1; !done(); i++ {
		if i%spins == 0 {
			runtime.Gosched()
		}
	}
}
