package study

import (
	"context"
	"slices"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/learn"
)

// A Split puts each patient on the training side or the test side. The side depends on the seed
// and the patient's id alone, so it is the same in any order, file format or shard.
type Split struct {
	Seed uint64
	// TestShare is each patient's chance of being tested on; 0 trains on all.
	TestShare float64
}

// Tests reports whether the patient with the given id is in the test set.
func (s Split) Tests(id []byte) bool { return float64(s.Key(id)>>11) < s.TestShare*(1<<53) }

// Key returns the uniform number that decides a patient's side; the lowest are tested on.
// Patients sorted by it are in an order that no file or shard changes.
func (s Split) Key(id []byte) uint64 { return hash(s.Seed, splitStream, id) }

// A Sample is a random set of patients, drawn independently of the [Split].
// Of two samples with one seed, the larger holds the smaller. The zero value holds everyone.
type Sample struct {
	seed uint64
	// least is the lowest hash in the sample.
	least uint64
}

// NewSample draws n of the patients in data; all of them if there are no more, or n is 0.
func NewSample(ctx context.Context, data claims.Source, n int, seed uint64) (Sample, error) {
	if n <= 0 {
		return Sample{}, nil
	}
	sample := Sample{seed: seed}
	var highest []uint64
	trim := func() {
		if len(highest) > n {
			slices.Sort(highest)
			highest = slices.Delete(highest, 0, len(highest)-n)
			sample.least = highest[0]
		}
	}
	for table, err := range data.Tables(ctx) {
		if err != nil {
			return Sample{}, err
		}
		for p := range table.Patients.Len() {
			if h := hash(seed, sampleStream, table.Patients.ID.Bytes(p)); h >= sample.least {
				highest = append(highest, h)
			}
			if len(highest)/2 > n {
				trim()
			}
		}
	}
	trim()
	return sample, nil
}

// Has reports whether the patient with the given id is in the sample.
func (s Sample) Has(id []byte) bool { return s.least == 0 || hash(s.seed, sampleStream, id) >= s.least }

// The streams keep the uses of one seed independent.
const (
	splitStream = iota + 1
	sampleStream
)

// hash maps an id to a uniform number. Stored results rest on it, so it must never change.
func hash(seed, stream uint64, id []byte) uint64 {
	h := learn.Mix(learn.Mix(seed)^stream) + uint64(len(id))
	for chunk := range slices.Chunk(id, 8) {
		var word uint64
		for _, b := range chunk {
			word = word<<8 | uint64(b)
		}
		h = learn.Mix(learn.Mix(h) ^ word)
	}
	return learn.Mix(h)
}
