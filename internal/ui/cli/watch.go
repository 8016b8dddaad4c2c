package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/live"
	"github.com/conductor/conductor/internal/ui/terminal"
)

func watchCommand(s *session) *cobra.Command {
	return &cobra.Command{
		Use:     "watch [ID]",
		Short:   "Follow the running agents, or one of them",
		Example: "  conductor watch",
		Args:    cobra.MaximumNArgs(1),
		RunE:    func(_ *cobra.Command, args []string) error { return runWatch(s, optionalArg(args)) },
	}
}

// runWatch follows the delegations whose id starts with prefix.
func runWatch(s *session, prefix string) error {
	preferBusy(s, prefix)
	intent, err := s.findIntent()
	if err != nil {
		return err
	}
	ctx, stop := untilSignal(never)
	defer stop()
	app.Watch(ctx, intent, prefix, terminal.NewProgress(s.out, nil))
	if ctx.Err() == nil {
		s.tell("Nothing is running now. `conductor status` says what comes next.")
	}
	return nil
}

// preferBusy chooses, unless the person has, an intent that runs a delegation whose id starts so. The active one goes first.
func preferBusy(s *session, id string) {
	if s.intent != "" {
		return
	}
	active, _ := record.Find(s.project, "")
	for _, intent := range append([]record.Intent{active}, record.List(s.project)...) {
		if running, _ := live.DelegationsWithPrefix(intent, id); len(running) > 0 {
			s.intent = intent.ID()
			return
		}
	}
}

func cancelCommand(s *session) *cobra.Command {
	return &cobra.Command{
		Use:     "cancel ID [NOTE]",
		Short:   "Stop a running agent, and start its step again with a note",
		Args:    cobra.MinimumNArgs(1),
		Example: `  conductor cancel 3f9a1c07b2de "leave the vendored code alone"`,
		RunE: func(_ *cobra.Command, args []string) error {
			preferBusy(s, args[0])
			return move(s, "Cancelled. The step starts again, and an act only after your consent.", func(intent *app.Intent) error {
				return intent.Cancel(personAt(s.project), args[0], strings.Join(args[1:], " "))
			})
		},
	}
}
