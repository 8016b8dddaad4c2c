package source

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/format/code"
)

// Blob stores a file's content.
func (r *Repo) Blob(content []byte) (string, error) { return r.objects.Write("blob", content) }

// Edit returns a tree with some paths replaced. An empty entry removes its path.
func (r *Repo) Edit(tree code.Tree, entries map[string]git.Entry) (code.Tree, error) {
	id, _, err := r.edit(string(tree), entries)
	return code.Tree(id), err
}

func (r *Repo) edit(id string, entries map[string]git.Entry) (edited string, empty bool, err error) {
	tree := git.Tree{}
	if id != "" {
		_, body, err := r.reader.Read(id)
		if err != nil {
			return "", false, err
		}
		tree = r.objects.ParseTree(body)
	}
	below := map[string]map[string]git.Entry{}
	for file, entry := range entries {
		switch name, rest, nested := strings.Cut(file, "/"); {
		case nested && below[name] == nil:
			below[name] = map[string]git.Entry{rest: entry}
		case nested:
			below[name][rest] = entry
		case tree[name].Mode == git.Submodule:
		case entry.ID == "":
			delete(tree, name)
		default:
			tree[name] = entry
		}
	}
	for name, inner := range below {
		if err := r.editFolder(tree, name, inner); err != nil {
			return "", false, err
		}
	}
	edited, err = r.objects.WriteTree(tree)
	return edited, len(tree) == 0, err
}

func (r *Repo) editFolder(parent git.Tree, name string, entries map[string]git.Entry) error {
	if old, exists := parent[name]; exists && old.Mode != git.Folder {
		for file, entry := range entries {
			if entry.ID != "" {
				return fmt.Errorf("%s/%s %w", name, file, code.ErrBlocked)
			}
		}
		return nil // A file has taken the place of a folder.
	}
	id, empty, err := r.edit(parent[name].ID, entries)
	if empty {
		delete(parent, name)
	} else {
		parent[name] = git.Entry{Mode: git.Folder, ID: id}
	}
	return err
}

// Merge merges two trees that began as base. Files in conflict hold both sides between markers.
func (r *Repo) Merge(base, ours, theirs code.Tree) (tree code.Tree, conflicts []string, err error) {
	switch {
	case base == theirs || ours == theirs:
		return ours, nil, nil
	case base == ours:
		return theirs, nil, nil
	}
	// Git finds the base of commits by their parents.
	root, rootErr := r.objects.Commit(string(base), "Base", time.Time{})
	left, leftErr := r.objects.Commit(string(ours), "Ours", time.Time{}, root)
	right, rightErr := r.objects.Commit(string(theirs), "Theirs", time.Time{}, root)
	if err := errors.Join(rootErr, leftErr, rightErr); err != nil {
		return "", nil, err
	}
	fields, err := r.atTop().Paths(nil, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", left, right)
	if err != nil && (!git.Exited(err, 1) || len(fields) < 2) {
		return "", nil, err
	}
	return code.Tree(fields[0]), fields[1:], nil
}

// Reconcile is Merge for a tree that somebody is to resolve. A file whose conflict no markers can show, such as a
// binary or a deleted one, stands as in theirs, so that each side can be found.
func (r *Repo) Reconcile(base, ours, theirs code.Tree) (tree code.Tree, marked, unmarked []string, err error) {
	tree, conflicts, err := r.Merge(base, ours, theirs)
	for _, file := range conflicts {
		if code.HasMarkers(r.Read(tree, file)) {
			marked = append(marked, file)
		} else {
			unmarked = append(unmarked, file)
		}
	}
	if unmarked == nil {
		return tree, marked, nil, err
	}
	changes, err := r.Changes(code.Change{From: tree, To: theirs})
	entries := map[string]git.Entry{}
	for _, changed := range changes {
		if slices.Contains(unmarked, changed.Path) && !setAside.MatchString(changed.Path) {
			entries[changed.Path] = changed.To
		}
	}
	if err == nil {
		tree, err = r.Edit(tree, entries)
	}
	return tree, marked, unmarked, err
}

// setAside ends the name that git gives a file whose place a folder has taken.
var setAside = regexp.MustCompile(`~[0-9a-f]{40,64}$`)

// Lacks reports whether a tree has nothing of a change.
func (r *Repo) Lacks(tree code.Tree, change code.Change) (bool, error) {
	wanted, err := r.Changes(change)
	if err != nil {
		return false, err
	}
	present, err := r.Changes(code.Change{From: change.From, To: tree})
	changed := map[string]bool{}
	for _, c := range present {
		changed[c.Path] = true
	}
	return !slices.ContainsFunc(wanted, func(c FileChange) bool { return changed[c.Path] }), err
}
