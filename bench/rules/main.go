// Command rules times a cohort rule in claimml, as bench/peers/rules.py does in polars: one inpatient
// claim, or two outpatient claims 30 days apart, dated when first met. It prints the best time,
// without reading, and a checksum of the result, as JSON.
//
//	claimml simulate --longitudinal --patients 950000 --out claims.parquet
//	go run ./bench/rules -threads 1 claims.parquet
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/cohort"
	"github.com/claimml/claimml/source"
)

const rule = `
version: 1
name: one inpatient or two outpatient claims
codes:
  disease: icd9cm:%s*
rule:
  any:
    - {codes: disease, setting: inpatient}
    - {codes: disease, setting: [office, outpatient], count: 2, apart: 30d}
`

type figures struct {
	Events int `json:"events"`
	Met    int `json:"met"`
	// Checksum sums each patient's number times their day, modulo 2^53.
	Checksum uint64  `json:"checksum"`
	Seconds  float64 `json:"seconds"`
}

func main() {
	prefix := flag.String("prefix", "250", "the start of the rule's ICD-9-CM codes")
	threads := flag.Int("threads", 0, "threads to use (default: all cores)")
	repeats := flag.Int("repeats", 5, "times to run the rule")
	flag.Parse()
	result, err := run(context.Background(), flag.Args(), *prefix, *threads, max(*repeats, 1))
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(result)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, paths []string, prefix string, threads, repeats int) (figures, error) {
	var f figures
	definition, err := cohort.Parse(fmt.Sprintf(rule, prefix))
	if err != nil {
		return f, err
	}
	data, err := source.Read(ctx, paths, source.Options{})
	if err != nil {
		return f, err
	}
	for t, err := range data.Tables(ctx) {
		if err != nil {
			return f, err
		}
		best, days := math.Inf(1), make([]claims.Day, t.Patients.Len())
		for range repeats {
			runtime.GC() // frees the last result, as Python does at once
			start := time.Now()
			result, err := definition.Evaluate(ctx, t, cohort.Options{Threads: threads, FirstOnly: true})
			if err != nil {
				return f, err
			}
			for p := range days {
				days[p] = result.First(p)
			}
			best = min(best, time.Since(start).Seconds())
		}
		f.Seconds += best
		if err := f.count(t, days); err != nil {
			return f, err
		}
	}
	return f, nil
}

func (f *figures) count(t *claims.Table, days []claims.Day) error {
	f.Events += t.Events.Len()
	for p, day := range days {
		number, err := strconv.ParseUint(strings.TrimPrefix(t.Patients.ID.At(p), "sim-"), 10, 64)
		if err != nil {
			return fmt.Errorf("the claims are not those of claimml simulate: %w", err)
		}
		if day != claims.NoDay {
			f.Met++
			f.Checksum = (f.Checksum + number*uint64(day)) % (1 << 53)
		}
	}
	return nil
}
