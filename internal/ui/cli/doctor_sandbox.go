package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/harness"
	"github.com/conductor/conductor/internal/agent/sandbox"
	"github.com/conductor/conductor/internal/agent/toolchain"
	"github.com/conductor/conductor/internal/agent/worker"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/driver"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/decision"
	"github.com/conductor/conductor/internal/ui/terminal"
)

// reportSandbox says what a worker on this machine would find. It returns the reason why one would not start.
func (a *app) reportSandbox(settings configs.Settings) error {
	if settings.Sandbox.Mode == "off" {
		a.out.Prose(terminal.Green, "", "The sandbox is off, as the settings ask: agents can read and write all that you can.")
		return nil
	}
	w, err := worker.New(worker.Options{Settings: settings, Project: a.project, Warn: func(string) {}})
	if err != nil {
		return err
	}
	defer w.Close()
	found := w.Confinement()
	switch found.Kind {
	case sandbox.None:
		a.out.Prose(terminal.Yellow, "", fmt.Sprintf("There is no sandbox here, so agents run in their CLI's own, if it has one: %v.", found.Lack))
		return nil
	case sandbox.Namespaces:
		a.out.Prose(terminal.Green, "", "The sandbox holds: namespaces, by bubblewrap. "+describeNetwork(settings.Sandbox))
	case sandbox.Landlock:
		abi, _ := sandbox.LandlockABI() // It has been found to do.
		a.out.Prose(terminal.Green, "", fmt.Sprintf("The sandbox holds: Landlock, ABI %d. %s", abi, describeNetwork(settings.Sandbox)))
		a.out.Prose(terminal.Yellow, "", "Namespaces would give each step the project's own path, a /tmp and your warm caches, but "+
			describeLack(found.Lack)+".")
	}
	for _, file := range found.Withheld {
		a.out.Prose(terminal.Yellow, "", file+" holds a credential, so no step gets it. To give it to every agent, add it to sandbox.read.")
	}
	return nil
}

func describeLack(lack error) string {
	if lack == nil {
		return "sandbox.kind is landlock; set it to auto"
	}
	return lack.Error()
}

func describeNetwork(s configs.Sandbox) string {
	if !s.Closed() {
		return "The network is open."
	}
	return "A step reaches only " + text.List(append([]string{"its harness's hosts"}, s.Network...)) + "."
}

func (a *app) reportTokens(settings configs.Settings) {
	needless, needed := a.visibleTokens(settings)
	if needless != nil {
		a.out.Prose(terminal.Yellow, "", "Agents can see "+text.List(needless)+". To keep one from them, add it to effects.env.")
	}
	if needed != nil {
		a.out.Prose(terminal.Yellow, "", "Agents can see "+text.List(needed)+", which their harness needs. Use one that can only call the model.")
	}
}

// visibleTokens lists the forge and cloud tokens that agents inherit, by whether a harness in use needs them.
func (a *app) visibleTokens(settings configs.Settings) (needless, needed []string) {
	for _, token := range slices.DeleteFunc(toolchain.Tokens(), settings.Effects.Names) {
		if slices.Contains(pull.TokenVariables, token) && (settings.UsesForge() || record.UsesForge(a.project)) {
			continue
		}
		needs := func(choice configs.Choice) bool {
			cli := harness.Find(choice.Harness)
			return cli != nil && cli.Needs(worker.Preview(settings, a.project, choice), token)
		}
		if slices.ContainsFunc(settings.Choices(), needs) {
			needed = append(needed, token)
		} else {
			needless = append(needless, token)
		}
	}
	return needless, needed
}

// tryCheck runs the setup and the check of the settings or, if they have no check, those that init would propose.
func (a *app) tryCheck(ctx context.Context) error {
	settings, err := configs.Load(a.project)
	if err != nil {
		return exit(exitError) // The mistake has been reported.
	}
	referee := decision.Referee{Check: settings.Check, Setup: settings.Setup, Copy: settings.Copy}
	if referee.Check == "" {
		found := a.detect(ctx)
		if referee = referee.Or(&decision.Referee{Check: found.Check, Setup: found.Setup, Copy: found.Copy}); referee.Check == "" {
			return refusal.New("no check is set, and none could be detected; set check in %s", configs.FileName)
		}
		a.out.Prose(terminal.Yellow, "", "No check is set in "+configs.FileName+", so the one that was detected is tried.")
	}
	a.out.Prose(terminal.Plain, "", "Running `"+referee.Check+"` in a view of the working tree.")
	trial, err := driver.NewTrial(ctx, a.project, settings, referee, terminal.NewProgress(a.errs, nil))
	if err != nil {
		return err
	}
	defer trial.Close()
	result, err := trial.Run(ctx)
	if err != nil {
		return err
	}
	return a.reportCheck(result)
}

func (a *app) reportCheck(result bus.Result) error {
	if result.Failure != nil {
		return result.Failure
	}
	run := result.Runs[0]
	took := cmp.Or(run.Took, result.Took).Round(10 * time.Millisecond)
	if result.Refused != nil {
		a.out.Prose(terminal.Yellow, "", "The sandbox has refused "+text.List(text.SortedSet(result.Refused))+"; see sandbox.network.")
	}
	if run.Passed {
		a.out.Prose(terminal.Green, "", fmt.Sprintf("The check is green in a view (%s).", took))
		return nil
	}
	a.out.Prose(terminal.Plain, "", run.Output)
	a.out.Prose(terminal.Red, "", fmt.Sprintf("Problem: the check is red in a view (%s).", took))
	return exit(exitError)
}
