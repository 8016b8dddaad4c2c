// Package cli is the two programs: flags in, exit code out.
package cli

import (
	"errors"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/agent/worker"
	"github.com/conductor/conductor/internal/base/notice"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/version"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/ui/terminal"
)

// The exit codes.
const (
	exitError   = 1
	exitUsage   = 2
	exitWaiting = 3
	exitRefused = 4
)

// An exit ends a command that has already said all there is to say.
type exit int

func (e exit) Error() string { return "exit " + strconv.Itoa(int(e)) }

// app is what every command shares.
type app struct {
	dir, intent string
	project     string
	out, errs   *terminal.Screen
}

func newApp() *app {
	return &app{out: terminal.NewScreen(os.Stdout), errs: terminal.NewScreen(os.Stderr)}
}

// Conductor runs the conductor program, and returns its exit code.
func Conductor(args []string) int {
	a := newApp()
	return execute(a.root(), args, a.errs, a.findProject)
}

// Programs returns the commands of both programs, to be described and not run.
func Programs() (conductor, worker *cobra.Command) { return newApp().root(), workerCommand() }

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:     "conductor",
		Short:   "Conductor takes a request through gated stages, with a team of coding agents and a person who approves each one.",
		Example: "  conductor demo\n  conductor init\n  conductor run \"fix the rounding of refunds\"",
	}
	root.PersistentFlags().StringVarP(&a.dir, "dir", "C", "", "the project's folder (default: the one that you are in)")
	root.PersistentFlags().StringVar(&a.intent, "intent", "", "the intent to work on (default: the active one)")
	_ = root.RegisterFlagCompletionFunc("intent", a.completeIntents) // The flag exists.
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Start", []*cobra.Command{a.demo(), a.init(), a.run(), a.serve(), a.convene()}},
		{"Decide", []*cobra.Command{a.approve(), a.reject(), a.answer(), a.ask(), a.try()}},
		{"Ship", []*cobra.Command{a.ship(), a.sync(), a.commit()}},
		{"Look", []*cobra.Command{a.status(), a.diff(), a.log(), a.watch(), a.intents(), a.stats(), a.workers(), a.brief()}},
		{"Move about", []*cobra.Command{a.park(), a.archive(), a.skip(), a.jump(), a.amend(), a.undoLanding(), a.cancel()}},
		{"Check and connect", []*cobra.Command{a.validate(), a.doctor(), a.diagrams(), a.hook(), a.scriptedAgent()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	return root
}

// execute runs a command. Whatever goes wrong before prepare is called is wrong usage.
func execute(root *cobra.Command, args []string, errs *terminal.Screen, prepare func(*cobra.Command) error) int {
	if len(args) == 2 && args[0] == process.SweepArgument {
		_ = worker.Sweep(args[1]) // Nobody is left to tell.
		return 0
	}
	if len(args) == 4 && args[0] == record.MergeArgument {
		if record.MergeRegistryFiles(args[1], args[2], args[3]) != nil {
			return exitError // Git then merges the file as text.
		}
		return 0
	}
	notice.To(func(line string) { errs.Prose(terminal.Yellow, "", line) })
	began := false
	root.Version = version.String()
	root.SilenceErrors = true
	root.SilenceUsage = true
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		began = true
		return prepare(cmd)
	}
	root.SetArgs(args)
	cmd, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	if code, said := errors.AsType[exit](err); said {
		return int(code)
	}
	if !began {
		err = refusal.Misuse("%w\nUsage: %s\nSee `%s --help`.", err, cmd.UseLine(), cmd.CommandPath())
	}
	errs.Advice(terminal.Red, "", root.Name()+": "+err.Error())
	switch {
	case refusal.IsMisuse(err):
		return exitUsage
	case refusal.Is(err):
		return exitRefused
	}
	return exitError
}

// optionalArg returns the argument of a command that takes at most one, or "".
func optionalArg(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}
