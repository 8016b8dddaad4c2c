package cli

import (
	"context"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/conduct/driver"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/conduct/forge"
	"github.com/conductor/conductor/internal/conduct/ship"
	"github.com/conductor/conductor/internal/ui/terminal"
)

// commandsMeant holds the words that nobody means as a request, each with the command that they do mean.
var commandsMeant = map[string]string{
	"help": "help", "usage": "help", "version": "--version", "status": "status", "doctor": "doctor", "watch": "watch",
	"list": "intents", "intents": "intents", "approve": "approve", "reject": "reject", "park": "park", "archive": "archive",
	"ship": "ship", "sync": "sync", "commit": "commit", "serve": "serve", "stats": "stats", "diff": "diff",
	"resume": "run", "continue": "run",
}

var ticketNumber = regexp.MustCompile(`^#?\d+$`)

func (a *app) run() *cobra.Command {
	var request engine.Request
	var issue string
	var dryRun bool
	cmd := &cobra.Command{
		Use:   `run ["what to build"]`,
		Short: "Start an intent, or continue the active one",
		Long: "On a terminal, run asks you in place and carries on. " +
			"Without one it works until it needs a person, says what for, and exits 3.",
		Example: "  conductor run \"fix the rounding of refunds\"\n" +
			"  conductor run --issue 7 --scope quick\n" +
			"  conductor run --scope mvp --with notes.md \"a rota for a small clinic\"\n" +
			"  conductor run --wait",
	}
	flags := addRunFlags(cmd)
	cmd.Flags().StringVar(&request.Scope, "scope", "",
		"which stages run: a scope of the pack, or auto to have them proposed (default: by the request's words)")
	cmd.Flags().StringVar(&issue, "issue", "", "start from the ticket with this number or URL, or api#7 for one of the repository api; any words of yours are added")
	cmd.Flags().StringVar(&request.Depth, "depth", "", "Minimal, Standard or Comprehensive (default: the scope's)")
	cmd.Flags().StringVar(&request.Space, "space", "", "the space in which a new intent starts (default: the active one)")
	cmd.Flags().StringArrayVar(&request.With, "with", nil, "a document, or a folder of them, for the agents to read; can be repeated")
	cmd.Flags().StringSliceVar(&request.Repos, "repos", nil,
		"the repositories within the project to work in, or . for none (default: each subfolder that is one, and all submodules)")
	cmd.Flags().BoolVar(&flags.wait, "wait", false, "stay when a person is needed, and go on once they have decided elsewhere")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "print the plan, and do nothing")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		request.Text = strings.Join(args, " ")
		switch meant, isCommand := commandsMeant[strings.Trim(strings.ToLower(request.Text), " /?.!")]; {
		case meant == "help":
			return cmd.Help()
		case issue == "" && len(args) == 1 && ticketNumber.MatchString(args[0]):
			return refusal.Misuse("%q is no request, so nothing was started; did you mean `conductor run --issue %s`?", args[0], strings.TrimPrefix(args[0], "#"))
		case isCommand:
			return refusal.Misuse("%q is no request, so nothing was started; did you mean `conductor %s`?", request.Text, meant)
		}
		if issue == "" && len(args) > 0 && forge.IsTicket(args[0]) {
			issue = args[0]
			request.Text = strings.Join(args[1:], " ")
		}
		isNew := len(args) > 0 || issue != ""
		if isNew && a.intent != "" {
			return refusal.Misuse("a request starts a new intent, and --intent continues an old one; give one of them")
		}
		request.With = a.locate(request.With)
		h, err := a.hub(flags)
		if err != nil {
			return err
		}
		if isNew {
			if err := a.consultForge(cmd.Context(), h.Settings, issue, &request); err != nil {
				return err
			}
		}
		if dryRun {
			return a.printPlan(h.Settings, request)
		}
		return a.runIntent(h, flags, request, isNew)
	}
	return cmd
}

// consultForge reads the ticket that a request starts from. Without one, it only warns of a forge that could not be shipped to.
func (a *app) consultForge(ctx context.Context, settings configs.Settings, issue string, request *engine.Request) (err error) {
	if issue != "" {
		*request, err = ship.ReadTicket(ctx, a.project, settings, issue, *request, func(line string) { a.errs.Prose(terminal.Plain, "", line) })
		return err
	}
	if settings.Land != configs.LandInPullRequest {
		return nil
	}
	if err := ship.CheckForges(ctx, a.project, settings, *request); err != nil && !refusal.IsMisuse(err) {
		a.errs.Prose(terminal.Yellow, "", "The work can begin, but cannot be shipped yet: "+err.Error())
	}
	return nil
}

func (a *app) runIntent(h *driver.Hub, flags *runFlags, request engine.Request, isNew bool) error {
	if err := a.checkServed(flags); err != nil {
		return err
	}
	open := a.resume
	if isNew {
		open = a.start
	}
	e, err := open(h, request)
	if err != nil {
		return err
	}
	defer e.Close()
	a.adviseOn(e.Intent)
	s, err := a.driveOrFollow(h, e, flags.wait)
	if err != nil {
		return err
	}
	if s, err = a.finishShipping(e, s); err != nil {
		return err
	}
	return a.conclude(e, s)
}

// locate reads relative paths as git does: from the folder that -C names, if the file is there.
func (a *app) locate(files []string) (located []string) {
	for _, file := range files {
		inProject := filepath.Join(a.project, file)
		if a.dir != "" && !filepath.IsAbs(file) && stamp.Of(inProject).Exists() {
			file = inProject
		}
		located = append(located, file)
	}
	return located
}

func (a *app) start(h *driver.Hub, request engine.Request) (*engine.Engine, error) {
	if h.Settings.Harness == "" && len(h.Settings.Agents) == 0 {
		return nil, driver.ErrNoHarness
	}
	var err error
	if request.Scope, err = a.chooseScope(h.Settings, request); err != nil {
		return nil, err
	}
	return engine.Start(a.project, h.Settings, request, func(line string) { h.Observer.Say(line) })
}

func (a *app) resume(h *driver.Hub, request engine.Request) (*engine.Engine, error) {
	e, err := a.openEngine(h.Settings)
	if err != nil {
		return nil, err
	}
	if e.Driven() && !driver.Served(a.project) {
		return e, nil // Taking a driven intent says who holds it.
	}
	if err := e.Resume(request); err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}
