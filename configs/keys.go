package configs

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
)

// keySeparator joins the parts of a key. Viper's own dot would split a name such as "gpt-5.1".
const keySeparator = "::"

// keysOf lists the keys of a settings type, with * for a name that the user picks.
func keysOf(t reflect.Type, prefix string) []string {
	switch t.Kind() {
	case reflect.Map:
		return keysOf(t.Elem(), prefix+"*"+keySeparator)
	case reflect.Struct:
		var keys []string
		for field := range t.Fields() {
			if keyOf(field) != "-" {
				keys = append(keys, keysOf(field.Type, prefix+keyOf(field)+keySeparator)...)
			}
		}
		return keys
	}
	return []string{strings.TrimSuffix(prefix, keySeparator)}
}

// kindOf returns the kind of the field that a known key names.
func kindOf(key string) reflect.Kind {
	t := reflect.TypeFor[Settings]()
	for part := range strings.SplitSeq(key, keySeparator) {
		if t.Kind() == reflect.Map {
			t = t.Elem()
			continue
		}
		for field := range t.Fields() {
			if keyOf(field) == part {
				t = field.Type
			}
		}
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.Kind()
}

func keyOf(field reflect.StructField) string {
	return cmp.Or(field.Tag.Get("mapstructure"), strings.ToLower(field.Name))
}

func checkKeys(keys []string) error {
	known := keysOf(reflect.TypeFor[Settings](), "")
	slices.Sort(keys)
	for _, key := range keys {
		if err := checkKey(key, known); err != nil {
			return err
		}
	}
	return nil
}

// checkKey follows a key part by part, and reports the first part that is not known.
func checkKey(key string, known []string) error {
	prefix := "" // The parts so far, as the known keys spell them.
	above := ""  // The same, as a message spells them.
	for part := range strings.SplitSeq(key, keySeparator) {
		choices := partsAfter(prefix, known)
		switch {
		case len(choices) == 0:
			parent := strings.TrimSuffix(above, ".")
			return fmt.Errorf("%s takes a plain value or a list, but has the key %q under it; quote the value", parent, part)
		case choices[0] == "*":
			prefix += "*" + keySeparator
		case slices.Contains(choices, part):
			prefix += part + keySeparator
		case prefix == "" && part == "model":
			return errors.New(`unknown setting "model"; each harness has its own, such as harnesses: {claude: {model: NAME}}`)
		default:
			return fmt.Errorf("unknown setting %q; did you mean %q?", above+part, above+text.Nearest(part, choices))
		}
		above += part + "."
	}
	return nil
}

// partsAfter lists the parts that follow a prefix in the known keys.
func partsAfter(prefix string, known []string) []string {
	var parts []string
	for _, key := range known {
		if rest, found := strings.CutPrefix(key, prefix); found {
			part, _, _ := strings.Cut(rest, keySeparator)
			parts = append(parts, part)
		}
	}
	return parts
}
