// Package next holds the steps that a message can advise, as data. A terminal shows a step as its command,
// and the page as the button that does the same.
package next

import (
	"fmt"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/lazy"
)

// A Step is something that a person can do next. Its value is the command line, without the program's name.
type Step string

// The steps that messages advise.
const (
	Start   Step = `run "what to build"`
	Run     Step = "run"
	Serve   Step = "serve"
	Convene Step = "convene"

	Status  Step = "status"
	Diff    Step = "diff"
	Watch   Step = "watch"
	Intents Step = "intents"
	Review  Step = "review"

	Approve Step = "approve"
	Reject  Step = "reject"
	Answer  Step = "answer"
	Ask     Step = "ask"
	Reword  Step = "reword"

	Skip      Step = "skip"
	Jump      Step = "jump"
	Amend     Step = "amend"
	Cancel    Step = "cancel"
	Archive   Step = "archive"
	Unarchive Step = "archive --undo"
	Undo      Step = "undo-landing"

	Ship           Step = "ship"
	ShipToBranch   Step = "ship --branch NAME"
	ShipWithMine   Step = "ship --with-mine"
	ShipToBase     Step = "ship --base BRANCH"
	ShipAsIs       Step = "ship --as-is"
	Sync           Step = "sync"
	Commit         Step = "commit"
	CommitToBranch Step = "commit --branch NAME"
	CommitWithMine Step = "commit --with-mine"

	Init   Step = "init"
	Doctor Step = "doctor"
	Demo   Step = "demo"
)

// With returns the step with more arguments.
func (s Step) With(arguments ...string) Step { return s + " " + Step(strings.Join(arguments, " ")) }

// Extends reports whether the step is base, with or without more arguments.
func (s Step) Extends(base Step) bool { return strings.HasPrefix(string(s)+" ", string(base)+" ") }

// String returns the step as a command in backticks, which is how it stands in a message.
func (s Step) String() string { return "`conductor " + string(s) + "`" }

// advising is an error whose message names some steps.
type advising struct {
	error
	steps []Step
}

func (a *advising) Unwrap() error { return a.error }

// Errorf is [fmt.Errorf], and the error carries those of its arguments that are steps.
func Errorf(format string, args ...any) error {
	a := &advising{error: fmt.Errorf(format, args...)}
	for _, arg := range args {
		if step, isStep := arg.(Step); isStep {
			a.steps = append(a.steps, step)
		}
	}
	return a
}

// Advice is a message, with the steps that it names. A command that the message only quotes, as from an agent's output, is no step.
type Advice struct {
	Text  string `json:"text"`
	Steps []Step `json:"steps,omitempty"`
	// IsProblem is true if any of it comes from an error.
	IsProblem bool `json:"problem,omitempty"`
}

// Of returns an error's message, with the steps of every error that it wraps. A nil error gives empty advice.
func Of(err error) Advice {
	if err == nil {
		return Advice{}
	}
	return Advice{Text: err.Error(), Steps: stepsOf(err), IsProblem: true}
}

func stepsOf(err error) (steps []Step) {
	switch err := err.(type) { //nolint:errorlint // This is the walk through the wrapped errors.
	case *advising:
		return slices.Concat(err.steps, stepsOf(err.error))
	case interface{ Unwrap() error }:
		return stepsOf(err.Unwrap())
	case interface{ Unwrap() []error }:
		for _, inner := range err.Unwrap() {
			steps = append(steps, stepsOf(inner)...)
		}
	}
	return steps
}

var command = lazy.MustCompile("`conductor ([^`]+)`")

// Read returns the advice in words of Conductor's own. Only their first line counts, since what a program has printed may follow.
func Read(words string) Advice {
	advice := Advice{Text: words}
	first, _, _ := strings.Cut(words, "\n")
	for _, match := range command().FindAllStringSubmatch(first, -1) {
		advice.Steps = append(advice.Steps, Step(match[1]))
	}
	return advice
}

// Add appends other advice, on a line of its own.
func (a *Advice) Add(other Advice) {
	a.Text = strings.TrimPrefix(a.Text+"\n"+other.Text, "\n")
	a.Steps = append(a.Steps, other.Steps...)
	a.IsProblem = a.IsProblem || other.IsProblem
}
