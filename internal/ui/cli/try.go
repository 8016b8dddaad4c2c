package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/agent/worker"
	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/ui/command"
	"github.com/conductor/conductor/internal/ui/terminal"
)

type tryOptions struct {
	app.TryOptions
	edit    bool
	message string
}

func tryCommand(s *session) *cobra.Command {
	options := tryOptions{TryOptions: app.TryOptions{Say: func(words string) { s.errs.Prose(terminal.Faint, "", words) }}}
	cmd := &cobra.Command{
		Use:   "try [-- COMMAND]",
		Short: "Open a shell, or run a command, in a throwaway checkout of the open gate's code",
		Long: "It runs in the sandbox of a step, with your terminal. A port that it opens can be opened in your browser. " +
			"The checkout is removed afterwards, with all that you change in it, unless --edit keeps that.",
		Example: "  conductor try\n  conductor try -- go test ./...\n  conductor try --unit billing -- sh -c 'make && ./demo'\n" +
			"  conductor try --edit\n  conductor try --edit -m \"Format the code\" -- gofmt -w .",
	}
	cmd.Flags().StringVar(&options.Unit, "unit", "", "check out the code as it was when this unit merged")
	cmd.Flags().BoolVar(&options.NoSetup, "no-setup", false, "do not run the project's setup first")
	cmd.Flags().BoolVar(&options.NoSandbox, "no-sandbox", false, "give the agents' code all of your own rights and credentials")
	cmd.Flags().BoolVar(&options.edit, "edit", false, "keep what you change, as a commit of your own at the gate; the check and the evidence run again")
	cmd.Flags().StringVarP(&options.message, "message", "m", "", "the message of that commit (default: that of your commits in the checkout, or you are asked)")
	cmd.Flags().SetInterspersed(false)
	cmd.RunE = func(_ *cobra.Command, argv []string) error {
		if options.message != "" && !options.edit {
			return refusal.Misuse("--message is for a commit of your edits; add --edit")
		}
		return s.withIntent(func(intent *app.Intent) error { return runTry(s, intent, options, argv) })
	}
	return cmd
}

func runTry(s *session, intent *app.Intent, options tryOptions, argv []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGQUIT) // Once the command runs, Ctrl-C is for that.
	preparing, prepared := signal.NotifyContext(ctx, os.Interrupt)
	checkout, err := intent.Try(preparing, options.TryOptions)
	prepared()
	if errors.Is(err, worker.ErrNoSandbox) {
		return fmt.Errorf("%w. For this command alone, add --no-sandbox", err)
	} else if err != nil {
		return err
	}
	defer checkout.Close()
	if !checkout.Setup.Passed { // That may be just what the person wants to look into.
		s.errs.Prose(terminal.Plain, "", checkout.Setup.Output)
		s.errs.Prose(terminal.Yellow, "", "The setup has failed, so the code may not run.")
	}
	isShell := len(argv) == 0
	if isShell {
		argv = []string{cmp.Or(os.Getenv("SHELL"), "sh")}
		fate := "nothing that you change here is kept."
		if options.edit {
			fate = "what you have changed then becomes a commit of yours."
		}
		s.errs.Prose(terminal.Plain, "", "This shell is in a throwaway checkout of the gate's code. `git show HEAD` shows the work. Leave with exit; "+fate)
	}
	console, err := terminal.Lend()
	if err != nil {
		return err
	}
	ended := endOfTry(checkout.Run(ctx, argv, console.Streams, console.Terminals, interrupts), argv)
	var edit app.Edit
	if options.edit {
		edit, err = checkout.Edit(context.WithoutCancel(ctx))
		if isShell { // Its exit code is only that of its last command.
			ended = ctx.Err()
		}
		if edit.Message = cmp.Or(options.message, edit.Message); edit.Message == "" && !edit.Empty() && ended == nil {
			edit.Message = console.Ask("The message of your commit, or nothing to leave the gate as it is: ")
		}
	}
	console.Close()
	for _, refused := range checkout.Refusals() {
		s.errs.Prose(terminal.Yellow, "", refused)
	}
	if !options.edit || err != nil {
		return cmp.Or(err, ended)
	}
	return keepEdit(s, intent, edit, ended)
}

// exitNoProgram is how a shell says that it has not found one.
const exitNoProgram = 127

func endOfTry(err error, argv []string) error {
	ended, ran := errors.AsType[*process.ExitError](err)
	switch {
	case !ran:
		return err
	case ended.Status.Signaled():
		return command.Exit(128 + int(ended.Status.Signal()))
	case ended.ExitCode() == exitNoProgram && !hasProgram(argv[0]) && (!strings.Contains(argv[0], "/") || strings.Contains(argv[0], " ")):
		return refusal.Misuse("there is no program %q; give a program and its arguments, or a line for a shell as `conductor try -- sh -c %q`",
			argv[0], strings.Join(argv, " "))
	}
	return command.Exit(ended.ExitCode())
}

func hasProgram(name string) bool {
	_, err := exec.LookPath(name)
	return err == nil
}
