package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/cohort"
)

// designFlags holds the flags that say who is studied, and when.
type designFlags struct {
	cohort, index, testFrom string
	horizon, lookback, gap  string
}

func (f *designFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.cohort, "cohort", "", "a `selector` or definition file for who is at risk (default: everyone)")
	flags.StringVar(&f.horizon, "horizon", "", "forecast the target within this `period` after the index date, such as 365d")
	flags.StringVar(&f.index, "index", "", "the index `date`, or a selector or definition file for the day it is first met (default: the latest date that leaves a full horizon)")
	flags.StringVar(&f.lookback, "lookback", "", "the `period` up to the index date that gives the features (default: 365d, or what the data allows)")
	flags.StringVar(&f.gap, "gap", "", "the longest break in enrolment that counts as none, as a `period` such as 45d (default: 0d)")
	flags.StringVar(&f.testFrom, "test-from", "", "split a forecast by time: test on index dates from this `date`, and train on what was known by then")
}

// design reads the flags that were given. An empty value is a mistake, such as an unset variable.
func (f *designFlags) design(ctx context.Context, given func(flag string) bool) (design cohort.Design, testFrom *claims.Day, err error) {
	for _, period := range []struct {
		flag, text string
		days       *int
	}{{"horizon", f.horizon, &design.Horizon}, {"lookback", f.lookback, &design.Lookback}, {"gap", f.gap, &design.Gap}} {
		if !given(period.flag) {
			continue
		}
		if *period.days, err = cohort.ParseDays(period.text); err != nil {
			return design, nil, usagef("--%s: %w", period.flag, err)
		} else if *period.days == 0 && period.flag != "gap" {
			return design, nil, usagef("--%s must be at least 1d", period.flag)
		}
	}
	if given("cohort") {
		if design.Cohort, err = cohort.Load(ctx, f.cohort); err != nil {
			return design, nil, usagef("--cohort: %w", err)
		}
	}
	if given("index") {
		if design.Index, err = cohort.LoadIndex(ctx, f.index); err != nil {
			return design, nil, usagef("--index: %w", err)
		}
	}
	if given("test-from") {
		day, err := cohort.ParseDate(f.testFrom)
		if err != nil {
			return design, nil, usagef("--test-from: %w", err)
		}
		testFrom = &day
	}
	return design, testFrom, nil
}
