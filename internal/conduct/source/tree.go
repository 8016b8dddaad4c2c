package source

import (
	"fmt"
	"maps"
	"strings"

	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/format/code"
)

// A store reads and writes the objects of one repository.
type store struct {
	objects git.Objects
	reader  *git.Reader
	// folders caches trees by their ids.
	folders map[string]git.Tree
}

const maxCachedFolders = 2048

// Resolve returns the object that an id or a ref names, or "".
func (s *store) Resolve(revision string) string {
	infos, err := s.reader.Describe(revision)
	if err != nil {
		return ""
	}
	return infos[0].ID
}

// folder returns a tree's entries, which the caller must not change. The empty id has none.
func (s *store) folder(id string) (git.Tree, error) {
	if known, cached := s.folders[id]; cached || id == "" {
		return known, nil
	}
	_, body, err := s.reader.Read(id)
	if err != nil {
		return nil, err
	}
	if s.folders == nil || len(s.folders) >= maxCachedFolders {
		s.folders = map[string]git.Tree{}
	}
	s.folders[id] = s.objects.ParseTree(body)
	return s.folders[id], nil
}

// entry returns what a tree has at a path, or an empty entry. The empty path is the tree itself.
func (s *store) entry(tree code.Tree, file string) git.Entry {
	found := git.Entry{Mode: git.Folder, ID: string(tree)}
	for name := range strings.FieldsFuncSeq(file, func(r rune) bool { return r == '/' }) {
		if found.Mode != git.Folder {
			return git.Entry{}
		}
		folder, _ := s.folder(found.ID) // One that cannot be read holds nothing.
		found = folder[name]
	}
	return found
}

// Has reports whether a tree holds a path.
func (s *store) Has(tree code.Tree, path string) bool { return s.entry(tree, path).ID != "" }

// IsEmpty reports whether a tree holds nothing.
func (s *store) IsEmpty(tree code.Tree) bool {
	entries, err := s.folder(string(tree))
	return err == nil && len(entries) == 0
}

// Read returns a file of a tree, or "".
func (s *store) Read(tree code.Tree, file string) string {
	_, body, _ := s.reader.Read(s.entry(tree, file).ID)
	return string(body)
}

// Blob stores a file's content as it is.
func (s *store) Blob(content []byte) (string, error) { return s.objects.Write("blob", content) }

// Edit returns a tree with some paths replaced. An empty entry removes its path.
func (s *store) Edit(tree code.Tree, entries map[string]git.Entry) (code.Tree, error) {
	if len(entries) == 0 && tree != "" {
		return tree, nil
	}
	id, _, err := s.edit(string(tree), entries, false)
	return code.Tree(id), err
}

func (s *store) edit(id string, entries map[string]git.Entry, submodulesToo bool) (edited string, empty bool, err error) {
	old, err := s.folder(id)
	if err != nil {
		return "", false, err
	}
	tree := git.Tree{}
	maps.Copy(tree, old)
	below := map[string]map[string]git.Entry{}
	for file, entry := range entries {
		switch name, rest, nested := strings.Cut(file, "/"); {
		case nested && below[name] == nil:
			below[name] = map[string]git.Entry{rest: entry}
		case nested:
			below[name][rest] = entry
		case tree[name].Mode == git.Submodule && !submodulesToo: // It stays as it is.
		case entry.ID == "":
			delete(tree, name)
		default:
			tree[name] = entry
		}
	}
	for name, inner := range below {
		if err := s.editFolder(tree, name, inner, submodulesToo); err != nil {
			return "", false, err
		}
	}
	edited, err = s.objects.WriteTree(tree)
	return edited, len(tree) == 0, err
}

func (s *store) editFolder(parent git.Tree, name string, entries map[string]git.Entry, submodulesToo bool) error {
	if old, exists := parent[name]; exists && old.Mode != git.Folder {
		for file, entry := range entries {
			if entry.ID != "" {
				return fmt.Errorf("%s/%s %w", name, file, code.ErrBlocked)
			}
		}
		return nil // A file has taken the place of a folder.
	}
	id, empty, err := s.edit(parent[name].ID, entries, submodulesToo)
	if empty {
		delete(parent, name)
	} else {
		parent[name] = git.Entry{Mode: git.Folder, ID: id}
	}
	return err
}
