package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/conductor/conductor/internal/agent/worker"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/shell"
	"github.com/conductor/conductor/internal/conduct/driver"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/ui/terminal"
)

func (a *app) try() *cobra.Command {
	var unit string
	var noSetup bool
	cmd := &cobra.Command{
		Use:   "try [-- COMMAND]",
		Short: "Open a shell, or run a command, in a throwaway checkout of the open gate's code",
		Long: "The checkout is removed afterwards, with all that you change in it. " +
			"No sandbox holds what runs there: the agents' code has your own rights.",
		Example: "  conductor try\n  conductor try -- go test ./...\n  conductor try --unit billing -- sh -c 'make && ./demo'",
	}
	cmd.Flags().StringVar(&unit, "unit", "", "check out the code as it was when this unit merged")
	cmd.Flags().BoolVar(&noSetup, "no-setup", false, "do not run the project's setup first")
	cmd.Flags().SetInterspersed(false)
	cmd.RunE = func(_ *cobra.Command, command []string) error {
		return a.withEngine(func(e *engine.Engine) error {
			// Ctrl-C is for the command, and a closed terminal must not leave the checkout behind.
			ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGQUIT)
			checkout, err := driver.CheckOut(ctx, e, unit)
			if err != nil {
				return err
			}
			defer checkout.Close()
			if checkout.Setup != "" && !noSetup {
				a.setUp(ctx, checkout)
			}
			return a.tryIn(ctx, checkout, command)
		})
	}
	return cmd
}

// setUp goes on after a failure, which may be just what the person wants to look into.
func (a *app) setUp(ctx context.Context, checkout *driver.Checkout) {
	a.errs.Prose(terminal.Faint, "", "Running the setup: "+checkout.Setup)
	if err := commandIn(ctx, checkout, shell.Argv(checkout.Setup), nil, os.Stderr).Run(); err != nil {
		a.errs.Prose(terminal.Yellow, "", "The setup has failed ("+err.Error()+"), so the code may not run.")
	}
}

func (a *app) tryIn(ctx context.Context, checkout *driver.Checkout, command []string) error {
	if len(command) == 0 {
		command = []string{cmp.Or(os.Getenv("SHELL"), "sh")}
		a.errs.Prose(terminal.Plain, "", "This shell is in a throwaway checkout of the gate's code, with no sandbox. "+
			"`git show HEAD` shows the work. Leave with exit; nothing that you change here is kept.")
	}
	err := commandIn(ctx, checkout, command, os.Stdin, os.Stdout).Run()
	if ended, ran := errors.AsType[*exec.ExitError](err); ran {
		if how, _ := ended.Sys().(syscall.WaitStatus); how.Signaled() {
			return exit(128 + int(how.Signal()))
		}
		return exit(ended.ExitCode())
	}
	if err != nil {
		return refusal.Misuse("%w; give a program and its arguments, or a line for a shell as %s", err,
			fmt.Sprintf("`conductor try -- sh -c %q`", strings.Join(command, " ")))
	}
	return nil
}

func commandIn(ctx context.Context, checkout *driver.Checkout, command []string, in io.Reader, out io.Writer) *exec.Cmd {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = checkout.Dir, in, out, os.Stderr
	// These would point git in the checkout at the person's own repository.
	cmd.Env = slices.DeleteFunc(worker.WithoutBarred(cmd.Environ(), checkout.Barred), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}, name)
	})
	return cmd
}
