package worker

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/agent/harness"
	"github.com/conductor/conductor/internal/agent/view"
)

// withheldPrefixes begin the variables that no agent inherits: the conductor's own, and ways to act as the user.
var withheldPrefixes = []string{"CONDUCTOR_", "AIDLC_", "NATS_", "GIT_", "SSH_AUTH_SOCK=", "OLDPWD=", "DBUS_SESSION", "TMUX"}

// inheritedEnv returns the variables that every job gets from the worker.
func (w *Worker) inheritedEnv() []string {
	env := slices.DeleteFunc(os.Environ(), w.withholds)
	if w.sandboxed() {
		env = append(env, w.toolchainEnv()...)
	}
	return env
}

// withholds reports whether a NAME=value pair is kept from agents.
func (w *Worker) withholds(pair string) bool {
	name, _, _ := strings.Cut(pair, "=")
	if slices.Contains(w.Settings.Effects.Env, name) {
		return true
	}
	if w.sandboxed() && strings.HasPrefix(name, "XDG_") {
		return true // It names a folder of the user's, and the agent has a home of its own.
	}
	for _, cli := range harness.Known {
		if slices.Contains(cli.Withheld, name) {
			return true
		}
	}
	return slices.ContainsFunc(withheldPrefixes, func(prefix string) bool { return strings.HasPrefix(pair, prefix) })
}

// jobEnv returns the variables of a job's programs, with or without a sandbox.
func (w *Worker) jobEnv(job *bus.Job, v *view.View) []string {
	env := slices.DeleteFunc(slices.Clone(w.env), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return !job.Once && slices.Contains(job.Withheld, name)
	})
	env = append(env,
		"TMPDIR="+v.Private+"/tmp",
		"CONDUCTOR_AGENT="+job.Agent,
		"CONDUCTOR_STAGE="+job.Stage,
		"CONDUCTOR_UNIT="+job.Unit,
		"CONDUCTOR_STEP="+job.Step,
		"CONDUCTOR_OUTPUTS="+strings.Join(job.Task.Outputs, "\n"),
		"CONDUCTOR_SLOT="+strconv.Itoa(job.Slot),
		"CONDUCTOR_TASK="+taskFile(v),
		"CONDUCTOR_REPORT="+reportFile(v),
	)
	if !job.Once {
		return env
	}
	for _, name := range w.Settings.Effects.Env {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func taskFile(v *view.View) string { return v.Private + "/task.json" }

func reportFile(v *view.View) string { return v.Private + "/report.json" }
