package engine

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/history"
)

// takeCode turns a step's changes to the source into a tree, and drops those that it does not own.
func (c *change) takeCode(j *Job, t *history.Track, files []bus.File, a *history.Accepted) error {
	if len(files) > bus.MaxFiles {
		return invalid("the step changed %d files, past the limit of %d; add generated files to .gitignore", len(files), bus.MaxFiles)
	}
	entries := map[string]git.Entry{}
	repo, foreign := c.engine.repo, c.engine.foreignFiles(j, files)
	for _, file := range files {
		if foreign[file.Path] {
			a.Dropped = append(a.Dropped, file.Path)
			continue
		}
		entry, err := entryOf(repo, file)
		if err != nil {
			return err
		}
		entries[file.Path] = entry
	}
	tree := t.Tree
	if len(entries) > 0 {
		var err error
		if tree, err = repo.Edit(tree, entries); errors.Is(err, source.ErrBlocked) {
			return invalid("%v; write it somewhere else", err)
		} else if err != nil {
			return err
		}
	}
	for _, file := range t.Conflicts {
		if j.Writable && a.Report.Blocked == "" && source.HasMarkers(repo.Read(tree, file)) {
			return invalid("%s still holds conflict markers; keep what each side needs, and remove them", file)
		}
	}
	if tree != t.Tree {
		a.Tree = tree
	}
	return nil
}

// foreignFiles picks the paths that no step owns.
func (e *Engine) foreignFiles(j *Job, files []bus.File) map[string]bool {
	reserved := []string{record.Root, configs.FileName}
	if folder := e.settings.Pack; filepath.IsAbs(folder) {
		inside, _ := filepath.Rel(e.Project, folder)
		reserved = append(reserved, inside)
	} else if folder != "" {
		reserved = append(reserved, path.Clean(folder))
	}
	foreign := map[string]bool{}
	var added []string
	for _, file := range files {
		// Some file systems ignore letter case.
		name := strings.ToLower(file.Path) + "/"
		foreign[file.Path] = !j.Writable || !fs.ValidPath(file.Path) || file.Path == "." || strings.Contains(name, "\x00") || strings.Contains("/"+name, "/.git/") ||
			slices.ContainsFunc(reserved, func(own string) bool { return strings.HasPrefix(name, strings.ToLower(own)+"/") }) ||
			slices.ContainsFunc(j.lists, func(l *list) bool { return l.holds[file.Path] })
		if !foreign[file.Path] && e.repo.Resolve(j.tree+":"+file.Path) == "" {
			added = append(added, file.Path)
		}
	}
	if added != nil {
		for _, ignored := range e.repo.Ignored(added) {
			foreign[ignored] = true
		}
	}
	return foreign
}

func entryOf(repo *source.Repo, file bus.File) (entry git.Entry, err error) {
	switch target := string(file.Data); {
	case file.Deleted:
		return entry, nil
	case len(file.Data) > bus.MaxFile:
		return entry, invalid("%s is larger than the limit of %d MB for one file; make it smaller", file.Path, bus.MaxFile>>20)
	case file.Link && (path.IsAbs(target) || !filepath.IsLocal(path.Join(path.Dir(file.Path), target))):
		return entry, invalid("%s is a symbolic link that leads out of the project; use a plain file, or a relative link inside it", file.Path)
	case file.Link:
		entry.Mode = git.Link
	case file.Executable:
		entry.Mode = git.Executable
	default:
		entry.Mode = git.File
	}
	entry.ID, err = repo.Blob(file.Data)
	return entry, err
}

// keepWork makes source that has not merged reachable in git.
func (c *change) keepWork(t *history.Track, tree string) error {
	if tree == "" {
		return nil
	}
	return c.commit(c.engine.workBranch(t.Name), tree, "Work in progress: "+c.boltName(t))
}

// guardProtected fails work that changes or deletes a protected file, and puts the file back.
func (c *change) guardProtected(t *history.Track, tree string) error {
	if tree == "" {
		return nil
	}
	changes, err := c.engine.protectedChanges(t.Base, tree)
	checked, originals := &history.Checked{Tree: tree}, map[string]git.Entry{}
	for _, changed := range changes {
		checked.Protected, originals[changed.Path] = append(checked.Protected, changed.Path), changed.From
	}
	if err != nil || len(originals) == 0 {
		return err
	}
	if checked.Restored, err = c.engine.repo.Edit(tree, originals); errors.Is(err, source.ErrBlocked) {
		checked.Restored, err = t.Base, nil
	}
	c.note(c.entry(audit.HealthChecked).With("Request", "protect").With("Details", "changed "+listed(checked.Protected)).Maybe("Unit", t.Name), history.Fact{Unit: t.Name, Checked: checked})
	return err
}

// protectedChanges lists the protected files that are changed or deleted. Adding one is allowed.
func (e *Engine) protectedChanges(from, to string) ([]source.Change, error) {
	if len(e.settings.Protect) == 0 {
		return nil, nil
	}
	changes, err := e.repo.Changes(from, to)
	return slices.DeleteFunc(changes, func(changed source.Change) bool { return changed.From.ID == "" || !e.protects(changed.Path) }), err
}

func (e *Engine) protects(file string) bool {
	return slices.ContainsFunc(e.settings.Protect, func(pattern string) bool { return doublestar.MatchUnvalidated(path.Clean(pattern)+"{,/**}", file) })
}

// addChangedSource adds the code that a track has changed to the text in which a dissent's passage is sought.
func (c *change) addChangedSource(t *history.Track, tree string, before, after *strings.Builder) error {
	earlier, earlierErr := c.engine.repo.Changes(t.Base, t.Tree)
	latest, err := c.engine.repo.Changes(t.Tree, tree)
	for _, changed := range slices.Concat(earlier, latest) {
		before.WriteString(c.engine.repo.Read(t.Tree, changed.Path) + "\n")
		after.WriteString(c.engine.repo.Read(tree, changed.Path) + "\n")
	}
	return cmp.Or(earlierErr, err)
}
