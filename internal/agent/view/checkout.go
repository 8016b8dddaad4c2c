package view

import (
	"context"
	"crypto/sha256"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/format/code"
)

// git runs on the view's files with the store's repository, since an agent can write the view's own .git.
func (v *View) git() git.Repo {
	return v.store.git().WithWorkTree(v.Top, v.indexFile(), v.excludesFile())
}

func (v *View) indexFile() string { return filepath.Join(v.Home, "index") }

func (v *View) excludesFile() string { return filepath.Join(v.Home, "excludes") }

// checkOut makes the view's source that of a delegation, and restores what undo has removed of it.
func (v *View) checkOut(ctx context.Context, d *wire.Delegation, removed []string, origin Origin) error {
	if d.Commit == "" {
		if v.commit != "" || v.isFromEarlierRun {
			return errors.New("the view holds source that is not granted")
		}
		return nil
	}
	isSource := func(file string) bool { return !inGitDir(file) && !v.inRecord(file) }
	sourceStale := d.Commit != v.commit || slices.ContainsFunc(removed, isSource)
	gitDirStale := v.commit == "" || slices.ContainsFunc(removed, inGitDir)
	large := v.switchLarge(d.Large)
	if excludes := v.excludesOf(d); excludes != v.excludes {
		v.excludes = excludes
		gitDirStale = true
		if err := os.WriteFile(v.excludesFile(), []byte(excludes), 0o600); err != nil {
			return err
		}
	}
	if !slices.Equal(d.Tags, v.tags) {
		v.tags = d.Tags
		gitDirStale = true
	}
	if !slices.Equal(d.Refs, v.refs) {
		v.refs = d.Refs
		sourceStale = true
		gitDirStale = true
	}
	if sourceStale {
		if err := v.readTree(ctx, d, origin); err != nil {
			return err
		}
	}
	for _, file := range large {
		if err := v.writeLarge(ctx, file, origin); err != nil {
			return err
		}
	}
	switch {
	case gitDirStale:
		return v.replaceGitDir()
	case sourceStale:
		return v.updateGitDir()
	}
	return nil
}

func (v *View) readTree(ctx context.Context, d *wire.Delegation, origin Origin) error {
	if err := v.store.fetchCommit(ctx, d, origin); err != nil {
		return err
	}
	if _, err := v.git().Run("read-tree", "--reset", "-u", d.Commit); err != nil {
		return err
	}
	v.commit, v.isFromEarlierRun = d.Commit, false
	return nil
}

// excludesOf adds to the person's ignore rules all that a view holds beside its commit.
func (v *View) excludesOf(d *wire.Delegation) string {
	rules := d.Excludes + "\n" + code.IgnorePattern(v.fromProject(recordDir)) + "/\n"
	for _, file := range d.Large {
		rules += code.IgnorePattern(file.File.Path) + "\n"
	}
	return rules
}

// replaceGitDir gives the agent a repository of its own, which borrows the store's objects.
func (v *View) replaceGitDir() error {
	if err := v.root.RemoveAll(".git"); err != nil {
		return err
	}
	index, _ := os.ReadFile(v.indexFile())
	record := code.IgnorePattern(v.fromProject(recordDir)) + "/\n"
	err := git.LayOut(filepath.Join(v.Top, ".git"), isSHA256(v.commit), map[string]string{
		"HEAD":                    "ref: refs/heads/" + workBranch + "\n",
		"index":                   string(index),
		"info/exclude":            strings.Replace(v.excludes, "\n"+record, "\n", 1),
		git.OnlyForGit:            record, // The agents' search tools must find the record's files.
		"objects/info/alternates": v.store.Objects() + "\n",
	})
	if err != nil {
		return err
	}
	return errors.Join(v.writeRefs(), v.moveWorkBranch())
}

// updateGitDir moves the agent's repository to the commit that is checked out.
func (v *View) updateGitDir() error {
	if err := v.moveWorkBranch(); err != nil {
		return err
	}
	index, _ := os.ReadFile(v.indexFile())
	return v.root.WriteFile(".git/index", index, 0o600)
}

func isSHA256(commit string) bool { return len(commit) == 2*sha256.Size }

// Commit returns the commit that the view has checked out, or "" if the view holds no source.
func (v *View) Commit() string { return v.commit }
