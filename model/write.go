package model

import (
	"context"
	"io"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/source/table"
)

// WriteScores scores the data as [Model.Stream] does, and writes a table with the columns patient,
// encounter, date, target and probability, and reasons if they are asked for. The file's name picks
// the format: Parquet for .parquet, otherwise CSV.
func (m *Model) WriteScores(ctx context.Context, to io.Writer, name string, data claims.Source, options Options) (Summary, error) {
	headings := []table.Heading{
		{Name: "patient", Type: table.String},
		{Name: "encounter", Type: table.String},
		{Name: "date", Type: table.Day},
		{Name: "target", Type: table.String},
		{Name: "probability", Type: table.Float64},
	}
	if options.Reasons > 0 {
		headings = append(headings, table.Heading{Name: "reasons", Type: table.String})
	}
	w := table.NewWriter(to, name, headings)
	summary, err := m.Stream(ctx, data, options, func(score Score) error {
		w.String(score.Patient)
		w.String(score.Encounter)
		if score.Date == claims.NoDay {
			w.Null()
		} else {
			w.Day(int32(score.Date))
		}
		w.String(score.Target)
		w.Float(score.Probability)
		if options.Reasons > 0 {
			w.String(JoinReasons(score.Reasons))
		}
		return w.EndRow()
	})
	if err != nil {
		return summary, err
	}
	return summary, w.Close()
}
