package svm

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/claimml/claimml/learn"
	"github.com/claimml/claimml/learn/internal/solve"
	"github.com/claimml/claimml/learn/internal/standard"
)

// Kind is the kind of a kernel machine's [learn.Part].
const Kind = "rbf-svm"

const (
	version = 1
	// scalerFields is how many values the array "scaler" has for each number column: its centre,
	// factor and mean, and 1 if it is marked.
	scalerFields = 4
)

// Part implements [learn.Scorer].
func (m *model) Part() learn.Part {
	var scaler []float64
	for _, c := range m.scaler.Columns {
		marked := 0.0
		if c.Marked {
			marked = 1
		}
		scaler = append(scaler, c.Centre, c.Factor, c.Mean, marked)
	}
	lengths := make([]uint32, m.vectors.len())
	for i := range lengths {
		lengths[i] = uint32(len(m.vectors.at(i).columns))
	}
	return learn.Part{
		Kind: Kind, Version: version,
		Numbers: map[string]float64{"gamma": float64(m.gamma), "intercept": m.intercept},
		Arrays: map[string][]byte{
			"scaler": learn.Pack(scaler), "coefficients": learn.Pack(m.coefficients),
			"lengths": learn.Pack(lengths), "columns": learn.Pack(m.vectors.columns), "values": learn.Pack(m.vectors.values),
		},
	}
}

// Load returns the scorer that a part of kind [Kind] stores.
func Load(part learn.Part, shape learn.Shape) (learn.Scorer, error) {
	if err := part.CheckVersion(version); err != nil {
		return nil, err
	}
	scaler, err := solve.Array(part, "scaler", scalerFields*(shape.Columns-shape.Flags))
	if err != nil {
		return nil, err
	}
	var numbers []standard.Column
	for fields := range slices.Chunk(scaler, scalerFields) {
		numbers = append(numbers, standard.Column{Centre: fields[0], Factor: fields[1], Mean: fields[2], Marked: fields[3] == 1})
	}
	m := newModel(shape.Flags, numbers)
	if err := m.vectors.load(part); err != nil {
		return nil, err
	}
	if m.coefficients, err = solve.Array(part, "coefficients", m.vectors.len()); err != nil {
		return nil, err
	}
	if m.intercept, err = solve.Number(part, "intercept"); err != nil {
		return nil, err
	}
	gamma := part.Numbers["gamma"]
	if m.gamma = float32(gamma); !(m.gamma > 0 && m.gamma <= maxGamma) {
		return nil, fmt.Errorf("part %q is damaged: gamma is %v", Kind, gamma)
	}
	return m, nil
}

func (p *points) load(part learn.Part) error {
	lengths, lengthsErr := learn.Unpack[uint32](part, "lengths")
	columns, columnsErr := learn.Unpack[uint32](part, "columns")
	values, valuesErr := learn.Unpack[float32](part, "values")
	if err := cmp.Or(lengthsErr, columnsErr, valuesErr); err != nil {
		return err
	}
	for _, length := range lengths {
		p.start = append(p.start, p.start[p.len()]+int(length))
	}
	if p.start[p.len()] != len(columns) || len(values) != len(columns) ||
		slices.ContainsFunc(columns, func(j uint32) bool { return int(j) >= p.width }) ||
		slices.ContainsFunc(values, func(x float32) bool { return !(math.Abs(float64(x)) <= farthest) }) {
		return fmt.Errorf("part %q is damaged: its support vectors do not fit its columns", Kind)
	}
	p.columns, p.values = columns, values
	return nil
}
