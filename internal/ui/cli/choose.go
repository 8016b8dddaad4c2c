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
	"github.com/conductor/conductor/internal/ui/command"
	"github.com/conductor/conductor/internal/ui/terminal"
)

// chooseScope shows a person at a terminal the plan before anything is spent, and returns the scope that they name.
// That is empty if they take the proposed one, or are not asked.
func (a *app) chooseScope(settings configs.Settings, request engine.Request) (string, error) {
	if request.Scope != "" || settings.Scope != "" || a.person().Via == "" || !inForeground() {
		return request.Scope, nil
	}
	offers, err := engine.OffersFor(a.project, settings, request)
	if err != nil {
		return "", err
	}
	past := status.Experience(a.project)
	a.out.Prose(terminal.Bold, "", offers.Why)
	a.out.Plan(offers.Proposed.Plan, past)
	if len(offers.All) == 1 {
		return "", nil
	}
	a.out.Line(terminal.Plain, "")
	for _, o := range offers.All {
		a.out.Line(terminal.Cyan, fmt.Sprintf("  %-15s %s", o.Scope, past.Effort(o.Plan)))
	}
	return a.readScope(offers.Proposed.Scope, offers.Scopes())
}

func (a *app) readScope(proposed string, all []string) (string, error) {
	lines := bufio.NewScanner(os.Stdin) // A terminal gives one line to each read, so nothing is taken from a later prompt.
	for {
		a.out.Offer("\nEnter for " + proposed + ", the name of another scope, or n to start nothing: ")
		more := lines.Scan()
		switch typed := strings.ToLower(strings.TrimSpace(lines.Text())); {
		case !more || slices.Contains([]string{"n", "no", "q"}, typed):
			a.out.Line(terminal.Plain, "Nothing was started.")
			return "", command.Exit(0)
		case slices.Contains([]string{"", "y", "yes", proposed}, typed):
			return "", nil
		case typed == lifecycle.AutoScope || slices.Contains(all, typed):
			return typed, nil
		}
		a.out.Prose(terminal.Red, "", "That is no scope. Choose from "+strings.Join(all, ", ")+".")
	}
}
