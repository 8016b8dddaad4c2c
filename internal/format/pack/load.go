package pack

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/lazy"
	"github.com/conductor/conductor/internal/base/text"
)

// Open loads the pack in a folder, relative to the project, or the built-in one for "".
func Open(project, folder string) (*Pack, error) {
	if folder == "" {
		return Load(configs.Pack(), "the built-in pack")
	}
	dir := folder
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(project, dir)
	}
	files := &notedFS{dir: dir, found: map[string]fs.FileInfo{}}
	p, err := Load(files, folder)
	if p != nil {
		p.Folder, p.read = folder, files
	}
	return p, err
}

// Load reads and validates a pack. Its errors name each file below label.
func Load(files fs.FS, label string) (*Pack, error) {
	l := &loader{files: files, label: label, Pack: &Pack{
		Agents: map[string]*Agent{}, Scopes: map[string]*Scope{}, Sensors: map[string]*Sensor{},
		bySlug: map[string]*Stage{}, producers: map[string][]*Stage{},
	}}
	stages := "stages"
	if _, err := fs.Stat(files, "aidlc-common/stages"); err == nil {
		stages = "aidlc-common/stages"
		l.Installed = true
	}
	each(l, "agents/*.md", l.addAgent)
	if l.Installed {
		l.problems = nil // That folder also holds the user's other agents. One that a stage needs is missed by name.
	}
	each(l, "scopes/*.md", l.addScope)
	each(l, "sensors/*.md", l.addSensor)
	each(l, stages+"/**/*.md", l.addStage)
	if len(l.Stages) == 0 && len(l.problems) == 0 {
		return nil, fmt.Errorf("%s holds no stages/<phase>/<slug>.md; add one, or correct the pack setting in %s", label, configs.FileName)
	}
	l.addInitialization()
	l.readInstalledData()
	if len(l.problems) == 0 {
		l.link()
		l.order()
	}
	return l.Pack, errors.Join(l.problems...)
}

type loader struct {
	*Pack
	files    fs.FS
	label    string
	problems []error
}

func (l *loader) report(file string, err error) {
	if err != nil {
		l.problems = append(l.problems, fmt.Errorf("%s: %w", path.Join(l.label, file), err))
	}
}

func each[T any](l *loader, pattern string, add func(file string, head *T, body string) error) {
	names, _ := doublestar.Glob(l.files, pattern) // The patterns are constants.
	for _, name := range names {
		if strings.EqualFold(path.Base(name), "README.md") {
			continue
		}
		head, body, err := readDocument[T](l.files, name)
		if err == nil {
			err = add(name, head, body)
		}
		l.report(name, err)
	}
}

var safeName = lazy.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9_.-]{0,98}[A-Za-z0-9])?$`)

func checkName(key, name string) error {
	if name == "" {
		return fmt.Errorf("%s is missing; add it to the front matter", key)
	}
	if !safeName().MatchString(name) || strings.Contains(name, "..") {
		return fmt.Errorf("%s %q is unfit for a file name; use letters, digits and hyphens", key, name)
	}
	return nil
}

func (l *loader) addAgent(_ string, agent *Agent, body string) error {
	agent.Name = strings.ToLower(agent.Name)
	agent.Persona = body
	if l.Agents[agent.Name] != nil {
		return fmt.Errorf("another file also defines the agent %s; rename one", agent.Name)
	}
	l.Agents[agent.Name] = agent
	return checkName("name", agent.Name)
}

func (l *loader) addScope(file string, scope *Scope, _ string) error {
	scope.Name = strings.TrimPrefix(strings.ToLower(cmp.Or(scope.Name, strings.TrimSuffix(path.Base(file), ".md"))), "aidlc-")
	l.Scopes[scope.Name] = scope
	var err error
	scope.Depth, err = Depth(cmp.Or(scope.Depth, "Standard"))
	return err
}

func (l *loader) addSensor(_ string, sensor *Sensor, _ string) error {
	sensor.ID = strings.ToLower(sensor.ID)
	// The original's own sensors need its tools; ours of the same name take their place.
	if l.Installed && (strings.Contains(sensor.Command, "aidlc-sensor") || strings.Contains(sensor.Command, "sensor-"+sensor.ID)) {
		return nil
	}
	if sensor.Command == "" || !doublestar.ValidatePattern(sensor.Matches) {
		return errors.New("a sensor needs a command, and matches must be a glob such as \"**/*.md\"")
	}
	l.Sensors[sensor.ID] = sensor
	return checkName("id", sensor.ID)
}

func (l *loader) addStage(file string, s *Stage, body string) error {
	s.File = file
	s.Instructions = body
	for _, word := range []*string{&s.Slug, &s.Phase, &s.Mode, &s.Execution, &s.ForEach, &s.ReviewClass} {
		*word = strings.ToLower(strings.TrimSpace(*word))
	}
	for _, list := range []words{s.Requires, s.Sensors, s.Scopes, s.Attempts} {
		list.lower()
	}
	if other := l.bySlug[s.Slug]; other != nil {
		return fmt.Errorf("%s also has the slug %s; rename one", other.File, s.Slug)
	}
	l.Stages = append(l.Stages, s)
	l.bySlug[s.Slug] = s
	return s.check()
}

func (l *loader) addInitialization() {
	for i, slug := range Initialization {
		if l.bySlug[slug] == nil {
			l.bySlug[slug] = &Stage{Slug: slug, Phase: "initialization", Lead: "orchestrator", Mode: "inline"}
			l.Stages = append(l.Stages, l.bySlug[slug])
		}
		l.bySlug[slug].Number = fmt.Sprintf("0.%d", i+1)
	}
}

// readInstalledData takes stage numbers and scopes from the tables of an installed original.
func (l *loader) readInstalledData() {
	for _, node := range readTable[[]struct{ Slug, Number string }](l, "tools/data/stage-graph.json") {
		if s := l.bySlug[node.Slug]; s != nil {
			s.Number = node.Number
		}
	}
	for scope, column := range readTable[map[string]struct{ Stages map[string]string }](l, "tools/data/scope-grid.json") {
		scope = strings.ToLower(scope)
		for _, s := range l.Stages {
			s.Scopes = slices.DeleteFunc(s.Scopes, func(name string) bool { return name == scope })
			if strings.EqualFold(column.Stages[s.Slug], "EXECUTE") {
				s.Scopes = append(s.Scopes, scope)
			}
		}
	}
}

func readTable[T any](l *loader, file string) (table T) {
	if data, err := fs.ReadFile(l.files, file); err == nil {
		if err := json.Unmarshal([]byte(text.Decode(data)), &table); err != nil {
			l.report(file, fmt.Errorf("%w; correct the JSON, or restore the file", err))
		}
	}
	return table
}
