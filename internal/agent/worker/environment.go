package worker

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/harness"
	"github.com/conductor/conductor/internal/agent/sandbox"
	"github.com/conductor/conductor/internal/agent/view"
)

// withheldPrefixes begin the variables that no agent inherits: the conductor's own, and ways to act as the user.
var withheldPrefixes = []string{"CONDUCTOR_", "AIDLC_", "NATS_", "GIT_", "SSH_AUTH_SOCK=", "OLDPWD=", "DBUS_SESSION", "TMUX"}

// inheritedEnv returns the variables that a job may get from the worker.
func (w *Worker) inheritedEnv() []string {
	env := slices.DeleteFunc(os.Environ(), w.withholds)
	if w.confinement.Kind == sandbox.Landlock {
		env = append(env, w.toolchainEnv()...)
	}
	return env
}

// withholds reports whether a NAME=value pair is kept from every job.
func (w *Worker) withholds(pair string) bool {
	name, _, _ := strings.Cut(pair, "=")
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

// forActsOnly reports whether the project's effects.env, or the worker's own, names a variable.
func (s *step) forActsOnly(name string) bool {
	return configs.Effects{Env: s.Withheld}.Names(name) || s.worker.Settings.Effects.Names(name)
}

// inherited returns the variables that the job gets from the worker.
func (s *step) inherited() []string {
	w := s.worker
	env := slices.DeleteFunc(slices.Clone(w.env), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return !s.Once && s.forActsOnly(name)
	})
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); s.Once && w.withholds(pair) && w.Settings.Effects.Names(name) {
			env = append(env, pair)
		}
	}
	return WithoutBarred(env, s.Barred)
}

// environment returns the variables of the job's programs.
func (s *step) environment() []string {
	w, env := s.worker, s.inherited()
	for _, name := range stepVariables {
		env = append(env, name+"="+s.variable(name))
	}
	env = append(env,
		"CONDUCTOR_OUTPUTS="+strings.Join(s.Task.Outputs, "\n"),
		"CONDUCTOR_TASK="+taskFile(s.view),
		"CONDUCTOR_REPORT="+reportFile(s.view),
	)
	if s.place != w.repository {
		env = append(env, w.searchPathsInto(s.place)...)
	}
	switch w.confinement.Kind {
	case sandbox.Namespaces:
		return append(env, "TMPDIR=/tmp", "HOME="+w.enclosedHome())
	case sandbox.Landlock:
		env = slices.Concat(env, []string{"HOME=" + s.view.Private}, buildCacheEnv(w.buildCaches(s.Job)))
	}
	return append(env, "TMPDIR="+s.view.Private+"/tmp")
}

// WithoutBarred drops some variables, and any other that holds the secret of one of them.
func WithoutBarred(env, barred []string) []string {
	const shortestSecret = 8
	return slices.DeleteFunc(env, func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		return slices.ContainsFunc(barred, func(other string) bool {
			secret := os.Getenv(other)
			return name == other || len(secret) >= shortestSecret && strings.Contains(value, secret)
		})
	})
}

// stepVariables tell a program who and where it is.
var stepVariables = []string{"CONDUCTOR_AGENT", "CONDUCTOR_STAGE", "CONDUCTOR_UNIT", "CONDUCTOR_STEP", "CONDUCTOR_SLOT"}

// variable returns the value of one of the stepVariables.
func (s *step) variable(name string) string {
	values := []string{s.Agent, s.Stage, s.Unit, s.Step, strconv.Itoa(s.Slot)}
	return values[slices.Index(stepVariables, name)]
}

func taskFile(v *view.View) string { return v.Private + "/task.json" }

func reportFile(v *view.View) string { return v.Private + "/report.json" }
