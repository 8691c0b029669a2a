package source

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/claimml/claimml/source/table"
)

var jsonFile = regexp.MustCompile(`(?i)\.(json|ndjson|jsonl)$`)

func isJSON(m *table.Member) bool { return jsonFile.MatchString(m.Name) }

// A resource holds what claimml reads of a FHIR Bundle, Patient, Coverage or ExplanationOfBenefit, in R4 or STU3.
type resource struct {
	ResourceType, ID, Status, Use string
	Entry                         []struct{ Resource json.RawMessage }

	Gender, BirthDate, DeceasedDateTime string

	Patient, Beneficiary   struct{ Reference string }
	Period, BillablePeriod period
	Type, SubType          concepts
	Diagnosis              []struct {
		Sequence                 int
		DiagnosisCodeableConcept concept
		PackageCode              concept
	}
	Procedure []struct {
		Date                     string
		ProcedureCodeableConcept concept
	}
	SupportingInfo []struct {
		Category, Code concept
		ValueQuantity  struct{ Value json.Number }
	}
	Item []item
}

type item struct {
	ProductOrService, Service, Revenue, LocationCodeableConcept concept

	DiagnosisSequence, DiagnosisLinkID []int
	ServicedDate                       string
	ServicedPeriod                     period
	Quantity                           struct{ Extension []extension }
}

type extension struct {
	URL           string
	ValueQuantity struct{ Value json.Number }
}

type period struct{ Start, End string }

type (
	coding  struct{ System, Code string }
	concept struct{ Coding []coding }
	// concepts is one concept in R4, and may be a list of them in STU3. A bundle's type is a word, and is ignored.
	concepts concept
)

func (c *concepts) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		return nil
	case '{':
		return json.Unmarshal(data, (*concept)(c))
	}
	var list []concept
	err := json.Unmarshal(data, &list)
	for _, each := range list {
		c.Coding = append(c.Coding, each.Coding...)
	}
	return err
}

// first returns the concept's first coding; the others say the same in other systems.
func (c concept) first() coding { return at(c.Coding, 0, coding{}) }

func (c concept) has(code string) bool {
	return slices.ContainsFunc(c.Coding, func(k coding) bool { return strings.EqualFold(k.Code, code) })
}

// fhirColumns are the columns of the table that FHIR files become. The fhir layout reads it.
var fhirColumns = strings.Fields("resource patient id status use type start end gender birth death " +
	"element system code date days place link_system link")

// A flattener makes a row of each resource, and of each code in it.
type flattener struct {
	out   table.Writer
	line  int
	lines []int
	found bool
}

// openFHIR makes a table of a file of resources or bundles, one after another as in NDJSON.
func openFHIR(ctx context.Context, m *table.Member, encoding string) (*input, error) {
	file, err := m.OpenText(encoding)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var (
		text     bytes.Buffer
		headings []table.Heading
	)
	for _, name := range fhirColumns {
		headings = append(headings, table.Heading{Name: name})
	}
	f := &flattener{out: table.NewWriter(&text, "fhir.csv", headings), lines: []int{0}}
	if err := f.readAll(ctx, file); err != nil {
		if _, named := errors.AsType[*table.Error](err); !named {
			err = &table.Error{Path: m.Path, Line: f.line, Err: err}
		}
		return nil, err
	}
	if !f.found {
		return nil, &table.Error{Path: m.Path, Err: fmt.Errorf("%w: it holds no FHIR Patient, Coverage or ExplanationOfBenefit", table.ErrNotTable)}
	}
	if err := f.out.Close(); err != nil {
		return nil, err
	}
	t, err := table.Open(table.FromBytes("fhir.csv", text.Bytes()), table.Options{Delimiter: ','})
	if err != nil {
		return nil, err
	}
	return &input{table: t, member: m, lines: f.lines}, nil
}

// maxJSONBytes is the most bytes in one resource or bundle.
const maxJSONBytes = 1 << 30

func (f *flattener) readAll(ctx context.Context, file io.Reader) error {
	var seen bytes.Buffer // what the decoder has read and lines have not been counted in
	limited := &io.LimitedReader{R: io.TeeReader(bufio.NewReader(file), &seen)}
	decoder := json.NewDecoder(limited)
	f.line = 1
	for counted := int64(0); ctx.Err() == nil; counted = decoder.InputOffset() {
		limited.N = maxJSONBytes
		var raw json.RawMessage
		switch err := decoder.Decode(&raw); {
		case limited.N == 0:
			return fmt.Errorf("a resource or bundle has over %d bytes.\nExport the data as NDJSON", maxJSONBytes)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("the JSON is broken or cut off here or below: %w", err)
		}
		f.line += bytes.Count(seen.Next(int(decoder.InputOffset()-counted)-len(raw)), []byte("\n"))
		if err := f.read(raw, 0); err != nil {
			return err
		}
		f.line += bytes.Count(seen.Next(len(raw)), []byte("\n"))
	}
	return ctx.Err()
}

func (f *flattener) read(raw []byte, depth int) error {
	var r resource
	err := json.Unmarshal(raw, &r)
	switch r.ResourceType {
	case "Bundle":
		for i := 0; i < len(r.Entry) && err == nil && depth < 2; i++ {
			err = f.read(r.Entry[i].Resource, depth+1)
		}
		return err
	case "Patient":
		return cmp.Or(err, f.row(&r, r.ID, nil))
	case "Coverage":
		r.BillablePeriod = r.Period
		return cmp.Or(err, f.row(&r, r.Beneficiary.Reference, nil))
	case "ExplanationOfBenefit":
		return cmp.Or(err, f.claim(&r))
	}
	return nil // another resource, whose fields may have other types
}

// A fhirCode is one code of a claim, with what goes with it.
type fhirCode struct {
	element string
	coding
	date, days, place string
	link              coding
}

func (f *flattener) claim(r *resource) (err error) {
	rows := 0
	add := func(c fhirCode) {
		if c.Code != "" || c.place != "" {
			err, rows = cmp.Or(err, f.row(r, r.Patient.Reference, &c)), rows+1
		}
	}
	diagnoses := map[int]coding{}
	for _, d := range r.Diagnosis {
		diagnoses[d.Sequence] = d.DiagnosisCodeableConcept.first()
		add(fhirCode{element: "diagnosis", coding: diagnoses[d.Sequence]})
		add(fhirCode{element: "drg", coding: d.PackageCode.first()})
	}
	for _, p := range r.Procedure {
		add(fhirCode{element: "procedure", coding: p.ProcedureCodeableConcept.first(), date: p.Date})
	}
	var days string
	for _, info := range r.SupportingInfo {
		if info.Category.has("dayssupply") {
			days = info.ValueQuantity.Value.String()
		} else if info.Category.has("drg") {
			add(fhirCode{element: "drg", coding: info.Code.first()})
		}
	}
	for _, line := range r.Item {
		date := cmp.Or(line.ServicedDate, line.ServicedPeriod.Start)
		add(fhirCode{element: "revenue", coding: line.Revenue.first(), date: date})
		add(fhirCode{
			element: "item", coding: cmp.Or(line.ProductOrService.first(), line.Service.first()),
			date: date, days: cmp.Or(days, line.daysOfSupply()), place: line.LocationCodeableConcept.first().Code,
			link: diagnoses[at(append(line.DiagnosisSequence, line.DiagnosisLinkID...), 0, -1)],
		})
	}
	if rows == 0 {
		return f.row(r, r.Patient.Reference, nil)
	}
	return err
}

// daysOfSupply returns the days that Blue Button's STU3 resources give in an extension.
func (i *item) daysOfSupply() string {
	for _, e := range i.Quantity.Extension {
		if strings.HasSuffix(e.URL, "days_suply_num") {
			return e.ValueQuantity.Value.String()
		}
	}
	return ""
}

func (f *flattener) row(r *resource, patient string, c *fhirCode) error {
	c = cmp.Or(c, new(fhirCode))
	patient, _, _ = strings.Cut(patient, "/_history")
	patient = strings.TrimPrefix(patient[strings.LastIndexByte(patient, '/')+1:], "urn:uuid:")
	var types []string
	for _, k := range slices.Concat(r.Type.Coding, r.SubType.Coding) {
		types = append(types, k.Code)
	}
	for _, cell := range []string{
		r.ResourceType, patient, r.ID, r.Status, r.Use, strings.Join(types, " "), r.BillablePeriod.Start, r.BillablePeriod.End,
		r.Gender, r.BirthDate, r.DeceasedDateTime, c.element, c.System, c.Code, c.date, c.days, c.place, c.link.System, c.link.Code,
	} {
		f.out.String(strings.ReplaceAll(cell, "\n", " "))
	}
	f.lines, f.found = append(f.lines, f.line), true
	return f.out.EndRow()
}
