// Package examine reads a track's change from git for its evidence, and stores the mixes of code that a check or a proof is to see.
package examine

import (
	"cmp"
	"errors"
	"strings"
	"sync"

	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/base/secret"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/gitdb"
	"github.com/conductor/conductor/internal/conduct/workspace"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/evidence"
	"github.com/conductor/conductor/internal/rules/history"
)

// largestFile is the size up to which a file's lines are read. Of a larger one, only that it has changed is known.
const largestFile = 2 << 20

// Track examines all of a track's work, that of its earlier merges too. The same work always gives the same trees.
func Track(repo *workspace.Workspace, policy history.Policy, t *history.Track) (*history.Examined, error) {
	base, err := baseOf(repo, t, t.Work.From)
	if err != nil {
		return nil, err
	}
	return examineChange(repo, policy, code.Change{From: base, To: t.Work.To})
}

// baseOf returns the code that all of a track's work builds on, given the tip that it has last met.
func baseOf(repo *workspace.Workspace, t *history.Track, tip code.Tree) (code.Tree, error) {
	if checkout := t.MergesCheckout(); checkout != "" && repo.Recover(checkout) {
		return checkout, nil
	}
	return repo.Without(tip, t.Merged)
}

func examineChange(repo *workspace.Workspace, policy history.Policy, change code.Change) (*history.Examined, error) {
	files, err := readFiles(repo, change)
	if err != nil {
		return nil, err
	}
	scanner := newScanner(repo, policy, change.From)
	e := &history.Examined{Base: change.From, Tree: change.To, Scan: scanner.Scan(files)}
	for i, flag := range e.Scan.Flags {
		e.Scan.Flags[i].Text = secret.Redact(flag.Text)
	}
	newTests, oldTests := scanner.Mixes(files)
	if e.Scan.AddsTests && !e.Scan.FromNothing {
		if e.NewTests, err = mix(repo, change.From, change.To, newTests); err != nil {
			return nil, err
		}
	}
	if e.Scan.ChangesOldTests {
		e.OldTests, err = mix(repo, change.To, change.From, oldTests)
	}
	return e, err
}

// WeakenedFiles lists the existing tests, and the files of the check, by which a change may have weakened that check.
func WeakenedFiles(repo *workspace.Workspace, policy history.Policy, change code.Change) ([]string, error) {
	files, err := readFiles(repo, change)
	scanner := newScanner(repo, policy, change.From)
	scanner.Secrets = func(string, string) []string { return nil }
	return scanner.Scan(files).WeakenedFiles(), err
}

// Flags returns what the diff of any change says by itself.
func Flags(repo *workspace.Workspace, change code.Change) ([]evidence.Flag, error) {
	files, err := readFiles(repo, change)
	return newScanner(repo, history.Policy{}, change.From).Scan(files).Flags, err
}

func newScanner(repo *workspace.Workspace, policy history.Policy, base code.Tree) evidence.Scanner {
	return evidence.NewScanner(evidence.Project{
		Check: policy.Check, TestFiles: policy.TestFiles, Secrets: secret.InSource,
		OldFiles: sync.OnceValue(func() []string {
			files, _ := repo.Files(base) // The tree has just been read.
			return files
		}),
		ReadOld: func(file string) string {
			content, _ := textOf(repo.DB, repo.Entry(base, file))
			return content
		},
	})
}

func readFiles(repo *workspace.Workspace, change code.Change) (files []evidence.File, err error) {
	changes, err := repo.Changes(change)
	for _, c := range changes {
		if c.From.ID == c.To.ID {
			continue // Only its mode differs.
		}
		file := evidence.File{Path: c.Path, Added: c.Added(), Deleted: c.Deleted()}
		before, couldReadBefore := textOf(repo.DB, c.From)
		if after, couldRead := textOf(repo.DB, c.To); couldRead && couldReadBefore {
			file.Before = before
			file.After = after
		}
		files = append(files, file)
	}
	return files, err
}

// textOf returns the content of one side of a changed file, and reports whether that is text of a size to be read.
func textOf(db *gitdb.DB, entry git.Entry) (content string, isText bool) {
	if entry.ID == "" {
		return "", true
	}
	if infos, err := db.Describe(entry.ID); !entry.IsRegular() || err != nil || infos[0].Size > largestFile {
		return "", false
	}
	content, err := db.ReadObject(entry.ID)
	content = text.Decode([]byte(content))
	return content, err == nil && !strings.Contains(content, "\x00")
}

// mix returns a tree in which some files are as another has them, or have the content that is given. It returns "" if a file
// of the one stands where the other has a folder.
func mix(repo *workspace.Workspace, tree, other code.Tree, versions []evidence.Version) (code.Tree, error) {
	entries := map[string]git.Entry{}
	for _, version := range versions {
		entry := repo.Entry(other, version.Path)
		if entry.Mode == git.Folder {
			entry = git.Entry{}
		}
		if version.Content != "" {
			id, err := repo.Blob([]byte(version.Content))
			if err != nil {
				return "", err
			}
			entry = git.Entry{Mode: cmp.Or(entry.Mode, git.File), ID: id}
		}
		entries[version.Path] = entry
	}
	mixed, err := repo.Edit(tree, entries)
	if errors.Is(err, code.ErrBlocked) {
		return "", nil
	}
	return mixed, err
}

// RecoverCars makes the sources of some cars again, from the first of the train on, if this clone lacks them. No ref keeps those.
func RecoverCars(repo *workspace.Workspace, cars []*history.Car) error {
	for _, car := range cars {
		if repo.Recover(car.Stacked.To) {
			continue
		}
		if _, _, _, err := repo.Reconcile(car.Own.From, car.Stacked.From, car.Own.To); err != nil {
			return err
		}
	}
	return nil
}
