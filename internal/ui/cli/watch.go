package cli

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/format/hint"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/live"
	"github.com/conductor/conductor/internal/ui/terminal"
)

func (a *app) watch() *cobra.Command {
	return &cobra.Command{
		Use:     "watch [ID]",
		Short:   "Follow the running agents, or one of them",
		Example: "  conductor watch",
		Args:    cobra.MaximumNArgs(1),
		RunE:    func(_ *cobra.Command, args []string) error { return a.runWatch(optionalArg(args), len(args) > 0) },
	}
}

// runWatch follows the delegations whose id starts so. If the person named one, it ends with that one.
func (a *app) runWatch(id string, named bool) error {
	a.preferBusy(id)
	intent, err := a.findIntent()
	if err != nil {
		return err
	}
	ctx, stop := untilSignal(func() bool { return false })
	defer stop()
	progress := terminal.NewProgress(a.out, nil)
	defer progress.Show("", nil)
	announcer := newAnnouncer(progress)
	for ticks := time.Tick(followEvery); ctx.Err() == nil; <-ticks {
		running, driven := delegationsOf(intent, id)
		if !driven || named && len(running) == 0 {
			progress.Say(hint.For(intent.ID(), "Nothing is running now. `conductor status` says what comes next."))
			break
		}
		announcer.announce(running)
		progress.Show("", running)
	}
	return nil
}

// delegationsOf returns an intent's delegations whose id has a prefix, and whether a conductor is running the intent.
func delegationsOf(intent record.Intent, prefix string) (found []live.Delegation, driven bool) {
	board, driven := live.Read(intent)
	for _, d := range board.Delegations {
		if strings.HasPrefix(d.ID, prefix) {
			found = append(found, d)
		}
	}
	return found, driven
}

// preferBusy chooses, unless the person has, an intent that runs a delegation whose id starts so. The active one goes first.
func (a *app) preferBusy(id string) {
	if a.intent != "" {
		return
	}
	active, _ := record.Find(a.project, "")
	for _, intent := range append([]record.Intent{active}, record.List(a.project)...) {
		if running, _ := delegationsOf(intent, id); len(running) > 0 {
			a.intent = intent.ID()
			return
		}
	}
}

func (a *app) cancel() *cobra.Command {
	return &cobra.Command{
		Use:     "cancel ID [NOTE]",
		Short:   "Stop a running agent, and start its step again with a note",
		Args:    cobra.MinimumNArgs(1),
		Example: `  conductor cancel 3f9a1c07b2de "leave the vendored code alone"`,
		RunE: func(_ *cobra.Command, args []string) error {
			a.preferBusy(args[0])
			return a.move("Cancelled. The step starts again, and an act only after your consent.", func(e *engine.Engine) error {
				named, _ := delegationsOf(e.Intent, args[0])
				if len(named) != 1 {
					return refusal.New("%q names no one running delegation; `conductor watch` shows their ids", args[0])
				}
				return e.Cancel(named[0].Key, strings.Join(args[1:], " "))
			})
		},
	}
}
