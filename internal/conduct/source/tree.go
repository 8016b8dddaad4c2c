package source

import (
	"fmt"
	"strings"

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
		case tree[name].Mode == git.Submodule: // It stays as it is.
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
