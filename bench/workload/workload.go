// Package workload sets up and runs the projects that the benchmarks measure.
package workload

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/decision"
	"github.com/conductor/conductor/internal/rules/presence"
)

// Writer is an agent that writes 2 KB. A support's first line must be its marker.
const Writer = `printf '**Collaborator:** %s\n%2048s' "$CONDUCTOR_AGENT" '' >"$CONDUCTOR_OUTPUTS"`

// Project is a folder with a pack and one shell script for all agents.
type Project struct {
	Dir, Agent, Settings string
	// Writes, if set, is a folder that steps may write.
	Writes string
	// Stages each hold the rest of a stage's front matter.
	Stages   []string
	Supports int
}

// Mobs is a row of mob stages.
func Mobs(dir string, stages, supports int) Project {
	var names []string
	for i := range supports {
		names = append(names, fmt.Sprint("support-", i))
	}
	stage := "mode: mob, produces: [draft], support_agents: [" + strings.Join(names, ", ") + "]"
	return Project{Dir: dir, Agent: Writer, Supports: supports, Stages: slices.Repeat([]string{stage}, stages)}
}

// Write lays the project out. The sandbox is required.
func (p Project) Write() error {
	const settings = "pack: pack\nsandbox: {mode: required, write: [%s]}\nharness: sh\nharnesses: {sh: {command: [/bin/sh, -c, %q]}}\n%s\n"
	const stageFile = "---\n{slug: stage-%04d, phase: construction, lead_agent: lead, scopes: [all], %s}\n---\n"
	files := map[string]string{
		configs.FileName:      fmt.Sprintf(settings, p.Writes, p.Agent, p.Settings),
		".gitignore":          "/pack/\n",
		"pack/agents/lead.md": "---\nname: lead\n---\n",
	}
	for i := range p.Supports {
		files[fmt.Sprintf("pack/agents/%d.md", i)] = fmt.Sprintf("---\nname: support-%d\n---\n", i)
	}
	for i, stage := range p.Stages {
		files[fmt.Sprintf("pack/stages/%d.md", i)] = fmt.Sprintf(stageFile, i, stage)
	}
	for name, content := range files {
		file := filepath.Join(p.Dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(file, []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// Run takes the project to its end in this process. It approves each gate and answers A, after calling onStop.
func (p Project) Run(onStop func(*status.Status)) error {
	project, err := app.Load(p.Dir)
	if err != nil {
		return err
	}
	intent, err := project.Start(app.Request{Text: "benchmark"}, func(string) {})
	if err != nil {
		return err
	}
	defer intent.Close()
	script := app.Person{Via: "a benchmark, which is no person"}
	_, err = intent.Run(context.Background(), app.Silent{}, func(_ context.Context, s *status.Status, _ func(context.Context) error) (bool, error) {
		onStop(s)
		if s.Gate != nil {
			return true, intent.Approve(app.ApproveOptions{Decision: app.Decision{Person: script}})
		}
		question := s.Questions[0]
		if question.Topic != decision.Autonomy {
			return false, errors.New(question.Text)
		}
		return true, intent.Answer(app.AnswerOptions{Person: script, Stage: s.Stage, Answers: map[string]string{question.ID: "A"}})
	})
	return err
}

// Command prepares a call of a built conductor, whose presence guard is lifted.
func (p Project) Command(conductor string, args ...string) *exec.Cmd {
	cmd := exec.Command(conductor, args...)
	cmd.Dir = p.Dir
	cmd.Env = append(os.Environ(), presence.Switch+"=1")
	return cmd
}

// RunPlain takes the project to its end with one run and one approve process for each gate.
func (p Project) RunPlain(conductor string) error {
	const exitAtGate = 3
	args := []string{"run", "benchmark"}
	for range p.Stages {
		run := p.Command(conductor, args...)
		out, _ := run.CombinedOutput()
		if run.ProcessState.ExitCode() != exitAtGate {
			return fmt.Errorf("run: %s", out)
		}
		if out, err := p.Command(conductor, "approve").CombinedOutput(); err != nil {
			return fmt.Errorf("approve: %s", out)
		}
		args = args[:1]
	}
	return nil
}
