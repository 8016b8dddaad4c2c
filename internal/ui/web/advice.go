package web

import (
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/hint"
	"github.com/conductor/conductor/internal/record/status"
)

// A control is the part of the page that does what a step's command does.
type control struct {
	step  next.Step
	label string
	// path is within the intent's page or, with inProject, within the project's.
	path      string
	inProject bool
	// inStage is true for a control in the view of the stage that the step names. Its path is within that view.
	inStage bool
}

// controls lists each step that the page can take. A step comes before any that it extends.
var controls = []control{
	{step: next.Start, label: "New work", path: "/new", inProject: true},
	{step: next.Convene, label: "New work", path: "/new", inProject: true},
	{step: next.Intents, label: "the list of intents", path: "/", inProject: true},
	{step: next.Review, label: "the list of intents", path: "/", inProject: true},
	{step: next.Run, label: "Resume"},
	{step: next.Status, label: "Now"},
	{step: next.Watch, label: "Now"},
	{step: next.Cancel, label: "Cancel"},
	{step: next.Diff, label: "the diff", path: "#code"},
	{step: next.Approve, label: "Approve", path: "#decision"},
	{step: next.Reject, label: "Request changes", path: "#decision"},
	{step: next.Answer, label: "an answer", path: "#questions"},
	{step: next.Ask, label: "Ask", path: "#asked"},
	{step: next.Skip, label: "Skip this stage", path: "/steer"},
	{step: next.Amend, label: "Amend", path: "#amend", inStage: true},
	{step: next.Jump, label: "Do this stage", path: "#jump", inStage: true},
	{step: next.Reword, label: "Reword", path: "#outward"},
	{step: next.Undo, label: "Undo the last landing", path: "/steer#undo"},
	{step: next.Unarchive, label: "Bring it back"},
	{step: next.Archive, label: "Archive", path: "/steer#archive"},
	{step: next.ShipToBranch, label: "Ship, with a branch in its options", path: "/steer#shipping"},
	{step: next.ShipWithMine, label: "Ship, with your own changes in its options", path: "/steer#shipping"},
	{step: next.ShipToBase, label: "Ship, with a base in its options", path: "/steer#shipping"},
	{step: next.ShipAsIs, label: "Ship, with a failing check in its options", path: "/steer#shipping"},
	{step: next.Ship, label: "Ship", path: "/steer#shipping"},
	{step: next.Sync, label: "Bring back its review", path: "/steer#shipping"},
	{step: next.CommitToBranch, label: "Only commit here, with a branch in its options", path: "/steer#shipping"},
	{step: next.CommitWithMine, label: "Only commit here, with your own changes in its options", path: "/steer#shipping"},
	{step: next.Commit, label: "Only commit here", path: "/steer#shipping"},
}

// controlFor returns the control that takes a step. A step that only a terminal can take has none.
func controlFor(step next.Step, isStopped bool) (control, bool) {
	if isStopped && step.Extends(next.Run) && !step.Extends(next.Start) {
		return control{step: next.Run, label: "Try again"}, true
	}
	at := slices.IndexFunc(controls, func(c control) bool { return step.Extends(c.step) })
	if at < 0 {
		return control{}, false
	}
	c := controls[at]
	if arguments := strings.Fields(string(step))[1:]; c.inStage && len(arguments) > 0 && !strings.HasPrefix(arguments[0], "-") {
		c.path = "/stage/" + url.PathEscape(arguments[0]) + c.path
	} else if c.inStage {
		c.label, c.path = c.label+", in the stage's own view", ""
	}
	return c, true
}

// Advise renders advice for a person who may have no terminal: each step that the page can take is a link to its control.
// A step that mends the machine, such as a look at its sandbox, stays a command.
func (v *view) Advise(advice next.Advice) template.HTML {
	escape := func(words string) string { return template.HTMLEscapeString(text.Visible(words)) }
	var pairs []string
	for _, step := range advice.Steps {
		shown := escape(hint.For(v.Label, step.String()))
		if c, found := controlFor(step, v.Stopped.Text != ""); found && (c.inProject || v.Base != "") {
			base := v.Base
			if c.inProject {
				base = v.Root
			}
			shown = fmt.Sprintf(`<a href="%s">%s</a>`, escape(base+c.path), escape(c.label))
		}
		pairs = append(pairs, escape(step.String()), shown)
	}
	return template.HTML(strings.NewReplacer(pairs...).Replace(escape(advice.Text))) //nolint:gosec // All words are escaped.
}

// Says is [view.Advise] for words of Conductor's own that do not list their steps.
func (v *view) Says(words string) template.HTML { return v.Advise(next.Read(words)) }

// withoutLinks is [view.Advise] for advice that itself stands within the link to an intent in some state.
func withoutLinks(advice next.Advice, state string) string {
	var pairs []string
	for _, step := range advice.Steps {
		if c, found := controlFor(step, state == status.Stopped || state == status.Running); found {
			pairs = append(pairs, step.String(), c.label)
		}
	}
	return text.Visible(strings.NewReplacer(pairs...).Replace(advice.Text))
}
