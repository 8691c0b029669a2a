package methods

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/claimml/claimml/learn"
	"github.com/claimml/claimml/learn/boost"
	"github.com/claimml/claimml/learn/forest"
	"github.com/claimml/claimml/learn/linear"
	"github.com/claimml/claimml/learn/svm"
	"github.com/claimml/claimml/learn/tree"
)

// A configurable is a pointer to a classifier whose settings are its fields with a `set` tag.
type configurable interface {
	learn.Classifier
	Check() error
}

// A method is a row of the registry. Rows may share a name if their kernels differ; the first is the default.
type method struct {
	name, kernel string
	preset       func() configurable
}

var registry = []method{
	{"auto", "", func() configurable { return new(auto) }},
	{"boost", "", func() configurable { return new(boost.Boost) }},
	{"forest", "", func() configurable { return new(forest.Forest) }},
	{"bagging", "", func() configurable { return &forest.Forest{Trees: 25, Candidates: math.MaxInt} }},
	{"logitboost", "", func() configurable { return &boost.Boost{Trees: 100, Depth: 1, Rate: 1, Lambda: new(1.0)} }},
	{"logistic", "", func() configurable { return new(linear.Logistic) }},
	{"svm", "linear", func() configurable { return new(linear.SVM) }},
	{"svm", "rbf", func() configurable { return new(svm.RBF) }},
}

var loaders = learn.Loaders{tree.Kind: tree.Load, linear.Kind: linear.Load, svm.Kind: svm.Load}

// Names lists the methods, the default first.
func Names() []string {
	names := make([]string, len(registry))
	for i, m := range registry {
		names[i] = m.name
	}
	return slices.Compact(names)
}

// Options adjusts a method. The zero value gives its default settings, calibrated.
type Options struct {
	// Settings holds values by name, as the user typed them.
	Settings map[string]string
	// Balanced wraps the method in repeated random sub-sampling.
	Balanced bool
	// Uncalibrated leaves scores as the method gives them, which is enough to rank rows.
	Uncalibrated bool
}

// New returns the learner of the given name, or the default one for "". An error means that the
// name or a setting is wrong, and says what would be right.
func New(name string, options Options) (learn.Learner, error) {
	settings := maps.Clone(options.Settings)
	m, err := find(cmp.Or(strings.ToLower(name), registry[0].name), settings)
	if err != nil {
		return nil, err
	}
	preset := m.preset()
	if err := cmp.Or(configure(preset, settings), preset.Check()); err != nil {
		return nil, fmt.Errorf("method %s: %w", m.name, err)
	}
	var classifier learn.Classifier = preset
	if options.Balanced {
		classifier = learn.Balanced(classifier)
	}
	if !options.Uncalibrated {
		classifier = learn.Calibrated(classifier)
	}
	return learn.EachLabel(classifier), nil
}

// find returns the method's row, taking the kernel out of the settings if it has a choice of them.
func find(name string, settings map[string]string) (method, error) {
	var kernels []string
	for _, m := range registry {
		if m.name != name {
			continue
		}
		if m.kernel == "" {
			return m, nil
		}
		if kernel, chosen := settings["kernel"]; !chosen || strings.EqualFold(kernel, m.kernel) {
			delete(settings, "kernel")
			return m, nil
		}
		kernels = append(kernels, m.kernel)
	}
	if kernels != nil {
		return method{}, fmt.Errorf("method %s has no kernel %q; it has %s", name, settings["kernel"], strings.Join(kernels, " and "))
	}
	return method{}, fmt.Errorf("there is no method %q; the methods are %s", name, strings.Join(Names(), ", "))
}

// Load reads a stored predictor, checking that it can score matrices of the given shape.
func Load(part learn.Part, shape learn.Shape) (learn.Predictor, error) {
	return loaders.Load(part, shape)
}
