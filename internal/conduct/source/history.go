package source

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/format/code"
)

const historyDepth = 30

// filteredHistory is a copy of the latest commits, as a view may see them.
type filteredHistory struct {
	// head and sparse are what it was made from.
	head   string
	sparse stamp.Stamp

	commit string
	tree   code.Tree
	tags   []bus.Tag
}

// recentHistory leaves out aidlc/ and large files, and the commits that changed nothing else.
// It starts after the last commit of which this clone lacks a part.
func (v *Views) recentHistory() (filteredHistory, error) {
	h := filteredHistory{head: v.repo.Resolve("HEAD")}
	if len(v.sparse.leftOut) > 0 {
		h.sparse = v.sparse.index
	}
	if h.head == v.history.head && h.sparse == v.history.sparse {
		return v.history, nil
	}
	commits, tags := v.recentCommits(h.head, historyDepth), v.tagsByCommit()
	if len(tags) > 0 && len(commits) > 0 {
		commits = v.withDescribed(commits, h.head)
	}
	for _, old := range slices.Backward(commits) {
		if err := v.copyCommit(&h, old); err != nil {
			return filteredHistory{}, err
		}
		for _, tag := range tags[old.id] {
			h.tags = append(h.tags, v.retag(tag, h.commit))
		}
	}
	h.tags = h.tags[max(0, len(h.tags)-maxTags):]
	v.history = h
	return h, nil
}

// copyCommit adds a commit to a history, unless it changes nothing there.
func (v *Views) copyCommit(h *filteredHistory, old pastCommit) (err error) {
	if old.tree == h.tree {
		return nil
	}
	header := "tree " + string(old.tree) + "\n"
	if h.commit != "" {
		header += "parent " + h.commit + "\n"
	}
	h.tree = old.tree
	h.commit, err = v.objects.Write("commit", []byte(header+old.people+"\n"+old.message))
	return err
}

type pastCommit struct {
	id                   string
	tree                 code.Tree
	firstParent, message string
	people               string // The author's and the committer's lines.
}

// recentCommits follows first parents from head, and filters each tree.
func (v *Views) recentCommits(head string, depth int) (commits []pastCommit) {
	for next := head; next != "" && len(commits) < depth; {
		_, body, err := v.reader.Read(next)
		if err != nil {
			break // A shallow clone ends here.
		}
		commit := parseCommit(string(body))
		commit.id = next
		if commit.tree, err = v.filter(commit.tree); err != nil {
			break // And a partial clone here.
		}
		commits = append(commits, commit)
		next = commit.firstParent
	}
	return commits
}

func (v *Views) filter(whole code.Tree) (code.Tree, error) {
	edits := removals(v.sparse.leftOut)
	if record := v.repo.prefix + recordDir; v.Has(whole, record) {
		edits[record] = git.Entry{}
	}
	whole, err := v.Edit(whole, edits)
	if err != nil {
		return "", err
	}
	found, err := v.survey(string(whole))
	if err != nil || found.missing != "" {
		return "", errors.Join(err, git.ErrMissing)
	}
	return v.Edit(whole, removals(found.large))
}

func parseCommit(body string) pastCommit {
	header, message, _ := strings.Cut(body, "\n\n")
	commit := pastCommit{message: message}
	for field := range strings.SplitSeq(header, "\n") {
		name, value, _ := strings.Cut(field, " ")
		switch name {
		case "tree":
			commit.tree = code.Tree(value)
		case "parent":
			commit.firstParent = cmp.Or(commit.firstParent, value)
		case "author", "committer":
			commit.people += field + "\n"
		}
	}
	return commit
}
