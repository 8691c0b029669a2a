package review_test

import (
	"fmt"
	"log"

	"github.com/claimml/claimml/review"
)

// A code flags 100 of 1,100 episodes. Here every flagged chart turns out a case, and no other does.
func Example() {
	frame := &review.Frame{Rules: []review.Classifier{{Name: "code"}}}
	for i := range 1100 {
		frame.Episodes = append(frame.Episodes, review.Episode{Patient: fmt.Sprint("p", i)})
		frame.Rules[0].Flags = append(frame.Rules[0].Flags, i < 100)
	}
	labels := make([]review.Label, len(frame.Episodes))
	wave, err := review.Draw(frame, nil, labels, 40, 1)
	if err != nil {
		log.Fatal(err)
	}
	for _, episode := range wave.Episodes(frame) {
		if labels[episode] = review.NonCase; episode < 100 {
			labels[episode] = review.Case
		}
	}
	sample, err := review.NewSample(frame, []review.Wave{wave}, labels)
	if err != nil {
		log.Fatal(err)
	}
	accuracy, err := sample.Judge(frame.Rules[0])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("sensitivity %.1f, but perhaps as low as %.1f\n", accuracy.Sensitivity.Value, accuracy.Sensitivity.Low)
	// Output: sensitivity 1.0, but perhaps as low as 0.4
}
