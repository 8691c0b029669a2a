package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/claimml/claimml/simulate"
	"github.com/claimml/claimml/study"
	"github.com/claimml/claimml/study/risk"
)

// demoTargets need no code table.
var demoTargets = []string{
	"complicated diabetes=icd9cm:2504-2508",
	"hypertension=icd9cm:401*",
	"coronary disease=icd9cm:414*",
	"osteoporosis=icd9cm:7330*",
}

type demoFlags struct {
	out      string
	force    bool
	patients int
}

func newDemoCommand(app *app) *cobra.Command {
	var f demoFlags
	command := &cobra.Command{
		Use:   "demo",
		Short: "Simulate claims, run a study on them and write its report",
		Long:  "Simulate hospital discharges, fit risk models for four diseases, and write the results. It needs no file and no network.",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if f.patients < 1 {
				return usagef("--patients must be at least 1")
			}
			return f.run(command.Context(), app)
		},
	}
	flags := command.Flags()
	flags.StringVar(&f.out, "out", "claimml-demo", "the `folder` for the results")
	flags.BoolVar(&f.force, "force", false, "replace earlier results")
	flags.IntVar(&f.patients, "patients", 50_000, "the `number` of patients to simulate")
	return command
}

func (f *demoFlags) run(ctx context.Context, app *app) error {
	out, err := study.OpenResults(f.out, f.force)
	if err != nil {
		return err
	}
	defer out.Discard()
	targets, err := parseSets("target", demoTargets)
	if err != nil {
		return err
	}
	data, err := simulate.Discharges(simulate.Options{Patients: f.patients, Seed: app.seed, Threads: app.threads})
	if err != nil {
		return err
	}
	result, err := risk.Run(ctx, data, risk.Options{Targets: targets, Seed: app.seed, Threads: app.threads, Progress: app.progress})
	if err != nil {
		return err
	}
	if err := app.save(ctx, result, out); err != nil {
		return err
	}
	return app.printRisk(result, f.out)
}
