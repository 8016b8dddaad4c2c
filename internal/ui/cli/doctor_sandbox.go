package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/limits"
	"github.com/conductor/conductor/internal/agent/sandbox"
	"github.com/conductor/conductor/internal/agent/toolchain"
	"github.com/conductor/conductor/internal/agent/worker"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/secret"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/driver"
	"github.com/conductor/conductor/internal/format/hint"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/decision"
	"github.com/conductor/conductor/internal/ui/command"
	"github.com/conductor/conductor/internal/ui/terminal"
)

// reportSandbox says what a worker on this machine would find. It returns the reason why one would not start.
func (a *app) reportSandbox(settings configs.Settings) error {
	if settings.Sandbox.Mode == configs.SandboxOff {
		a.out.Prose(terminal.Green, "", "The sandbox is off, as the settings ask: agents can read and write all that you can.")
		return nil
	}
	w, err := worker.New(worker.Options{Settings: settings, Project: a.project, Warn: func(string) {}})
	if err != nil {
		a.showWayToNamespaces()
		return err
	}
	defer w.Close()
	found := w.Confinement()
	a.out.Prose(terminal.Green, "", "The sandbox holds: "+found.Name+". "+describeNetwork(settings.Sandbox))
	a.out.Prose(terminal.Green, "", describeLimits(found.Limits))
	if !found.Overlays && slices.Contains(sandbox.Kinds, sandbox.Namespaces) {
		lack := cmp.Or(found.Lack, fmt.Errorf("sandbox.kind is %s; set it to auto", found.Kind))
		a.out.Prose(terminal.Yellow, "", "Namespaces would give each step the project's own path, a /tmp and your warm caches, but "+lack.Error()+".")
	}
	if found.Lack != nil {
		a.showWayToNamespaces()
	}
	for _, caveat := range found.Caveats {
		a.out.Prose(terminal.Yellow, "", caveat)
	}
	if snaps := toolchain.Snaps(settings.Setup + " " + settings.Check); snaps != nil {
		a.out.Prose(terminal.Yellow, "", "These tools are snaps, which start in no sandbox: "+text.List(snaps)+". Install each in another way, and put that first on PATH.")
	}
	for _, file := range found.Withheld {
		a.out.Prose(terminal.Yellow, "", file+" holds a credential, so no step gets it. To give it to every agent, add it to sandbox.read.")
	}
	return nil
}

// showWayToNamespaces prints the commands as they are, so that they can be pasted.
func (a *app) showWayToNamespaces() {
	if commands := sandbox.WayToNamespaces(); commands != nil {
		a.out.Prose(terminal.Yellow, "", "These commands give namespaces here:")
		for _, command := range commands {
			a.out.Line(terminal.Plain, "  "+command)
		}
	}
}

func describeNetwork(s configs.Sandbox) string {
	ports := "none of this machine's ports"
	if len(s.Ports) > 0 {
		ports = "these ports of this machine: " + text.List(s.Ports)
	}
	if !s.Closed() {
		return "The network is open, and a step reaches " + ports + "."
	}
	return "A step reaches only " + text.List(slices.Concat([]string{"its harness's hosts"}, s.Network, s.Ports)) + "."
}

func describeLimits(l limits.Limits) string {
	if limits.HasCgroup() {
		return "A step may use " + l.String() + ". A cgroup holds it to the first two."
	}
	return "A step may use " + l.String() + ", and is measured twice a second, since no cgroup can be made here."
}

func (a *app) reportCredentials(settings configs.Settings) {
	var passed, withheld []string
	for _, name := range secret.Credentials(os.Environ()) {
		isForges := slices.Contains(pull.TokenVariables, name) && (settings.UsesForge() || record.UsesForge(a.project))
		switch {
		case isForges || settings.Effects.Names(name):
		case settings.Sandbox.Passes(name):
			passed = append(passed, name)
		default:
			withheld = append(withheld, name)
		}
	}
	if withheld != nil {
		a.out.Prose(terminal.Green, "", "No step gets "+text.List(withheld)+", but for an agent's own login. To pass one, add it to sandbox.env.")
	}
	if passed != nil {
		a.out.Prose(terminal.Yellow, "", "Every step gets "+text.List(passed)+", as sandbox.env asks.")
	}
}

// tryCheck runs the setup and the check of the settings or, if they have no check, those that init would propose.
func (a *app) tryCheck(ctx context.Context) error {
	settings, err := configs.Load(a.project)
	if err != nil {
		return command.Failed // The mistake has been reported.
	}
	referee := decision.CheckConfig{Check: settings.Check, Setup: settings.Setup, Copy: settings.Copy}
	if referee.Check == "" {
		found := a.detect(ctx)
		referee = referee.Or(&decision.CheckConfig{Check: found.Check, Setup: found.Setup, Copy: found.Copy})
		if referee.Check == "" {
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

func (a *app) reportCheck(result wire.Result) error {
	if result.Failure != nil {
		return result.Failure
	}
	run := result.Runs[0]
	took := cmp.Or(run.Took, result.Took).Round(10 * time.Millisecond)
	if result.Refused != nil {
		a.out.Prose(terminal.Yellow, "", hint.Refused(text.SortedSet(result.Refused)))
	}
	if run.Passed {
		a.out.Prose(terminal.Green, "", fmt.Sprintf("The check is green in a view (%s).", took))
		return nil
	}
	a.out.Prose(terminal.Plain, "", run.Output)
	a.out.Prose(terminal.Red, "", fmt.Sprintf("Problem: the check is red in a view (%s).", took))
	return command.Failed
}
