package cli

import (
	"bufio"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/lifecycle"
	"github.com/conductor/conductor/internal/ui/terminal"
)

// An offer is a scope with its plan.
type offer struct {
	scope, why string
	plan       []lifecycle.Planned
	// all are the scopes of the pack.
	all []string
}

func (a *app) offerOf(settings configs.Settings, request engine.Request, scope string) (o offer, err error) {
	request.Scope = scope
	e, why, err := engine.InMemory(a.project, settings, request)
	if err != nil {
		return o, err
	}
	defer e.Close()
	o.why = why
	o.scope, o.all = e.Scopes()
	o.plan, err = e.Plan()
	return o, err
}

// chooseScope shows a person at a terminal the plan before anything is spent, and returns the scope that they name.
// That is empty if they take the proposed one, or are not asked.
func (a *app) chooseScope(settings configs.Settings, request engine.Request) (string, error) {
	if request.Scope != "" || settings.Scope != "" || a.person().Via == "" || !inForeground() {
		return request.Scope, nil
	}
	proposed, err := a.offerOf(settings, request, "")
	if err != nil {
		return "", err
	}
	past := status.Experience(a.project)
	a.out.Prose(terminal.Bold, "", proposed.why)
	a.out.Plan(proposed.plan, past)
	if len(proposed.all) == 1 {
		return "", nil
	}
	a.out.Line(terminal.Plain, "")
	for _, scope := range inOrderOfOffer(proposed) {
		if o, err := a.offerOf(settings, request, scope); err == nil {
			a.out.Line(terminal.Cyan, fmt.Sprintf("  %-15s %s", scope, terminal.Size(o.plan, past)))
		}
	}
	return a.readScope(proposed)
}

func inOrderOfOffer(proposed offer) []string {
	first := slices.Compact([]string{lifecycle.QuickScope, proposed.scope})
	return append(first, slices.DeleteFunc(slices.Clone(proposed.all), func(scope string) bool { return slices.Contains(first, scope) })...)
}

func (a *app) readScope(proposed offer) (string, error) {
	lines := bufio.NewScanner(os.Stdin) // A terminal gives one line to each read, so nothing is taken from a later prompt.
	for {
		a.out.Offer("\nEnter for " + proposed.scope + ", the name of another scope, or n to start nothing: ")
		more := lines.Scan()
		switch typed := strings.ToLower(strings.TrimSpace(lines.Text())); {
		case !more || slices.Contains([]string{"n", "no", "q"}, typed):
			a.out.Line(terminal.Plain, "Nothing was started.")
			return "", exit(0)
		case slices.Contains([]string{"", "y", "yes", proposed.scope}, typed):
			return "", nil
		case typed == lifecycle.AutoScope || slices.Contains(proposed.all, typed):
			return typed, nil
		}
		a.out.Prose(terminal.Red, "", "That is no scope. Choose from "+strings.Join(proposed.all, ", ")+".")
	}
}
