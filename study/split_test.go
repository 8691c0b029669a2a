package study

import (
	"math"
	"strconv"
	"testing"

	"github.com/claimml/claimml/claims"
)

func id(n int) []byte { return []byte(strconv.Itoa(n)) }

// numbered returns a table of the patients from to to-1.
func numbered(from, to int) *claims.Table {
	table := &claims.Table{Patients: claims.Patients{First: make([]uint32, to-from+1)}}
	for n := from; n < to; n++ {
		table.Patients.ID.Append(id(n))
	}
	return table
}

// A share of n independent draws is within four standard errors of its chance.
func checkShare(t *testing.T, name string, hits, n int, chance float64) {
	t.Helper()
	if got := float64(hits) / float64(n); math.Abs(got-chance) > 4*math.Sqrt(chance*(1-chance)/float64(n)) {
		t.Errorf("%s: the share is %.4f, want %.4f", name, got, chance)
	}
}

func TestSplitIsEvenAndIndependent(t *testing.T) {
	const n = 100_000
	var tested, withNext, underBoth int
	for i := range n {
		if (Split{1, 0}).Tests(id(i)) || !(Split{1, 1}).Tests(id(i)) {
			t.Fatalf("patient %d is on the wrong side of a share of 0 or 1", i)
		}
		if !(Split{1, 0.2}).Tests(id(i)) {
			continue
		}
		tested++
		if (Split{1, 0.2}).Tests(id(i + 1)) {
			withNext++
		}
		if (Split{2, 0.2}).Tests(id(i)) {
			underBoth++
		}
	}
	checkShare(t, "tested", tested, n, 0.2)
	checkShare(t, "tested with the next id", withNext, tested, 0.2)
	checkShare(t, "tested under the next seed too", underBoth, tested, 0.2)
}

// The values were recorded from this code. If they change, so does every user's test set.
func TestHashNeverChanges(t *testing.T) {
	got := [2]uint64{hash(1, splitStream, id(42)), hash(7, sampleStream, []byte("00013D2EFD8E45D1x"))}
	if want := [2]uint64{0x25223b2a9d6806be, 0xe33946f15f9c57b}; got != want {
		t.Errorf("hashes = %#x, want %#x", got, want)
	}
}

func TestSampleIsExactWhateverTheShards(t *testing.T) {
	const patients = 20_000
	whole := claims.InMemory(claims.Origin{}, numbered(0, patients))
	shards := claims.InMemory(claims.Origin{}, numbered(7000, patients), numbered(0, 7000))
	for size, want := range map[int]int{0: patients, 1: 1, 3000: 3000, patients: patients, math.MaxInt: patients} {
		sample, again := must(NewSample(t.Context(), whole, size, 5)), must(NewSample(t.Context(), shards, size, 5))
		var drawn, tested int
		for i := range patients {
			if sample.Has(id(i)) != again.Has(id(i)) {
				t.Fatalf("shards changed whether patient %d is in a sample of %d", i, size)
			}
			if sample.Has(id(i)) {
				drawn++
				if (Split{5, 0.3}).Tests(id(i)) {
					tested++
				}
			}
		}
		if drawn != want {
			t.Errorf("a sample of %d has %d patients, want %d", size, drawn, want)
		}
		checkShare(t, "tested within the sample", tested, drawn, 0.3)
	}
}
