package risk

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math/bits"
	"slices"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/features"
	"github.com/claimml/claimml/study"
)

// split gathers the units and parts them into the training and the test side.
func (r *run) split(ctx context.Context, data claims.Source) error {
	gather := features.Options{Design: r.design.windows(), Vocab: r.Vocab, Levels: r.Levels, Threads: r.Threads}
	all, err := features.Gather(ctx, data, gather)
	if err != nil {
		return err
	}
	if all.Len() == 0 {
		return errors.New("the data has no patient")
	}
	split := study.Split{Seed: r.Seed, TestShare: max(r.TestShare, 0)}
	rows := inHashOrder(all, split)

	var (
		external     *features.Units
		externalRows []int32
	)
	if r.Test != nil {
		if external, err = features.Gather(ctx, r.Test, gather); err != nil {
			return err
		}
		externalRows, r.testOrigin = inHashOrder(external, split), r.Test.Origin()
	}
	step := func(name string) {
		r.steps = append(r.steps, study.Step{Name: name, Remaining: len(rows) + len(externalRows)})
	}
	step("In the data")

	if r.Sample > 0 && len(r.Compare) == 0 {
		sample, err := study.NewSample(ctx, data, r.Sample, r.Seed)
		if err != nil {
			return err
		}
		rows = slices.DeleteFunc(rows, func(row int32) bool { return !sample.Has(all.Patient(int(row))) })
		step("Drawn at random")
	}

	switch {
	case external != nil:
		r.train = all.Pick(rows)
		if !all.Numbered() && !external.Numbered() {
			externalRows = withoutPatientsOf(r.train, external, externalRows, split)
			step("Not a test patient who is also in the training data")
		}
		r.test = external.Pick(externalRows)
	case split.TestShare > 0:
		// The test patients are those with the lowest hashes.
		tested := slices.IndexFunc(rows, func(row int32) bool { return !split.Tests(all.Patient(int(row))) })
		if tested < 0 {
			tested = len(rows)
		}
		r.test, r.train = all.Pick(rows[:tested]), all.Pick(rows[tested:])
	default:
		r.train = all.Pick(rows)
	}
	return r.checkSides()
}

func (r *run) checkSides() error {
	switch {
	case r.train.Len() == 0:
		return errors.New("no patient is left to train on. Give more data, or a lower --test-share")
	case r.test == nil || r.test.Len() > 0:
		return nil
	case r.Test == nil:
		return errors.New("no patient falls in the test set. Give more data, a higher --test-share, or --test-share 0")
	}
	return errors.New("the test data has no patient who is not also in the training data. " +
		"If the same ids mean other people there, make them differ; to split one data set, use --test-share")
}

// inHashOrder returns the units' numbers in the order of their patients' split hash. That order is
// random, and does not depend on the order of the files.
func inHashOrder(units *features.Units, split study.Split) []int32 {
	// Hashes are uniform, so a counting sort by their first bits leaves only a few to compare.
	shift := 64 - bits.Len(uint(units.Len()/8))
	keys, ends := make([]uint64, units.Len()), make([]int32, 1<<(64-shift)+1)
	for i := range keys {
		keys[i] = split.Key(units.Patient(i))
	}
	for _, key := range keys {
		ends[key>>shift+1]++
	}
	for bucket := 1; bucket < len(ends); bucket++ {
		ends[bucket] += ends[bucket-1]
	}
	rows := make([]int32, len(keys))
	for i, key := range keys {
		rows[ends[key>>shift]] = int32(i)
		ends[key>>shift]++
	}
	start := int32(0)
	for _, end := range ends {
		slices.SortStableFunc(rows[start:end], func(a, b int32) int { return cmp.Compare(keys[a], keys[b]) })
		start = end
	}
	return rows
}

// withoutPatientsOf drops the rows of test whose patient is in train. Both are in hash order.
func withoutPatientsOf(train, test *features.Units, rows []int32, split study.Split) []int32 {
	next, kept := 0, rows[:0]
	for _, row := range rows {
		id := test.Patient(int(row))
		key := split.Key(id)
		for next < train.Len() && split.Key(train.Patient(next)) < key {
			next++
		}
		if next == train.Len() || !bytes.Equal(train.Patient(next), id) {
			kept = append(kept, row)
		}
	}
	return kept
}
