// Package memory allocates the few arrays that hold a whole data set.
package memory

import (
	"runtime/debug"
	"unsafe"
)

const (
	// large is the size from which an array asks for huge pages. With small ones, page faults are a
	// fifth of the time that reading a large file takes.
	large = 8 << 20
	// vast is the size from which an array first waits for garbage to go back to the system. The
	// collector would otherwise let the heap double, and the arrays hold no pointers, so it is quick.
	vast = 128 << 20
)

// Grow is [slices.Grow] for an array without pointers that will not grow again. It leaves the new
// memory untouched, so that what is never written costs nothing.
func Grow[S ~[]T, T any](s S, n int) S {
	if cap(s)-len(s) >= n {
		return s
	}
	bytes := (len(s) + n) * int(unsafe.Sizeof(*new(T)))
	if bytes >= vast {
		debug.FreeOSMemory()
	}
	grown := make(S, 0, len(s)+n)
	if bytes >= large {
		askForHugePages(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(grown))), bytes))
	}
	return append(grown, s...)
}
