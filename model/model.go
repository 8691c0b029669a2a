package model

import (
	"sync"

	"github.com/claimml/claimml/codes"
	"github.com/claimml/claimml/features"
	"github.com/claimml/claimml/learn"
)

// FileName is the name of the model in a results folder.
const FileName = "model.claimml"

// A Model scores patients for one or more targets. It is safe for concurrent use.
type Model struct {
	// Study names the study that fitted it.
	Study string
	// Vocab has the code maps that the targets need.
	Vocab *codes.Vocab
	// Systems are the code systems of the training data.
	Systems []codes.System
	// Synthetic says that the training data were simulated.
	Synthetic bool
	// Targets is not empty, and their recipes have the same levels.
	Targets []Target

	// descriptions holds a string for each code that has been described. A loaded model starts with
	// those of all its features, since its Vocab may lack them.
	descriptions sync.Map
}

// A Target is the model of one outcome.
type Target struct {
	// Outcome holds the codes that make a patient a case, and names the target.
	Outcome codes.Set
	// Method names the learner.
	Method string
	Recipe features.Recipe
	// Predictor has one label, whose log-odds are calibrated to the training population.
	Predictor learn.Predictor
	// Memorises says that the model holds training rows, or parts that describe very few patients.
	Memorises bool
}

// Memorises says that some target's model describes single patients or small groups, so that the
// file needs the same care as the data.
func (m *Model) Memorises() bool {
	for _, target := range m.Targets {
		if target.Memorises {
			return true
		}
	}
	return false
}

// Describe returns a column in words, such as "Essential hypertension" or "female sex". A code
// with no known description gives "".
func (m *Model) Describe(column features.Column) string {
	switch column.Demographic {
	case features.Age:
		return "age"
	case features.Sex:
		return column.Value + " sex"
	case features.Race:
		return "race: " + column.Value
	}
	description, known := m.descriptions.Load(column.Feature.Code)
	if !known {
		description = m.Vocab.Describe(column.Feature.Level, column.Feature.Code)
		m.descriptions.Store(column.Feature.Code, description)
	}
	return description.(string)
}
