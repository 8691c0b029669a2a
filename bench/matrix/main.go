// Command matrix takes a file of discharges to a target's feature matrix, as bench/peers/matrix.py
// does with polars and scipy, and prints the matrix's size as JSON.
//
//	matrix FILE
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/claimml/claimml/codes"
	"github.com/claimml/claimml/features"
	"github.com/claimml/claimml/source"
)

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, paths []string) error {
	target, err := codes.ParseSet("icd9cm:250*")
	if err != nil {
		return err
	}
	data, err := source.Read(ctx, paths, source.Options{})
	if err != nil {
		return err
	}
	units, err := features.Gather(ctx, data, features.Options{Levels: []codes.Level{codes.LevelCode}})
	if err != nil {
		return err
	}
	x, err := features.Learn(units.View(features.Mask{Target: target}), features.Rules{MinUnits: 3}).Matrix(ctx, units, 0)
	if err != nil {
		return err
	}
	flags, _ := x.Cells()
	_, err = fmt.Printf(`{"rows": %d, "flags": %d}`+"\n", x.Len(), flags)
	return err
}
