// Package memory allocates the few arrays that hold a whole data set.
package memory

import (
	"reflect"
	"runtime/debug"
)

// vast is the size from which an array first waits for garbage to go back to the system. The
// collector would otherwise let the heap double, and the arrays hold no pointers, so it is quick.
const vast = 128 << 20

// Grow is [slices.Grow] for an array without pointers that will not grow again. It leaves the new
// memory untouched, so that what is never written costs nothing.
func Grow[S ~[]T, T any](s S, n int) S {
	if cap(s)-len(s) >= n {
		return s
	}
	if (len(s)+n)*int(reflect.TypeFor[T]().Size()) >= vast {
		debug.FreeOSMemory()
	}
	return append(make(S, 0, len(s)+n), s...)
}
