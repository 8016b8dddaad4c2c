package viewsource

import (
	"cmp"
	"errors"
	"slices"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/conduct/gitdb"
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
func (b *repoBuilder) recentHistory() (filteredHistory, error) {
	h := filteredHistory{of: b.historyKey()}
	if h.of == b.history.of {
		return b.history, nil
	}
	head := b.repo.Resolve(b.repo.Start())
	commits, tags := b.recentCommits(head, historyDepth), b.tagsByCommit()
	if len(tags) > 0 && len(commits) > 0 {
		commits = b.withDescribed(commits, head)
	}
	commits, branches := b.withForks(commits, head, b.comparedBranches())
	commits, err := b.withMembersCommits(commits)
	if err != nil {
		return filteredHistory{}, err
	}
	copies := map[string]string{}
	for _, old := range slices.Backward(commits) {
		if err := b.copyCommit(&h, old); err != nil {
			return filteredHistory{}, err
		}
		copies[old.ID] = h.commit
		for _, tag := range tags[old.ID] {
			h.tags = append(h.tags, b.retag(tag, h.commit))
		}
	}
	h.tags = h.tags[max(0, len(h.tags)-maxTags):]
	copies[head] = h.commit // The members' latest commits may follow the project's own.
	if h.refs, err = b.copyBranches(branches, copies); err != nil {
		return filteredHistory{}, err
	}
	b.history = h
	b.history.of = b.historyKey()
	return h, nil
}

func (b *repoBuilder) historyKey() string {
	key := b.repo.Resolve(b.repo.Start()) + b.repo.HeadStamp().String()
	for _, branch := range b.history.refs {
		key += b.repo.Resolve(branch.Name)
	}
	if len(b.sparse.LeftOut) > 0 {
		key += b.sparse.Index.String()
	}
	for _, m := range b.members {
		key += " " + m.builder.historyKey()
	}
	return key
}

// withMembersCommits weaves the members' recent commits in among the project's own, by time. Both lists have the latest first.
func (b *repoBuilder) withMembersCommits(own []gitdb.Commit) (woven []gitdb.Commit, err error) {
	if len(b.members) == 0 {
		return own, nil
	}
	lines := [][]gitdb.Commit{own}
	for _, m := range b.members {
		lines = append(lines, m.builder.recentCommits(m.Resolve(m.Start()), historyDepth))
	}
	for {
		latest := -1
		for i, line := range lines {
			if len(line) > 0 && (latest < 0 || line[0].Time > lines[latest][0].Time) {
				latest = i
			}
		}
		if latest < 0 {
			return woven, nil
		}
		commit := lines[latest][0]
		if commit.Tree, err = b.graftFirsts(lines); err != nil {
			return nil, err
		}
		woven = append(woven, commit)
		lines[latest] = lines[latest][1:]
	}
}

// graftFirsts joins the trees with which the lines of the project and of each member begin.
func (b *repoBuilder) graftFirsts(lines [][]gitdb.Commit) (tree code.Tree, err error) {
	if len(lines[0]) > 0 {
		tree = lines[0][0].Tree
	}
	for i, m := range b.members {
		if line := lines[i+1]; len(line) > 0 {
			grafted, err := b.Graft(tree, b.repo.Prefix()+m.Path, line[0].Tree)
			if err != nil && !errors.Is(err, code.ErrBlocked) { // A file may once have stood in its way.
				return "", err
			}
			tree = cmp.Or(grafted, tree)
		}
	}
	return b.Edit(tree, nil)
}

// copyCommit adds a commit to a history, unless it changes nothing there.
func (b *repoBuilder) copyCommit(h *filteredHistory, old gitdb.Commit) (err error) {
	if old.Tree == h.tree {
		return nil
	}
	header := "tree " + string(old.Tree) + "\n"
	if h.commit != "" {
		header += "parent " + h.commit + "\n"
	}
	h.tree = old.Tree
	h.commit, err = b.Objects.Write("commit", []byte(header+old.People+"\n"+old.Message))
	return err
}

// recentCommits follows first parents from head, and filters each tree.
func (b *repoBuilder) recentCommits(head string, depth int) (commits []gitdb.Commit) {
	for next := head; next != "" && len(commits) < depth; {
		commit, err := b.ReadCommit(next)
		if err != nil {
			break // A shallow clone ends here.
		}

		if commit.Tree, err = b.filter(commit.Tree); err != nil {
			break // And a partial clone here.
		}
		commits = append(commits, commit)
		next = commit.FirstParent
	}
	return commits
}

func (b *repoBuilder) filter(whole code.Tree) (code.Tree, error) {
	whole, err := b.Edit(whole, removals(b.sparse.LeftOut))
	if err != nil {
		return "", err
	}
	for _, apart := range b.repo.Excluded() {
		if whole, err = b.Put(whole, b.repo.Prefix()+apart, git.Entry{}); err != nil {
			return "", err
		}
	}
	found, err := b.survey(string(whole))
	if err != nil || found.missing != "" {
		return "", errors.Join(err, git.ErrMissing)
	}
	return b.Edit(whole, removals(found.large))
}
