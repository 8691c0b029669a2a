package risk

import (
	"context"
	"io"
	"path"

	"github.com/claimml/claimml/report"
	"github.com/claimml/claimml/study"
)

// Write writes every file of the results folder, for the caller to commit. Version and command say
// what made them.
func (e *Evaluation) Write(ctx context.Context, out *study.Results, version string, command []string) error {
	run, scored := e.run, Result{run: e.run.run, Targets: e.run.studied()}
	jobs := []func() error{
		func() error {
			return out.WriteReport(ctx, run.Threads, run.rule(), func(rule report.Rule) report.Document {
				return reporter{run, rule, run.metrics(rule)}.document(version)
			})
		},
		func() error {
			return out.Write(path.Join(study.PrivateFolder, predictionsFile), func(w io.Writer) error { return scored.writePredictions(ctx, w) })
		},
		func() error {
			return out.WriteMetrics(run.rule(), func(rule report.Rule) any { return run.metrics(rule) })
		},
	}
	if e.Model != nil {
		jobs = append(jobs, func() error { return run.writeModel(out, e.Model) })
	}
	return run.writeAll(ctx, out, jobs, version, command)
}
