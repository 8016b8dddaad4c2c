package engine

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/rules/detect"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/sensor"
)

const sensorTimeout = 2 * time.Minute

func readsSource(id string) bool { return id == "linter" || id == "type-check" }

func (e *Engine) templateFile(name string) string { return e.SpaceDir() + "/memory/templates/" + name }

// readText runs the sensors that need no worker on a track's artifacts.
func (c *change) readText(t *history.Track) {
	s, err := c.engine.stage(c.row.Slug)
	if err != nil || len(s.Sensors) == 0 {
		return
	}
	sensed, all := &history.Sensed{}, ""
	for _, file := range t.Paths() {
		content, exists := c.Read(file)
		if all += content; exists && slices.Contains(s.Sensors, "required-sections") && path.Ext(file) == ".md" {
			sensed.Readings = append(sensed.Readings, c.readSections(file))
		}
	}
	if all != "" && slices.Contains(s.Sensors, "upstream-coverage") {
		sensed.Readings = append(sensed.Readings, sensor.UpstreamCoverage(t.Dir, all, slices.Collect(maps.Keys(t.Reads))))
	}
	if sensed.Readings != nil {
		c.noteReadings(t, sensed, nil)
	}
}

func (c *change) readSections(file string) sensor.Reading {
	content, _ := c.Read(file)
	template, _ := c.Read(c.engine.templateFile(path.Base(file)))
	return sensor.RequiredSections(file, edits.WithoutReview(content), template)
}

// sensorCommands are the project's own tools, if source changed, and each of the pack's sensors on the files that it matches.
func (e *Engine) sensorCommands(v *history.Visit, t *history.Track) (commands []bus.Command, err error) {
	s, err := e.stage(v.Stage)
	if err != nil {
		return nil, err
	}
	files := slices.DeleteFunc(t.Paths(), func(file string) bool { return t.Files[file] == "" })
	var found detect.Project
	if t.Tree != t.Base {
		if found, err = e.scan(t.Tree); err != nil {
			return nil, err
		}
		changes, err := e.repo.Changes(t.Base, t.Tree)
		if err != nil {
			return nil, err
		}
		for _, changed := range changes {
			if changed.To.ID != "" {
				files = append(files, changed.Path)
			}
		}
	}
	for _, id := range s.Sensors {
		own := e.pack.Sensors[id]
		if tool := map[string]string{"linter": found.Lint, "type-check": found.TypeCheck}[id]; own == nil && tool != "" {
			commands = append(commands, bus.Command{Name: id, Run: tool, Timeout: sensorTimeout})
		}
		for _, file := range files {
			if own != nil && (own.Matches == "" || doublestar.MatchUnvalidated(own.Matches, file) || doublestar.MatchUnvalidated(own.Matches, path.Base(file))) {
				commands = append(commands, bus.Command{
					Name: id + " " + file, Run: own.Command, Env: []string{"CONDUCTOR_FILE=" + file},
					Timeout: cmp.Or(time.Duration(own.Timeout)*time.Second, sensorTimeout),
				})
			}
		}
	}
	return commands, nil
}

func (c *change) acceptSensors(t *history.Track, runs []bus.Run) {
	sensed := &history.Sensed{Commands: true}
	for _, run := range runs {
		id, file, _ := strings.Cut(run.Name, " ")
		reading := sensor.Reading{Sensor: id, Path: cmp.Or(file, t.Name)}
		if !run.Passed {
			reading.Findings = []string{text.Tail(run.Output, 2000)}
		}
		sensed.Readings = append(sensed.Readings, reading)
	}
	c.noteReadings(t, sensed, runs)
}

func (c *change) noteReadings(t *history.Track, sensed *history.Sensed, runs []bus.Run) {
	c.note(c.entry(audit.HealthChecked).With("Request", "sensors").With("Details", text.Count(len(sensed.Readings), "reading")).Maybe("Unit", t.Name),
		history.Fact{Unit: t.Name, Sensed: sensed})
	facts := c.Ledger.Stage(c.row.Slug).Facts
	for i, reading := range sensed.Readings {
		var took time.Duration
		if runs != nil {
			took = runs[i].Took
		}
		c.logReading(reading, facts[len(facts)-1], took)
	}
}

func (c *change) logReading(reading sensor.Reading, details string, took time.Duration) {
	id := text.Digest(details, strconv.Itoa(c.Ledger.Entries))[:8]
	entry := func(event audit.Event) *audit.Draft {
		return audit.New(event).With("Fire id", id).With("Sensor ID", reading.Sensor).With("Stage slug", c.row.Slug).With("Output path", cmp.Or(reading.Path, "source"))
	}
	if c.Log(entry(audit.SensorFired)); len(reading.Findings) == 0 {
		c.Log(entry(audit.SensorPassed).With(history.DurationField, strconv.FormatInt(took.Milliseconds(), 10)))
	} else {
		c.Log(entry(audit.SensorFailed).With("Detail path", details).With("Findings count", strconv.Itoa(len(reading.Findings))).With("First finding", text.Clip(reading.Findings[0], 200)))
	}
}
