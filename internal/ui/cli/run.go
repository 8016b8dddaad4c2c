package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/base/lazy"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/ui/terminal"
)

// commandsMeant holds the words that nobody means as a request, each with the command that they do mean.
var commandsMeant = map[string]string{
	"help": "help", "usage": "help", "version": "--version", "status": "status", "doctor": "doctor", "watch": "watch",
	"list": "intents", "intents": "intents", "approve": "approve", "reject": "reject", "park": "park", "archive": "archive",
	"ship": "ship", "sync": "sync", "commit": "commit", "serve": "serve", "stats": "stats", "diff": "diff",
	"review": "review", "clean": "clean", "resume": "run", "continue": "run",
}

var ticketNumber = lazy.MustCompile(`^#?\d+$`)

type runOptions struct {
	app.StartOptions
	flags *runFlags
	// tickets and label are the flags --issue and --label.
	tickets []string
	label   string
	// isNew is true if the person has given a request or a ticket, and so starts an intent.
	isNew        bool
	wait, dryRun bool
}

func (o runOptions) isHandOver() bool { return len(o.tickets) > 0 || o.label != "" }

func runCommand(s *session) *cobra.Command {
	var o runOptions
	cmd := &cobra.Command{
		Use:   `run ["what to build"]`,
		Short: "Start an intent, or continue the active one",
		Long: "On a terminal, run asks you in place and carries on. " +
			"Without one it works until it needs a person, says what for, and exits 3.",
		Example: "  conductor run \"fix the rounding of refunds\"\n" +
			"  conductor run --issue 7 --scope quick\n" +
			"  conductor run --issue 3,4,7\n" +
			"  conductor run --label conductor\n" +
			"  conductor run --scope mvp --with notes.md \"a rota for a small clinic\"\n" +
			"  conductor run --scope quick --attempts claude,codex,claude \"fix the race in the cache\"\n" +
			"  conductor run --wait",
	}
	o.flags = addRunFlags(cmd)
	cmd.Flags().StringVar(&o.Scope, "scope", "",
		"which stages run: a scope of the pack, or auto to have them proposed (default: by the request's words)")
	cmd.Flags().StringSliceVar(&o.tickets, "issue", nil, "start from the ticket with this number or URL, or api#7 for one of the repository api; "+
		"any words of yours are added. Several are handed over, and run side by side with nobody asked")
	cmd.Flags().StringVar(&o.label, "label", "", "hand over each open ticket that has this label, and go on with those handed over before")
	cmd.Flags().BoolVar(&o.Here, "here", false, "build a ticket that is bound for a pull request on the working tree, and not on the forge's base")
	cmd.MarkFlagsMutuallyExclusive("issue", "label")
	cmd.Flags().StringVar(&o.Base, "base", "", baseUsage)
	cmd.Flags().StringVar(&o.Depth, "depth", "", "Minimal, Standard or Comprehensive (default: the scope's)")
	cmd.Flags().StringVar(&o.Space, "space", "", "the space in which a new intent starts (default: the active one)")
	cmd.Flags().StringArrayVar(&o.With, "with", nil, "a document, or a folder of them, for the agents to read; can be repeated")
	cmd.Flags().StringSliceVar(&o.Repos, "repos", nil,
		"the repositories within the project to work in, or . for none (default: each subfolder that is one, and all submodules)")
	cmd.Flags().StringSliceVar(&o.Attempts, "attempts", nil,
		"have the code written this many times, or once by each of these harnesses, and keep the attempt that does best on the tests of all")
	cmd.Flags().BoolVar(&o.wait, "wait", false, "stay when a person is needed, and go on once they have decided elsewhere")
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "print the plan, and do nothing")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o.Text = strings.Join(args, " ")
		o.With = s.locate(o.With)
		o.tickets = slices.DeleteFunc(o.tickets, func(ticket string) bool { return strings.TrimSpace(ticket) == "" })
		if len(o.tickets) == 1 {
			o.Ticket, o.tickets = o.tickets[0], nil
		} else if cmd.Flags().Changed("label") && strings.TrimSpace(o.label) == "" {
			return refusal.Misuse("--label is empty, so nothing was started; name the label of the tickets to take")
		}
		for i, written := range o.Attempts {
			o.Attempts[i] = strings.ToLower(strings.TrimSpace(written))
		}
		switch meant, isCommand := commandsMeant[strings.Trim(strings.ToLower(o.Text), " /?.!")]; {
		case meant == "help":
			return cmd.Help()
		case o.Ticket == "" && len(args) == 1 && ticketNumber().MatchString(args[0]):
			return refusal.Misuse("%q is no request, so nothing was started; did you mean `conductor run --issue %s`?", args[0], strings.TrimPrefix(args[0], "#"))
		case isCommand:
			return refusal.Misuse("%q is no request, so nothing was started; did you mean `conductor %s`?", o.Text, meant)
		}
		if o.Ticket == "" && len(args) > 1 && app.IsTicketAddress(args[0]) {
			o.Ticket = args[0]
			o.Text = strings.Join(args[1:], " ")
		}
		o.isNew = len(args) > 0 || o.Ticket != "" || o.isHandOver()
		return runRun(cmd.Context(), s, o)
	}
	return cmd
}

func runRun(ctx context.Context, s *session, o runOptions) error {
	if o.isNew && s.intent != "" {
		return refusal.Misuse("a request starts a new intent, and --intent continues an old one; give one of them")
	}
	p, err := app.LoadToRun(s.project, o.flags.overrides())
	if err != nil {
		return err
	}
	if o.isHandOver() {
		if o.wait {
			return refusal.Misuse("--wait is for one intent; %s stays for all, and takes tickets as they get the label that intake.label names", next.Serve)
		}
		if err := o.flags.checkHeeded(s.project); err != nil {
			return err
		}
		return runHandOver(s, p, app.HandOverOptions{StartOptions: o.StartOptions, Tickets: o.tickets, Label: o.label, DryRun: o.dryRun})
	}
	observer := s.progress(p.Settings)
	request := app.Request{Scope: o.Scope, Depth: o.Depth, Repos: o.Repos, Attempts: o.Attempts}
	if o.isNew {
		request, err = p.ReadRequest(ctx, o.StartOptions, func(line string) { s.errs.Prose(terminal.Plain, "", line) })
		if err != nil {
			return err
		}
	}
	if o.dryRun {
		return printPlan(s, p, request)
	}
	if err := o.flags.checkHeeded(s.project); err != nil {
		return err
	}
	var intent *app.Intent
	if o.isNew {
		intent, err = startIntent(s, p, request, observer)
	} else {
		intent, err = resumeIntent(s, p, o.StartOptions)
	}
	if err != nil {
		return err
	}
	defer intent.Close()
	now, err := runOrFollow(s, intent, observer, attendance{wait: o.wait})
	if err != nil {
		return err
	}
	if now, err = intent.FinishShipping(ctx, now, s.tell); err != nil {
		return err
	}
	return conclude(s.out, intent, now)
}

func startIntent(s *session, p app.Project, request app.Request, observer app.Observer) (_ *app.Intent, err error) {
	if request.Scope, err = chooseScope(s, p, request); err != nil {
		return nil, err
	}
	return p.Start(request, func(line string) { observer.Say(line) })
}

func resumeIntent(s *session, p app.Project, o app.StartOptions) (*app.Intent, error) {
	if o.Repos != nil {
		return nil, refusal.Misuse("an intent keeps the repositories that it started with; leave out --repos, or give a request too, which starts a new one")
	}
	if o.Here {
		return nil, refusal.Misuse("--here goes with --issue or --label; an intent keeps what it started from")
	}
	if o.Base != "" {
		return nil, refusal.Misuse("--base goes with a request; for work that has begun, use %s", next.ShipToBase)
	}
	intent, err := s.open(p)
	if err != nil {
		return nil, err
	}
	if intent.Driven() && !app.Served(s.project) {
		return intent, nil // The run is refused, with the name of the conductor that holds the intent.
	}
	if err := intent.Resume(app.ResumeOptions{Person: personAt(s.project), Scope: o.Scope, Depth: o.Depth, With: o.With, Attempts: o.Attempts}); err != nil {
		intent.Close()
		return nil, err
	}
	return intent, nil
}
