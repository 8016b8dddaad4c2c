package source

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/format/code"
)

const historyDepth = 30

// filteredHistory is a copy of the latest commits, as a view may see them.
type filteredHistory struct {
	// of stands for all that it was made from.
	of string

	commit string
	tree   code.Tree
	tags   []wire.Tag
	refs   []wire.Ref
}

// recentHistory leaves out aidlc/ and large files, and the commits that changed nothing else.
// It starts after the last commit of which this clone lacks a part.
func (v *Views) recentHistory() (filteredHistory, error) {
	h := filteredHistory{of: v.historyKey()}
	if h.of == v.history.of {
		return v.history, nil
	}
	head := v.repo.Resolve("HEAD")
	commits, tags := v.recentCommits(head, historyDepth), v.tagsByCommit()
	if len(tags) > 0 && len(commits) > 0 {
		commits = v.withDescribed(commits, head)
	}
	commits, branches := v.withForks(commits, head, v.comparedBranches())
	commits, err := v.withMembersCommits(commits)
	if err != nil {
		return filteredHistory{}, err
	}
	copies := map[string]string{}
	for _, old := range slices.Backward(commits) {
		if err := v.copyCommit(&h, old); err != nil {
			return filteredHistory{}, err
		}
		copies[old.id] = h.commit
		for _, tag := range tags[old.id] {
			h.tags = append(h.tags, v.retag(tag, h.commit))
		}
	}
	h.tags = h.tags[max(0, len(h.tags)-maxTags):]
	copies[head] = h.commit // The members' latest commits may follow the project's own.
	if h.refs, err = v.copyBranches(branches, copies); err != nil {
		return filteredHistory{}, err
	}
	v.history = h
	v.history.of = v.historyKey()
	return h, nil
}

func (v *Views) historyKey() string {
	key := v.repo.Resolve("HEAD") + stamp.Of(filepath.Join(v.repo.gitDir, "HEAD")).String()
	for _, branch := range v.history.refs {
		key += v.repo.Resolve(branch.Name)
	}
	if len(v.sparse.leftOut) > 0 {
		key += v.sparse.index.String()
	}
	for _, m := range v.members {
		key += " " + m.views.historyKey()
	}
	return key
}

// withMembersCommits weaves the members' recent commits in among the project's own, by time. Both lists have the latest first.
func (v *Views) withMembersCommits(own []pastCommit) (woven []pastCommit, err error) {
	if len(v.members) == 0 {
		return own, nil
	}
	lines := [][]pastCommit{own}
	for _, m := range v.members {
		lines = append(lines, m.views.recentCommits(m.Resolve("HEAD"), historyDepth))
	}
	for {
		latest := -1
		for i, line := range lines {
			if len(line) > 0 && (latest < 0 || line[0].time > lines[latest][0].time) {
				latest = i
			}
		}
		if latest < 0 {
			return woven, nil
		}
		commit := lines[latest][0]
		if commit.tree, err = v.graftFirsts(lines); err != nil {
			return nil, err
		}
		woven = append(woven, commit)
		lines[latest] = lines[latest][1:]
	}
}

// graftFirsts joins the trees with which the lines of the project and of each member begin.
func (v *Views) graftFirsts(lines [][]pastCommit) (tree code.Tree, err error) {
	if len(lines[0]) > 0 {
		tree = lines[0][0].tree
	}
	for i, m := range v.members {
		if line := lines[i+1]; len(line) > 0 {
			grafted, err := v.Graft(tree, v.repo.prefix+m.Path, line[0].tree)
			if err != nil && !errors.Is(err, code.ErrBlocked) { // A file may once have stood in its way.
				return "", err
			}
			tree = cmp.Or(grafted, tree)
		}
	}
	return v.Edit(tree, nil)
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
	time                 int64  // The committer's.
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
	whole, err := v.Edit(whole, removals(v.sparse.leftOut))
	if err != nil {
		return "", err
	}
	for _, apart := range v.repo.apart {
		if whole, err = v.put(whole, v.repo.prefix+apart, git.Entry{}); err != nil {
			return "", err
		}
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
			_, _ = fmt.Sscan(value[strings.LastIndex(value, ">")+1:], &commit.time) // It only orders commits.
		}
	}
	return commit
}
