package selection_test

import (
	"context"
	"fmt"
	"log"

	"github.com/claimml/claimml/learn"
	"github.com/claimml/claimml/learn/selection"
)

func ExampleSelect() {
	// Each row has one of flags 0 to 2, and the cases also have flag 3.
	task := learn.Task{X: learn.NewMatrix(4, 0)}
	for i := range uint32(300) {
		flags, isCase := []uint32{i % 3}, i%4 == 0
		if isCase {
			flags = append(flags, 3)
		}
		task.X.Append(learn.Row{Flags: flags})
		task.Y = append(task.Y, isCase)
	}
	result, err := selection.Select(context.Background(), task, selection.Options{Top: 1}, learn.Env{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Union(), result.Votes)
	fmt.Println(result.Description)
	// Output:
	// [3] [0 0 0 5]
	// Features were ranked by chi-square, recursive elimination, logistic coefficients, forest importance and boosting gain, on the training rows of stratified 5-fold splits, in 2 repeats. Each method kept the features, at most 1, that were most often among its top 1.
}
