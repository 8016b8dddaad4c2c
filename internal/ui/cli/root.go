// Package cli is the conductor program: flags in, exit code out.
package cli

import (
	"github.com/spf13/cobra"

	"github.com/conductor/conductor/internal/base/notice"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/ui/command"
	"github.com/conductor/conductor/internal/ui/terminal"
)

// Conductor runs the conductor program, and returns its exit code.
func Conductor(args []string) int {
	if len(args) == 4 && args[0] == record.MergeArgument {
		if record.MergeRegistryFiles(args[1], args[2], args[3]) != nil {
			return int(command.Failed) // Git then merges the file as text.
		}
		return 0
	}
	s := newSession()
	notice.To(func(line string) { s.errs.Prose(terminal.Yellow, "", line) })
	root := rootCommand(s)
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error { return s.findProject(cmd) }
	return command.Execute(root, args, func(message string) { s.errs.Advice(terminal.Red, "", message) })
}

// Root returns the program's commands, to be described and not run.
func Root() *cobra.Command { return rootCommand(newSession()) }

func rootCommand(s *session) *cobra.Command {
	root := &cobra.Command{
		Use:     "conductor",
		Short:   "Conductor takes a request through gated stages, with a team of coding agents and a person who approves each one.",
		Example: "  conductor demo\n  conductor init\n  conductor run \"fix the rounding of refunds\"",
	}
	root.PersistentFlags().StringVarP(&s.dir, "dir", "C", "", "the project's folder (default: the one that you are in)")
	root.PersistentFlags().StringVar(&s.intent, "intent", "", "the intent to work on (default: the active one)")
	_ = root.RegisterFlagCompletionFunc("intent", completeIntents(s)) // The flag exists.
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Start", []*cobra.Command{demoCommand(s), initCommand(s), runCommand(s), serveCommand(s), conveneCommand(s)}},
		{"Decide", []*cobra.Command{reviewCommand(s), approveCommand(s), rejectCommand(s), answerCommand(s), askCommand(s), rewordCommand(s), tryCommand(s)}},
		{"Ship", []*cobra.Command{shipCommand(s), syncCommand(s), commitCommand(s)}},
		{"Look", []*cobra.Command{statusCommand(s), diffCommand(s), logCommand(s), watchCommand(s), intentsCommand(s), statsCommand(s), workersCommand(s), briefCommand(s)}},
		{"Move about", []*cobra.Command{parkCommand(s), archiveCommand(s), cleanCommand(s), skipCommand(s), jumpCommand(s), amendCommand(s), undoLandingCommand(s), cancelCommand(s)}},
		{"Check and connect", []*cobra.Command{validateCommand(s), doctorCommand(s), diagramsCommand(s), hookCommand(s), scriptedAgentCommand()}},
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
