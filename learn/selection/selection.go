package selection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/claimml/claimml/internal/parallel"
	"github.com/claimml/claimml/learn"
)

const (
	maxFolds   = 100
	maxRepeats = 100
)

// Options adjusts a selection. The zero value gives the defaults.
type Options struct {
	// Top is the most columns that a method keeps: 200 by default.
	Top int
	// Folds is the K of K-fold: 5 by default. With 1, each repeat uses all rows.
	Folds int
	// Repeats is the number of splits into folds: 2 by default.
	Repeats int
	// Step is the share of the columns that each round of [Elimination] drops: 0.1 by default.
	Step float64
	// Methods are the methods to run: all of [Methods] by default.
	Methods []Method
}

// Check reports an option that is out of range.
func (o Options) Check() error {
	switch {
	case o.Top < 0:
		return errors.New("the number of columns to select cannot be negative")
	case o.Folds < 0 || o.Folds > maxFolds || o.Repeats < 0 || o.Repeats > maxRepeats:
		return fmt.Errorf("selection takes 1 to %d folds and 1 to %d repeats", maxFolds, maxRepeats)
	case !(o.Step >= 0 && o.Step <= 1):
		return fmt.Errorf("the step of recursive elimination is %v, but must be a share from 0 to 1", o.Step)
	}
	for i, method := range o.Methods {
		if !slices.Contains(Methods(), method) || slices.Contains(o.Methods[:i], method) {
			return fmt.Errorf("selection method %q is unknown or repeated; name each of %q at most once", method, Methods())
		}
	}
	return nil
}

func (o Options) withDefaults() Options {
	o.Top, o.Folds, o.Repeats, o.Step = cmp.Or(o.Top, 200), cmp.Or(o.Folds, 5), cmp.Or(o.Repeats, 2), cmp.Or(o.Step, 0.1)
	if len(o.Methods) == 0 {
		o.Methods = Methods()
	}
	return o
}

// TrainingRows returns the rows of each fit that [Select] makes, for valid options: all but one
// fold, for each fold of each repeat. It leaves out a fit whose rows would be of one class.
func (o Options) TrainingRows(task learn.Task, env learn.Env) [][]int32 {
	o = o.withDefaults()
	var fits [][]int32
	for repeat := range o.Repeats {
		foldOf := learn.Deal(task, o.Folds, env.Stream(-1-repeat))
		for held := range o.Folds {
			rows, cases := make([]int32, 0, len(foldOf)), 0
			for row, fold := range foldOf {
				if int(fold) == held && o.Folds > 1 {
					continue
				}
				if rows = append(rows, int32(row)); task.Y[row] {
					cases++
				}
			}
			if cases > 0 && cases < len(rows) {
				fits = append(fits, rows)
			}
		}
	}
	return fits
}

// Select ranks the task's columns by each method. A column that fewer than env.MinCell rows list
// is never chosen, nor is one that a method finds of no use, so a ranking may be shorter than Top.
// It returns [learn.ErrOneClass] unless some fold trains on both cases and controls.
func Select(ctx context.Context, task learn.Task, options Options, env learn.Env) (*Result, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	options = options.withDefaults()
	fits := options.TrainingRows(task, env)
	if len(fits) == 0 {
		return nil, learn.ErrOneClass
	}
	result := &Result{Fits: len(fits), Votes: make([]int, task.X.Columns()), Description: options.describe()}
	eligible := columnsWith(task.X.Counts(), max(env.MinCell, 1))
	task.X = Narrow(task.X, eligible)
	tops, err := options.rankFolds(ctx, task, fits, env)
	if err != nil {
		return nil, err
	}
	for m, method := range options.Methods {
		ranking := pool(tops[m], len(eligible), options.Top)
		ranking.Method = method
		for i, column := range ranking.Columns {
			ranking.Columns[i] = eligible[column]
			result.Votes[eligible[column]]++
		}
		result.Rankings = append(result.Rankings, ranking)
	}
	return result, nil
}

// rankFolds returns the top columns, by method and then by fit.
func (o Options) rankFolds(ctx context.Context, task learn.Task, fits [][]int32, env learn.Env) ([][][]uint32, error) {
	tops := make([][][]uint32, len(o.Methods))
	for m := range tops {
		tops[m] = make([][]uint32, len(fits))
	}
	if task.X.Columns() == 0 {
		return tops, nil
	}
	jobs := len(fits) * len(o.Methods)
	var done atomic.Int64
	return tops, parallel.For(ctx, env.Threads, jobs, func(_, job int) error {
		fit, m := job/len(o.Methods), job%len(o.Methods)
		own := env.Stream(fit)
		own.Threads, own.ScoreOnly = max(env.Workers()/jobs, 1), true
		scores, err := o.score(ctx, o.Methods[m], task.Pick(fits[fit]), own)
		tops[m][fit] = best(scores, o.Top)
		env.Report(float64(done.Add(1)) / float64(jobs))
		return err
	})
}

func (o Options) describe() string {
	rows := fmt.Sprintf("on the training rows of stratified %d-fold splits", o.Folds)
	if o.Folds == 1 {
		rows = "on all training rows"
	}
	if o.Repeats > 1 {
		rows += fmt.Sprintf(", in %d repeats", o.Repeats)
	}
	names := make([]string, len(o.Methods))
	for i, method := range o.Methods {
		names[i] = string(method)
	}
	methods := names[0]
	if last := len(names) - 1; last > 0 {
		methods = strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return fmt.Sprintf("Features were ranked by %s, %s. Each method kept the features, at most %d, that were most often among its top %[3]d.",
		methods, rows, o.Top)
}
