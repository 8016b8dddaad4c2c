package source

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/conductor/conductor/internal/format/code"
)

const historyDepth = 30

// ViewCommit returns the commit that a view checks out: the project's recent history without aidlc/, then both ends of the work.
func (r *Repo) ViewCommit(work code.Change) (commit string, err error) {
	if head := r.Resolve("HEAD"); head != r.history.head {
		filtered, tree, err := r.filterHistory(head)
		if err != nil {
			return "", err
		}
		r.history.head, r.history.commit, r.history.tree = head, filtered, tree
	}
	commit = r.history.commit
	if work.From != r.history.tree {
		commit, err = r.objects.Commit(string(work.From), "The source when this work began", time.Time{}, commit)
		if err != nil {
			return "", err
		}
	}
	if work.Empty() {
		return commit, nil
	}
	return r.objects.Commit(string(work.To), "The work so far", time.Time{}, commit)
}

type pastCommit struct {
	id, firstParent, message string
	people                   string // The author's and the committer's lines.
}

// recentCommits follows first parents from head.
func (r *Repo) recentCommits(head string) (commits []pastCommit) {
	for next := head; next != "" && len(commits) < historyDepth; {
		id, body, err := r.reader.Read(next)
		if err != nil {
			break // A shallow clone ends here.
		}
		commit := parseCommit(id, string(body))
		commits = append(commits, commit)
		next = commit.firstParent
	}
	return commits
}

func parseCommit(id, body string) pastCommit {
	header, message, _ := strings.Cut(body, "\n\n")
	commit := pastCommit{id: id, message: message}
	for field := range strings.SplitSeq(header, "\n") {
		name, value, _ := strings.Cut(field, " ")
		switch name {
		case "parent":
			commit.firstParent = cmp.Or(commit.firstParent, value)
		case "author", "committer":
			commit.people += field + "\n"
		}
	}
	return commit
}

// filterHistory copies the latest commits with the project's source alone, and leaves out those that changed none.
func (r *Repo) filterHistory(head string) (commit string, tree code.Tree, err error) {
	for _, old := range slices.Backward(r.recentCommits(head)) {
		own, err := r.SourceOf(old.id)
		if err != nil {
			return "", "", err
		}
		if own == tree {
			continue
		}
		header := "tree " + string(own) + "\n"
		if commit != "" {
			header += "parent " + commit + "\n"
		}
		commit, err = r.objects.Write("commit", []byte(header+old.people+"\n"+old.message))
		if err != nil {
			return "", "", err
		}
		tree = own
	}
	return commit, tree, nil
}

var objectID = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

// Pack returns the objects of a commit, without those of the commits that a worker has.
func (r *Repo) Pack(commit string, has []string) ([]byte, error) {
	revisions := commit + "\n"
	for _, known := range has {
		if objectID.MatchString(known) {
			revisions += "^" + known + "\n^" + known + "^{tree}\n"
		}
	}
	pack, err := r.git.Pipe([]byte(revisions), "-c", "pack.useBitmaps=false",
		"pack-objects", "-q", "--revs", "--stdout", "--no-sparse", "--window=0", "--threads=1")
	if err != nil && len(has) > 0 {
		return r.Pack(commit, nil) // The worker's commits came from another clone.
	}
	return pack, err
}
