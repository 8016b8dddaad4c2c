// Package demo holds two small projects, and the scripted agents that work on them. No model is involved.
package demo

import (
	"cmp"
	"embed"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/record"
)

const (
	// Harness names the scripted agents in a demo's settings.
	Harness = "scripted"
	// AgentCommand is the command that plays them.
	AgentCommand = "scripted-agent"
)

//go:embed *.txtar
var scripts embed.FS

// A Play is one demo. Its script holds the project under project/, and what each step writes under stage/agent/step/.
type Play struct{ script, Request, needs string }

// The plays.
var (
	Tour  = Play{"tour.txtar", "Splitting a bill loses cents: 100.00 among three gives 33.33 each. Make the shares add up.", "sh"}
	Swarm = Play{"swarm.txtar", "Build wordstat, a command that prints the most frequent words of a text.", "go"}
)

func (p Play) files(folder string) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		data, _ := scripts.ReadFile(p.script) // It is embedded.
		for _, file := range txtar.Parse(data).Files {
			if name, inside := strings.CutPrefix(file.Name, folder+"/"); inside && !yield(name, file.Data) {
				return
			}
		}
	}
}

// Holds reports whether a folder has a workflow already.
func Holds(dir string) bool { return dir != "" && len(record.List(dir)) > 0 }

// Stage lays the project out in an empty folder or, for "", a new one, and returns its full path. A resumed one is left as it is.
func (p Play) Stage(dir string, resumed bool) (_ string, err error) {
	if _, err := exec.LookPath(p.needs); err != nil {
		return "", fmt.Errorf("this demo needs %s on PATH; install it, or run plain `conductor demo`", p.needs)
	}
	if dir == "" {
		dir, err = os.MkdirTemp("", "conductor-demo-")
	} else {
		err = os.MkdirAll(dir, 0o755)
	}
	if err != nil {
		return "", err
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 && !resumed {
		return "", fmt.Errorf("%s is not empty, and the demo runs only in a fresh folder; name a new one, or none", dir)
	} else if !resumed {
		err = p.layOut(dir)
	}
	dir, absErr := filepath.Abs(dir)
	return dir, cmp.Or(err, absErr)
}

func (p Play) layOut(dir string) error {
	self, err := os.Executable()
	for name, data := range p.files("project") {
		if name == configs.FileName {
			data = fmt.Appendf(slices.Clip(data), "harness: %s\nharnesses:\n  %[1]s: {command: [%q, %s]}\n", Harness, self, AgentCommand)
		}
		err = cmp.Or(err, write(filepath.Join(dir, name), data))
	}
	_, initErr := git.Repo{Dir: dir}.Run("init", "-q")
	return cmp.Or(err, initErr)
}

func write(file string, data []byte) error {
	return cmp.Or(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, data, 0o644))
}
