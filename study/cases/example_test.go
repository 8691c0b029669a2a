package cases_test

import (
	"context"
	"fmt"
	"log"

	"github.com/claimml/claimml/cohort"
	"github.com/claimml/claimml/source"
	"github.com/claimml/claimml/study/cases"
)

func ExampleRun() {
	ctx := context.Background()
	data, err := source.Read(ctx, []string{"testdata/claims.csv"}, source.Options{})
	if err != nil {
		log.Fatal(err)
	}
	definition, err := cohort.LoadCases(ctx, "anaphylaxis")
	if err != nil {
		log.Fatal(err)
	}
	result, err := cases.Run(ctx, data, cases.Options{Definition: definition, RuleOnly: true})
	if err != nil {
		log.Fatal(err)
	}
	for _, rule := range result.Frame.Rules {
		fmt.Println(rule.Name, rule.Flags)
	}
	// Output:
	// Walsh rule [true false false false]
	// case code alone [true true false false]
}
