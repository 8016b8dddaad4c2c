// Package cli is the two programs: flags in, exit code out.
package cli

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/version"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/format/layout"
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

// Conductor runs the conductor program, and returns its exit code.
func Conductor(args []string) int {
	a := &app{out: terminal.NewScreen(os.Stdout), errs: terminal.NewScreen(os.Stderr)}
	root := &cobra.Command{
		Use: "conductor", Short: "Conductor takes a request through gated stages, with a team of coding agents and a person who approves each one.",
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
		{"Decide", []*cobra.Command{a.approve(), a.reject(), a.answer()}},
		{"Look", []*cobra.Command{a.status(), a.diff(), a.log(), a.watch(), a.intents(), a.workers(), a.brief()}},
		{"Move about", []*cobra.Command{a.park(), a.skip(), a.jump(), a.amend(), a.cancel()}},
		{"Check and connect", []*cobra.Command{a.validate(), a.doctor(), a.hook(), a.scriptedAgent()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	return execute(root, args, a.errs, a.findProject)
}

// execute runs a command. Whatever goes wrong before prepare is called is wrong usage.
func execute(root *cobra.Command, args []string, errs *terminal.Screen, prepare func(*cobra.Command) error) int {
	if len(args) == 2 && args[0] == process.SweepArgument {
		_ = process.Sweep(args[1]) // Nobody is left to tell.
		return 0
	}
	began := false
	root.Version, root.SilenceErrors, root.SilenceUsage = version.String(), true, true
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		began = true
		return prepare(cmd)
	}
	root.SetArgs(args)
	cmd, err := root.ExecuteC()
	if code, said := errors.AsType[exit](err); said || err == nil {
		return int(code)
	}
	if !began {
		err = refusal.Misuse("%w\nUsage: %s\nSee `%s --help`.", err, cmd.UseLine(), cmd.CommandPath())
	}
	errs.Prose(terminal.Red, "", root.Name()+": "+err.Error())
	switch {
	case refusal.IsMisuse(err):
		return exitUsage
	case refusal.Is(err):
		return exitRefused
	}
	return exitError
}

// findProject takes -C, or else the nearest folder above that holds a project and is in the same repository.
func (a *app) findProject(cmd *cobra.Command) (err error) {
	if a.project, err = filepath.Abs(a.dir); err == nil {
		a.project, err = filepath.EvalSymlinks(a.project)
	}
	if cmd.Name() == "hook" && err != nil {
		return exit(0)
	} else if err != nil || !stamp.Of(a.project).Folder() {
		return refusal.Misuse("%s is no folder; give -C the project's", a.dir)
	}
	has := func(dir, name string) bool { return stamp.Of(filepath.Join(dir, name)).Exists() }
	for dir := a.project; a.dir == "" && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if has(dir, configs.FileName) || has(dir, layout.Root+"/spaces") {
			a.project = dir
			break
		} else if has(dir, ".git") {
			break
		}
	}
	return nil
}

// withRecord reads the intent's record, which needs no pack.
func (a *app) withRecord(look func(*record.Record) error) error {
	intent, err := record.Find(a.project, a.intent)
	if err != nil {
		return err
	}
	r, err := record.Open(intent)
	if err != nil {
		return err
	}
	defer r.Close()
	return look(r)
}

func (a *app) openEngine(settings configs.Settings) (*engine.Engine, error) {
	intent, err := record.Find(a.project, a.intent)
	if err != nil {
		return nil, err
	}
	return engine.Open(intent, settings)
}

func (a *app) withEngine(use func(*engine.Engine) error) error {
	settings, err := configs.Load(a.project)
	if err != nil {
		return err
	}
	e, err := a.openEngine(settings)
	if err != nil {
		return err
	}
	defer e.Close()
	return use(e)
}

func (a *app) completeIntents(cmd *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if a.findProject(cmd) == nil {
		for _, intent := range record.List(a.project) {
			names = append(names, intent.ID())
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (a *app) completeStages(cmd *cobra.Command, args []string, _ string) (slugs []string, _ cobra.ShellCompDirective) {
	if len(args) == 0 && a.findProject(cmd) == nil {
		_ = a.withRecord(func(r *record.Record) error {
			for _, row := range r.State.Rows() {
				slugs = append(slugs, row.Slug)
			}
			return nil
		})
	}
	return slugs, cobra.ShellCompDirectiveNoFileComp
}
