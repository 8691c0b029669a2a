package kernel

import "testing"

// eachVariant runs the test once for each instruction set that this CPU has.
func eachVariant(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	best := active
	defer func() { active = best }()
	for active = portable; active <= best; active++ {
		t.Run([...]string{"portable", "avx2", "avx512"}[active], test)
	}
}
