package parallel

import "sync"

// A Turnstile lets goroutines through one at a time, in the order of their tickets from 0.
type Turnstile struct {
	mu    sync.Mutex
	moved sync.Cond
	turn  int
}

// Enter waits for the ticket's turn.
func (t *Turnstile) Enter(ticket int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.moved.L == nil {
		t.moved.L = &t.mu
	}
	for t.turn != ticket {
		t.moved.Wait()
	}
}

// Leave ends the turn.
func (t *Turnstile) Leave() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.turn++
	t.moved.Broadcast()
}
