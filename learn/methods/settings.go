package methods

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// configure gives each setting's value to the field of the struct whose `set` tag names it.
func configure(c configurable, settings map[string]string) error {
	target, fields := reflect.ValueOf(c).Elem(), map[string]reflect.StructField{}
	var names []string
	for field := range target.Type().Fields() {
		if name := field.Tag.Get("set"); name != "" {
			fields[name], names = field, append(names, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		field, ok := fields[strings.ReplaceAll(strings.ToLower(name), "_", "-")]
		if !ok {
			return fmt.Errorf("there is no setting %q; the settings are %s", name, strings.Join(names, ", "))
		}
		if want := assign(target.FieldByIndex(field.Index), settings[name], field.Tag.Get("default") == "0"); want != "" {
			return fmt.Errorf("%s must be %s, not %q", name, want, settings[name])
		}
	}
	return nil
}

// assign parses text into a field, or returns what the text should have been. A plain number's 0
// stands for its default, so a typed 0 is refused unless that is the default: it would be ignored.
func assign(field reflect.Value, text string, zeroIsValue bool) (want string) {
	if field.Kind() == reflect.Pointer {
		field.Set(reflect.New(field.Type().Elem()))
		return assign(field.Elem(), text, true)
	}
	var value any
	var err error
	switch field.Kind() {
	case reflect.Bool:
		value, err = strconv.ParseBool(text)
		want, zeroIsValue = "true or false", true
	case reflect.Int:
		value, err = strconv.Atoi(text)
		want = "a whole number"
	default:
		value, err = strconv.ParseFloat(text, 64)
		want = "a number"
	}
	if err != nil {
		return want
	}
	if field.Set(reflect.ValueOf(value)); field.IsZero() && !zeroIsValue {
		return "above 0"
	}
	return ""
}
