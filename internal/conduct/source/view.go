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
func (r *Repo) ViewCommit(work code.Change) (string, error) {
	if head := r.Resolve("HEAD"); head != r.past.head {
		commit, pastTree, err := r.filterHistory(head)
		if err != nil {
			return "", err
		}
		r.past.head, r.past.commit, r.past.tree = head, commit, pastTree
	}
	commit := r.past.commit
	var err error
	if work.From != r.past.tree {
		commit, err = r.objects.Commit(string(work.From), "The source when this work began", time.Time{}, commit)
	}
	if !work.Empty() && err == nil {
		commit, err = r.objects.Commit(string(work.To), "The work so far", time.Time{}, commit)
	}
	return commit, err
}

// filterHistory copies the latest commits with the project's source alone, and leaves out those that changed none.
func (r *Repo) filterHistory(head string) (commit string, tree code.Tree, err error) {
	type original struct{ id, people, message string }
	var line []original
	for next := head; next != "" && len(line) < historyDepth; {
		id, body, err := r.reader.Read(next)
		if err != nil {
			break // A shallow clone ends here.
		}
		header, message, _ := strings.Cut(string(body), "\n\n")
		found := original{id: id, message: message}
		next = ""
		for field := range strings.SplitSeq(header, "\n") {
			switch name, value, _ := strings.Cut(field, " "); name {
			case "parent":
				next = cmp.Or(next, value)
			case "author", "committer":
				found.people += field + "\n"
			}
		}
		line = append(line, found)
	}
	for _, old := range slices.Backward(line) {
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
		if commit, err = r.objects.Write("commit", []byte(header+old.people+"\n"+old.message)); err != nil {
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
