package configs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/viper"

	"github.com/conductor/conductor/internal/base/text"
)

// levels joins the parts of a key. Viper's own dot would split a name such as "gpt-5.1".
const levels = "::"

// Load reads the settings that hold in a folder.
func Load(dir string) (Settings, error) {
	files := []string{filepath.Join(dir, FileName)}
	if home, err := os.UserConfigDir(); err == nil {
		files = slices.Insert(files, 0, filepath.Join(home, "conductor", FileName))
	}
	settings := Defaults()
	for _, file := range files {
		if err := settings.readFile(file); err != nil {
			return settings, fmt.Errorf("%s: %w", file, err)
		}
	}
	v := viper.NewWithOptions(viper.KeyDelimiter(levels))
	for _, key := range keysOf(reflect.TypeFor[Settings](), "") {
		if !strings.Contains(key, "*") {
			v.MustBindEnv(key, "CONDUCTOR_"+strings.ToUpper(strings.ReplaceAll(key, levels, "_")))
		}
	}
	if err := settings.take(v); err != nil {
		return settings, fmt.Errorf("a CONDUCTOR_* variable: %w", err)
	}

	return settings, nil
}

func (s *Settings) readFile(file string) error {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if len(data) > 1<<20 {
		return errors.New("it is larger than 1 MB, which no settings file needs; check that it is the right file")
	}
	v := viper.NewWithOptions(viper.KeyDelimiter(levels))
	v.SetConfigType("yaml")
	if err := v.ReadConfig(strings.NewReader(asTyped(text.Decode(data)))); err != nil {
		return fmt.Errorf("%s; correct the YAML", text.Squeeze(errors.Unwrap(err).Error()))
	}
	if err := checkKeys(v.AllKeys()); err != nil {
		return err
	}
	return s.take(v)
}

var pasted = regexp.MustCompile("(?m)^\t+|^```.*|\u00a0")

// asTyped undoes what pasting from a page does to YAML: a fence around it, tabs, and no-break spaces.
func asTyped(yaml string) string {
	return pasted.ReplaceAllStringFunc(yaml, func(found string) string {
		return strings.Repeat("  ", strings.Count(found, "\t")) + strings.Repeat(" ", strings.Count(found, "\u00a0"))
	})
}

// take lays one source of settings over those read so far.
func (s *Settings) take(v *viper.Viper) error {
	// The decoder would read "check: true" as "1".
	for _, key := range []string{"check", "setup"} {
		if v.IsSet(key) {
			v.Set(key, v.GetString(key))
		}
	}
	if err := v.Unmarshal(s); err != nil {
		lines := strings.Split(strings.TrimSpace(err.Error()), "\n")
		return fmt.Errorf("%s; correct the value", strings.ToLower(lines[len(lines)-1]))
	}
	for _, word := range []*string{&s.Harness, &s.Land, &s.Presence, &s.Sandbox.Mode, &s.Logs} {
		*word = strings.ToLower(strings.TrimSpace(*word))
	}
	for name, agent := range s.Agents {
		agent.Harness = strings.ToLower(agent.Harness)
		s.Agents[name] = agent
	}
	return s.checkValues()
}

// keysOf lists the keys of a settings type, with * for a name that the user picks.
func keysOf(t reflect.Type, prefix string) []string {
	switch t.Kind() {
	case reflect.Map:
		return keysOf(t.Elem(), prefix+"*"+levels)
	case reflect.Struct:
		var keys []string
		for field := range t.Fields() {
			keys = append(keys, keysOf(field.Type, prefix+cmp.Or(field.Tag.Get("mapstructure"), strings.ToLower(field.Name))+levels)...)
		}
		return keys
	}
	return []string{strings.TrimSuffix(prefix, levels)}
}

func checkKeys(keys []string) error {
	known := keysOf(reflect.TypeFor[Settings](), "")
	slices.Sort(keys)
	for _, key := range keys {
		parts := strings.Split(key, levels)
		prefix := ""
		for i, part := range parts {
			var choices []string
			for _, candidate := range known {
				if rest, ok := strings.CutPrefix(candidate, prefix); ok {
					choices = append(choices, strings.Split(rest, levels)[0])
				}
			}
			above := strings.Join(append(parts[:i:i], ""), ".")
			switch {
			case len(choices) == 0:
				return fmt.Errorf("%s takes a plain value or a list, but has the key %q under it; quote the value", strings.TrimSuffix(above, "."), part)
			case choices[0] == "*":
				part = "*"
			case !slices.Contains(choices, part):
				return fmt.Errorf("unknown setting %q; did you mean %q?", above+part, above+text.Nearest(part, choices))
			}
			prefix += part + levels
		}
	}
	return nil
}
