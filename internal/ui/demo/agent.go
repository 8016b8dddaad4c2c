package demo

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/topology"
)

// paceVariable slows each step down, so that there is something to watch.
const paceVariable = "DEMO_PACE"

// Act plays the step that the environment names, in the current folder.
func Act() error {
	var task bus.Task
	data, err := os.ReadFile(os.Getenv("CONDUCTOR_TASK"))
	if err = cmp.Or(err, json.Unmarshal(data, &task)); err != nil {
		return fmt.Errorf("%w; only a worker runs this command, so try `conductor demo`", err)
	}
	fmt.Println("scripted agent: no model is called")
	pace, _ := time.ParseDuration(os.Getenv(paceVariable))
	time.Sleep(pace)
	scene := path.Join(os.Getenv("CONDUCTOR_STAGE"), os.Getenv("CONDUCTOR_UNIT"), os.Getenv("CONDUCTOR_AGENT"), os.Getenv("CONDUCTOR_STEP"))
	if len(task.Answers) > 0 && path.Base(scene) == string(topology.Integrate) {
		// The script reads the ruling, and follows it only if it went to the objector.
		scene += "-" + task.Answers[0].Answer[:1]
	}
	if path.Base(scene) == string(topology.Review) && !revised(task) {
		scene += "-first"
	}
	files := maps.Collect(Tour.files(scene))
	if maps.Insert(files, Swarm.files(scene)); len(files) == 0 {
		return improvise(task)
	}
	for name, data := range files {
		target, isSource := strings.CutPrefix(name, "source/")
		if name == "report.json" {
			target = os.Getenv("CONDUCTOR_REPORT")
		} else if !isSource {
			target = path.Join(path.Dir(task.Outputs[0]), name)
		}
		if name, appended := strings.CutSuffix(target, "+"); appended {
			before, _ := os.ReadFile(name)
			target, data = name, append(before, data...)
		}
		err = cmp.Or(err, write(target, data))
	}
	return err
}

// improvise covers the steps that the script lacks: a review passes, and a revision quotes what it was told.
func improvise(task bus.Task) error {
	if len(task.Outputs) == 0 {
		return write(os.Getenv("CONDUCTOR_REPORT"), []byte(`{"verdict": "READY", "summary": "A scripted review."}`))
	}
	if task.Feedback == "" {
		return nil
	}
	before, _ := os.ReadFile(task.Outputs[0])
	return write(task.Outputs[0], fmt.Appendf(before, "\n## Requested change\n\nA scripted agent can only note it:\n\n%s\n", text.Indent(task.Feedback, "> ")))
}

// revised reports whether the requirements have the bound that the scripted reviewer asks for.
func revised(task bus.Task) bool {
	return slices.ContainsFunc(task.Inputs, func(file string) bool {
		content, _ := os.ReadFile(file)
		return bytes.Contains(content, []byte("## What fair means"))
	})
}
