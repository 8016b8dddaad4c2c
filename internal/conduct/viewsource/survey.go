package viewsource

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/base/durable"
	"github.com/conductor/conductor/internal/base/git"
)

// A treeSurvey is what a tree holds that a view cannot take as it is. Its paths are relative to the tree.
type treeSurvey struct {
	attributes, large map[string]git.Entry
	// missing is one of the paths whose content this clone lacks.
	missing string
}

const maxSurveys = 1 << 16

// survey looks only at the folders that it has not seen before.
func (b *repoBuilder) survey(tree string) (treeSurvey, error) {
	if known, seen := b.surveys[tree]; seen {
		return known, nil
	}
	folder, err := b.Folder(tree)
	if errors.Is(err, git.ErrMissing) {
		return treeSurvey{missing: "."}, nil
	} else if err != nil {
		return treeSurvey{}, err
	}
	found, err := b.surveyFiles(folder)
	if err != nil {
		return treeSurvey{}, err
	}
	for name, entry := range folder {
		if entry.Mode != git.Folder {
			continue
		}
		inner, err := b.survey(entry.ID)
		if err != nil {
			return treeSurvey{}, err
		}
		found.add(name, inner)
	}
	if len(b.surveys) >= maxSurveys {
		clear(b.surveys)
	}
	if found.missing == "" { // What is missing may yet be fetched.
		b.surveys[tree] = found
	}
	return found, nil
}

func (b *repoBuilder) surveyFiles(folder git.Tree) (found treeSurvey, err error) {
	var names, ids []string
	for name, entry := range folder {
		if entry.Mode != git.Folder && entry.Mode != git.Submodule {
			names = append(names, name)
			ids = append(ids, entry.ID)
		}
	}
	infos, err := b.Describe(ids...)
	for i, info := range infos {
		switch name := names[i]; {
		case info.ID == "":
			found.missing = name
		case info.Size > wire.MaxFile:
			found.large = withEntry(found.large, name, folder[name])
		case name == ".gitattributes":
			found.attributes = withEntry(found.attributes, name, folder[name])
		}
	}
	return found, err
}

func (s *treeSurvey) add(folder string, inner treeSurvey) {
	for file, entry := range inner.attributes {
		s.attributes = withEntry(s.attributes, folder+"/"+file, entry)
	}
	for file, entry := range inner.large {
		s.large = withEntry(s.large, folder+"/"+file, entry)
	}
	if inner.missing != "" {
		s.missing = path.Join(folder, inner.missing)
	}
}

// withEntry adds to a map that is nil for nearly every folder.
func withEntry(entries map[string]git.Entry, file string, entry git.Entry) map[string]git.Entry {
	if entries == nil {
		entries = map[string]git.Entry{}
	}
	entries[file] = entry
	return entries
}

// removals turns entries into the edits that remove them.
func removals(entries map[string]git.Entry) map[string]git.Entry {
	edits := map[string]git.Entry{}
	for file := range entries {
		edits[file] = git.Entry{}
	}
	return edits
}

// plainFile lists, in git's folder, the trees in which a survey has found nothing, so that the next run need not look at each file again.
const plainFile = "conductor-plain-trees"

// worthRemembering is from how many new trees the list is written again.
const worthRemembering = 20

func (b *repoBuilder) plainPath() string {
	return filepath.Join(filepath.Dir(b.repo.Objects.Dir), plainFile)
}

// recallSurveys returns how many it has found.
func (b *repoBuilder) recallSurveys() int {
	listed, _ := os.ReadFile(b.plainPath()) // Without it, all are looked at.
	for tree := range strings.FieldsSeq(string(listed)) {
		b.surveys[tree] = treeSurvey{}
	}
	return len(b.surveys)
}

func (b *repoBuilder) rememberSurveys(recalled int) {
	if len(b.surveys) < recalled+worthRemembering && len(b.surveys) >= recalled {
		return
	}
	var plain []byte
	for tree, found := range b.surveys {
		if found.attributes == nil && found.large == nil {
			plain = append(append(plain, tree...), '\n')
		}
	}
	_ = durable.Replace(b.plainPath(), plain, 0o600) // Without it, all are looked at.
}
