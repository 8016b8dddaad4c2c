package view

import (
	"context"
	"crypto/sha256"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/conductor/conductor/internal/base/git"
)

// noConversions are the git attributes with which a view holds exactly the bytes of its tree.
const noConversions = "* -text -filter -ident -working-tree-encoding\n"

// git runs on the view's files with the store's repository, since an agent can write the view's own .git.
func (v *View) git() git.Repo {
	repo := v.store.git().With("GIT_WORK_TREE="+v.Dir, "GIT_INDEX_FILE="+v.indexFile())
	repo.Dir = v.Dir
	return repo
}

func (v *View) indexFile() string { return filepath.Join(v.Home, "index") }

// checkOut makes the view's source that of a commit, and restores what undo has removed of it.
func (v *View) checkOut(ctx context.Context, commit string, removed []string, origin Origin) error {
	if commit == "" {
		if v.commit != "" {
			return errors.New("the view holds source that is not granted")
		}
		return nil
	}
	isSource := func(file string) bool { return !inGitDir(file) && !InRecord(file) }
	sourceStale := commit != v.commit || slices.ContainsFunc(removed, isSource)
	gitDirStale := v.commit == "" || slices.ContainsFunc(removed, inGitDir)
	if sourceStale {
		if err := v.store.fetchCommit(ctx, commit, origin); err != nil {
			return err
		}
		if _, err := v.git().Run("read-tree", "--reset", "-u", commit); err != nil {
			return err
		}
		v.commit = commit
	}
	switch {
	case gitDirStale:
		return v.replaceGitDir()
	case sourceStale:
		return v.updateGitDir()
	}
	return nil
}

// replaceGitDir gives the agent a repository of its own, which borrows the store's objects.
func (v *View) replaceGitDir() error {
	if err := v.root.RemoveAll(".git"); err != nil {
		return err
	}
	index, _ := os.ReadFile(v.indexFile())
	return writeRepository(filepath.Join(v.Dir, ".git"), v.commit, map[string]string{
		"index":                   string(index),
		"objects/info/alternates": v.store.Objects() + "\n",
	})
}

// updateGitDir moves the agent's repository to the commit that is checked out.
func (v *View) updateGitDir() error {
	if err := v.root.WriteFile(".git/HEAD", []byte(v.commit+"\n"), 0o600); err != nil {
		return err
	}
	index, _ := os.ReadFile(v.indexFile())
	return v.root.WriteFile(".git/index", index, 0o600)
}

// writeRepository lays out the least that git takes for a repository.
func writeRepository(dir, commit string, more map[string]string) error {
	config := "[core]\n\trepositoryformatversion = 0\n\tbare = false\n"
	if len(commit) == 2*sha256.Size {
		config = "[core]\n\trepositoryformatversion = 1\n\tbare = false\n[extensions]\n\tobjectformat = sha256\n"
	}
	files := map[string]string{
		"HEAD":            commit + "\n",
		"config":          config + "[user]\n\tname = agent\n\temail = agent@localhost\n",
		"info/attributes": noConversions,
		"info/exclude":    "/aidlc/\n",
	}
	maps.Copy(files, more)
	for _, folder := range []string{"objects/info", "refs", "info"} {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o700); err != nil {
			return err
		}
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}
