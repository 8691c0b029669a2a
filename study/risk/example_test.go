package risk_test

import (
	"context"
	"fmt"
	"log"

	"github.com/claimml/claimml/codes"
	"github.com/claimml/claimml/simulate"
	"github.com/claimml/claimml/study/risk"
)

func ExampleRun() {
	ctx := context.Background()
	data, err := simulate.Discharges(simulate.Options{Patients: 3000}) // or source.Read, for files
	if err != nil {
		log.Fatal(err)
	}
	coronary, err := codes.ParseSet("coronary=icd9cm:414*")
	if err != nil {
		log.Fatal(err)
	}
	result, err := risk.Run(ctx, data, risk.Options{Targets: []codes.Set{coronary}})
	if err != nil {
		log.Fatal(err)
	}
	gain, _ := result.Metrics().Targets[0].Baseline.Gain.Estimate()
	fmt.Println("beats age and sex:", gain.Low > 0)

	newPatients, err := simulate.Discharges(simulate.Options{Patients: 100, Seed: 2})
	if err != nil {
		log.Fatal(err)
	}
	scores, err := result.Model.Predict(ctx, newPatients)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(scores), "scores for", scores[0].Target)
	// Output:
	// beats age and sex: true
	// 100 scores for coronary
}
