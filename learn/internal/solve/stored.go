package solve

import (
	"fmt"

	"github.com/claimml/claimml/learn"
)

// CheckShape reports rows that do not have the shape that a model was fitted on.
func CheckShape(x *learn.Matrix, shape learn.Shape) error {
	if x.Shape() != shape {
		return fmt.Errorf("the model takes %d columns, %d of them flags, but the rows have %d and %d",
			shape.Columns, shape.Flags, x.Columns(), x.FlagColumns())
	}
	return nil
}

// Number returns the part's number of that name, which must be there and be finite.
func Number(part learn.Part, name string) (float64, error) {
	value, ok := part.Numbers[name]
	if !ok || !learn.Finite(value) {
		return 0, fmt.Errorf("part %q is damaged: it has no %s", part.Kind, name)
	}
	return value, nil
}

// Array returns the part's array of that name, which must hold that many finite numbers.
func Array(part learn.Part, name string, length int) ([]float64, error) {
	values, err := learn.Unpack[float64](part, name)
	if err == nil && (len(values) != length || !learn.Finite(values...)) {
		err = fmt.Errorf("part %q is damaged: array %q does not hold %d finite numbers", part.Kind, name, length)
	}
	return values, err
}
