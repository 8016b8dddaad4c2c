package configs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/viper"

	"github.com/conductor/conductor/internal/base/text"
)

// Files returns the paths of the settings files that hold in a folder, whether or not they exist. A later one overrides an earlier one.
func Files(dir string) []string {
	files := []string{filepath.Join(dir, FileName)}
	if home, err := os.UserConfigDir(); err == nil {
		files = slices.Insert(files, 0, filepath.Join(home, "conductor", FileName))
	}
	return files
}

// Load reads the settings that hold in a folder.
func Load(dir string) (Settings, error) {
	settings := Defaults()
	for _, file := range Files(dir) {
		if err := settings.readFile(file); err != nil {
			return settings, fmt.Errorf("%s: %w", file, err)
		}
	}
	if err := settings.overlay(environment()); err != nil {
		return settings, fmt.Errorf("a CONDUCTOR_* variable: %w", err)
	}
	return settings, settings.Sandbox.checkEnforceable()
}

// environment returns the settings that CONDUCTOR_* variables give.
func environment() *viper.Viper {
	v := viper.NewWithOptions(viper.KeyDelimiter(keySeparator))
	for _, key := range keysOf(reflect.TypeFor[Settings](), "") {
		if !strings.Contains(key, "*") {
			v.MustBindEnv(key, "CONDUCTOR_"+strings.ToUpper(strings.ReplaceAll(key, keySeparator, "_")))
		}
	}
	return v
}

func (s *Settings) readFile(file string) error {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if len(data) > 1<<20 {
		return errors.New("it is larger than 1 MB, which no settings file needs; check that it is the right file")
	}
	v := viper.NewWithOptions(viper.KeyDelimiter(keySeparator))
	v.SetConfigType("yaml")
	source := undoPasting(text.Decode(data))
	if err := v.ReadConfig(strings.NewReader(source)); err != nil {
		return fmt.Errorf("%s; correct the YAML", text.Squeeze(errors.Unwrap(err).Error()))
	}
	if err := checkNothingIsLost(source); err != nil {
		return err
	}
	if source, err = s.takeServers(source); err != nil {
		return err
	}
	if err := v.ReadConfig(strings.NewReader(source)); err != nil {
		return err
	}
	if err := checkKeys(v.AllKeys()); err != nil {
		return err
	}
	return s.overlay(v)
}

// overlay lays one source of settings over those read so far.
func (s *Settings) overlay(v *viper.Viper) error {
	if err := normalize(v); err != nil {
		return err
	}
	if err := v.Unmarshal(s); err != nil {
		lines := strings.Split(strings.TrimSpace(err.Error()), "\n")
		return fmt.Errorf("%s; correct the value", strings.ToLower(lines[len(lines)-1]))
	}
	for _, word := range []*string{&s.Harness, (*string)(&s.Land), &s.Forge.Kind, &s.Presence, (*string)(&s.Sandbox.Mode), &s.Sandbox.Kind, &s.Logs} {
		*word = strings.ToLower(strings.TrimSpace(*word))
	}
	s.Intake.Label = strings.TrimSpace(s.Intake.Label)
	if isOpen(s.Sandbox.Network) {
		s.Sandbox.Network = nil
	}
	for name, agent := range s.Agents {
		agent.Harness = strings.ToLower(agent.Harness)
		s.Agents[name] = agent
	}
	return s.checkValues()
}
