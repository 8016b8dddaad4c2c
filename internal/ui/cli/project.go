package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/ui/command"
	"github.com/conductor/conductor/internal/ui/terminal"
)

// findProject takes -C, or else the nearest folder above that holds a project and is in the same repository, or works in this one.
func (a *app) findProject(cmd *cobra.Command) error {
	dir, err := realPath(a.dir)
	if err != nil && cmd.Name() == "hook" {
		return command.Exit(0)
	}
	if err != nil || !stamp.Of(dir).Folder() {
		return refusal.Misuse("%s is no folder; give -C the project's", a.dir)
	}
	a.project = dir
	if a.dir == "" {
		a.project = enclosingProject(dir)
	}
	if above := filepath.Dir(a.project); a.dir == "" && !isProject(a.project) && isProject(above) && slices.Contains([]string{"init", "run", "status"}, cmd.Name()) {
		a.errs.Prose(terminal.Yellow, "", "This repository is taken for a project of its own. To work in it as a part of the one above, use `conductor -C ..`.")
	}
	return nil
}

func realPath(dir string) (string, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

func isProject(dir string) bool {
	return stamp.Of(filepath.Join(dir, configs.FileName)).Exists() || stamp.Of(filepath.Join(dir, layout.Root, "spaces")).Exists()
}

// isCeiling reports whether the search for a project ends below a folder, as git's search for a repository does.
func isCeiling(dir string) bool {
	return dir == filepath.Dir(dir) || slices.Contains(filepath.SplitList(os.Getenv("GIT_CEILING_DIRECTORIES")), dir)
}

// enclosingProject returns start itself if no folder above it holds a project.
func enclosingProject(start string) string {
	for dir := start; !isCeiling(dir); dir = filepath.Dir(dir) {
		if isProject(dir) {
			return dir
		}
		if source.IsRepository(dir) {
			return cmp.Or(workspaceOf(dir), start)
		}
	}
	return start
}

// workspaceOf returns the project above a repository that has an intent in it, or "".
func workspaceOf(repository string) string {
	for dir := filepath.Dir(repository); !isCeiling(dir); dir = filepath.Dir(dir) {
		if folder, _ := filepath.Rel(dir, repository); record.UsesRepo(dir, folder) {
			return dir
		}
	}
	return ""
}

// findIntent returns the intent that the command is for, which all later advice then names.
func (a *app) findIntent() (record.Intent, error) {
	intent, err := record.Find(a.project, a.intent)
	if err == nil {
		a.adviseOn(intent)
	}
	return intent, err
}

func (a *app) adviseOn(intent record.Intent) {
	a.out.Intent = intent.ID()
	a.errs.Intent = intent.ID()
}

// followGate makes the command one for the intent that a gate belongs to, unless it names an intent itself.
func (a *app) followGate(id string) error {
	if id == "" || a.intent != "" {
		return nil
	}
	intent, err := status.IntentOfGate(a.project, id)
	a.intent = intent.ID()
	return err
}

// withRecord reads the intent's record, which needs no pack.
func (a *app) withRecord(look func(*record.Record) error) error {
	intent, err := a.findIntent()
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
	intent, err := a.findIntent()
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
