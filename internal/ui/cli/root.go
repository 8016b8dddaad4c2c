// Package cli is the conductor program: flags in, exit code out.
package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/conductor/conductor/internal/base/notice"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/ui/command"
	"github.com/conductor/conductor/internal/ui/terminal"
)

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
	if len(args) == 4 && args[0] == record.MergeArgument {
		if record.MergeRegistryFiles(args[1], args[2], args[3]) != nil {
			return int(command.Failed) // Git then merges the file as text.
		}
		return 0
	}
	a := newApp()
	notice.To(func(line string) { a.errs.Prose(terminal.Yellow, "", line) })
	root := a.root()
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error { return a.findProject(cmd) }
	return command.Execute(root, args, func(message string) { a.errs.Advice(terminal.Red, "", message) })
}

// Root returns the program's commands, to be described and not run.
func Root() *cobra.Command { return newApp().root() }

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
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	return root
}

// optionalArg returns the argument of a command that takes at most one, or "".
func optionalArg(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}
