// Package command runs the root command of either program, and turns its error into a message and an exit code.
package command

import (
	"errors"
	"log/slog"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/agent/worker"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/version"
)

// An Exit is an exit code. As an error, it ends a command that has already said all there is to say.
type Exit int

// The exit codes other than 0.
const (
	Failed  Exit = 1
	Misused Exit = 2
	Waiting Exit = 3
	Refused Exit = 4
)

func (e Exit) Error() string { return "exit " + strconv.Itoa(int(e)) }

// Execute runs a command, gives its error to complain, and returns the exit code.
// An error in the arguments or the flags counts as wrong usage.
func Execute(root *cobra.Command, args []string, complain func(message string)) int {
	if len(args) == 2 && args[0] == process.SweepArgument {
		_ = worker.Sweep(args[1]) // The worker that started this process has died, so nobody is left to tell.
		return 0
	}
	parsed, prepare := false, root.PersistentPreRunE
	root.Version = version.String()
	root.SilenceErrors = true
	root.SilenceUsage = true
	root.PersistentPreRunE = func(cmd *cobra.Command, args []string) error {
		parsed = true
		if prepare == nil {
			return nil
		}
		return prepare(cmd, args)
	}
	root.SetArgs(args)
	cmd, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	if code, said := errors.AsType[Exit](err); said {
		return int(code)
	}
	if !parsed {
		err = refusal.Misuse("%w\nUsage: %s\nSee `%s --help`.", err, cmd.UseLine(), cmd.CommandPath())
	}
	complain(root.Name() + ": " + err.Error())
	switch {
	case refusal.IsMisuse(err):
		return int(Misused)
	case refusal.Is(err):
		return int(Refused)
	}
	return int(Failed)
}

// JSONLog returns a logger that writes JSON to standard error if the settings ask for that, and otherwise nil.
func JSONLog(s configs.Settings) *slog.Logger {
	if s.Logs != "json" {
		return nil
	}
	return slog.New(slog.NewJSONHandler(os.Stderr, nil))
}
