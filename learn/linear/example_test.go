package linear_test

import (
	"context"
	"fmt"
	"log"

	"github.com/claimml/claimml/learn"
	"github.com/claimml/claimml/learn/linear"
)

// Three in four rows with the flag are cases, and one in four without it. With next to no penalty the
// model gives those shares back.
func ExampleLogistic() {
	task := learn.Task{X: learn.NewMatrix(1, 0), Y: []bool{true, true, true, false, true, false, false, false}}
	for range 4 {
		task.X.Append(learn.Row{Flags: []uint32{0}})
	}
	for range 4 {
		task.X.Append(learn.Row{})
	}
	ctx := context.Background()
	fit, err := linear.Logistic{Penalty: 1e-6}.Fit(ctx, task, learn.Env{})
	if err != nil {
		log.Fatal(err)
	}
	scores, err := fit.Scorer.Score(ctx, task.X, learn.Env{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f %.2f\n", learn.Sigmoid(scores[0]), learn.Sigmoid(scores[7]))
	// Output: 0.75 0.25
}
