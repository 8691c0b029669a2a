package simulate

import (
	"context"
	"io"
	"strconv"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/codes"
	"github.com/claimml/claimml/source/table"
)

// WriteWide writes the records of [Discharges], a row each, under HCUP's column names, with the
// principal diagnosis first. The file's name chooses the format, as in [table.NewWriter].
func WriteWide(ctx context.Context, to io.Writer, name string, o Options) error {
	g, err := newDischarges(o)
	if err != nil {
		return err
	}
	headings := []table.Heading{{Name: "KEY"}}
	for _, name := range []string{"AGE", "FEMALE", "RACE", "NDX"} {
		headings = append(headings, table.Heading{Name: name, Type: table.Int64})
	}
	prefix := "DX"
	if o.System == codes.ICD10CM {
		prefix = "I10_DX"
	}
	for slot := range slots {
		headings = append(headings, table.Heading{Name: prefix + strconv.Itoa(slot+1)})
	}

	w := table.NewWriter(to, name, headings)
	for t, err := range inOrder(ctx, g.options, g.perTable, g.table) {
		for i := 0; err == nil && i < t.Patients.Len(); i++ {
			err = writeRow(w, t, i)
		}
		if err != nil {
			return err
		}
	}
	return w.Close()
}

func writeRow(w table.Writer, t *claims.Table, i int) error {
	w.Bytes(t.Patients.ID.Bytes(i))
	w.Int(int64(t.Encounters.Age[i]))
	w.Int(indicator(t.Patients.Sex[i] == claims.Female))
	if race := t.Patients.Race[i]; race != 0 {
		w.Int(int64(race))
	} else {
		w.Null()
	}
	first, end := t.EventsOf(i)
	w.Int(int64(end - first))
	for _, code := range t.Events.Code[first:end] {
		w.String(t.Codes[code].Value)
	}
	for range slots - (end - first) {
		w.Null()
	}
	return w.EndRow()
}

// WriteTruths writes [Population.Truths] as a table with the columns patient, enrolled, diagnosed,
// risk and case. The file's name chooses the format, as in [table.NewWriter].
func (p *Population) WriteTruths(ctx context.Context, to io.Writer, name string, f Forecast) error {
	w := table.NewWriter(to, name, []table.Heading{
		{Name: "patient"},
		{Name: "enrolled", Type: table.Int64},
		{Name: "diagnosed", Type: table.Int64},
		{Name: "risk", Type: table.Float64},
		{Name: "case", Type: table.Int64},
	})
	for truth, err := range p.Truths(ctx, f) {
		if err != nil {
			return err
		}
		w.String(truth.Patient)
		w.Int(indicator(truth.Enrolled))
		w.Int(indicator(truth.Diagnosed))
		w.Float(truth.Risk)
		w.Int(indicator(truth.Case))
		if err := w.EndRow(); err != nil {
			return err
		}
	}
	return w.Close()
}

// indicator returns a truth value as 0 or 1.
func indicator(set bool) int64 {
	if set {
		return 1
	}
	return 0
}
