package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/pull"
)

// ReviewRound is what pull requests have sent back, as an amendment. It works on their code, and never on the working tree.
type ReviewRound struct {
	// Request is the pull request of the project's own repository, if it has one. Members are the pull requests of the others.
	Request
	Members  []Request      `json:"members,omitempty"`
	Comments []pull.Comment `json:"comments,omitempty"`
	Failures []pull.Failure `json:"failures,omitempty"`
	// Start is the pull requests' code with all that the forge has added. Checkout is the working tree that this code last met.
	Start    code.Tree `json:"start"`
	Checkout code.Tree `json:"working_tree"`
	// Conflicted is what the lead starts from if there are Conflicts, with both of their sides.
	Conflicted code.Tree `json:"conflicted,omitempty"`
	Conflicts
}

// Request is one pull request of a round.
type Request struct {
	// Repo is the folder of its repository.
	Repo string `json:"repo,omitempty"`
	Pull int    `json:"pull_request"`
	// Joins is a commit that is merged into the pull request first, from the branch Joined.
	Joins  string `json:"joins,omitempty"`
	Joined string `json:"joined,omitempty"`
	// Replays is true if approved work has not been pushed since it conflicts with others' commits on Joined.
	// The round's own work then holds all of that work, in its place.
	Replays bool `json:"replays,omitempty"`
}

// Requests are all of the round's.
func (r *ReviewRound) Requests() []Request {
	return slices.DeleteFunc(append(slices.Clone(r.Members), r.Request), func(q Request) bool { return q.Pull == 0 })
}

// Name is "pull request 7" or, across repositories, "pull requests lib#2, api#7".
func (r *ReviewRound) Name() string {
	if r.Members == nil {
		return fmt.Sprint("pull request ", r.Pull)
	}
	var names []string
	for _, q := range r.Requests() {
		names = append(names, fmt.Sprint(cmp.Or(q.Repo, "workspace"), "#", q.Pull))
	}
	if len(names) == 1 {
		return "pull request " + names[0]
	}
	return "pull requests " + text.List(names)
}

// Cause says in a few words what has come back, and from whom.
func (r *ReviewRound) Cause() string {
	var causes, authors []string
	for _, c := range r.Comments {
		authors = append(authors, c.Author.Name)
	}
	if authors != nil {
		causes = append(causes, text.Count(len(authors), "comment")+" by "+text.List(text.SortedSet(authors)))
	}
	if len(r.Failures) > 0 {
		causes = append(causes, text.Count(len(r.Failures), "failed check"))
	}
	if moved := r.MovedBranches(); moved != "" {
		causes = append(causes, "new commits of "+moved)
	}
	return strings.Join(causes, "; ")
}

// MovedBranches names those whose new commits the round takes in, or is empty.
func (r *ReviewRound) MovedBranches() string {
	var names []string
	for _, q := range r.Requests() {
		if q.Joined != "" && q.Repo != "" {
			names = append(names, q.Joined+" of "+q.Repo)
		} else if q.Joined != "" {
			names = append(names, q.Joined)
		}
	}
	return strings.Join(names, ", ")
}

// Merges reports whether any pull request gets a merge commit.
func (r *ReviewRound) Merges() bool {
	return slices.ContainsFunc(r.Requests(), func(q Request) bool { return q.Joins != "" })
}

// NeedsLead reports whether there is more to do than to check a merge.
func (r *ReviewRound) NeedsLead() bool {
	return len(r.Comments)+len(r.Failures) > 0 || r.Conflicted != ""
}

// forRepository returns the round as the repository in a folder sees it. It keeps all comments, since each names its own repository.
func (r *ReviewRound) forRepository(folder string) *ReviewRound {
	own := *r
	own.Request = Request{Repo: folder}
	own.Members = nil
	if at := slices.IndexFunc(r.Requests(), func(q Request) bool { return q.Repo == folder }); at >= 0 {
		own.Request = r.Requests()[at]
	}
	inside := func(files []string) (named []string) {
		for _, file := range files {
			if code.Within(file, folder) {
				named = append(named, strings.TrimPrefix(file, folder+"/"))
			}
		}
		return named
	}
	own.Conflicts = Conflicts{Marked: inside(r.Marked), Unmarked: inside(r.Unmarked)}
	return &own
}

// CommentRef is how agents and people name one of a round's comments.
func CommentRef(index int) string { return fmt.Sprint("C", index+1) }

// beginRound has the check see what the forge has added, and gives the conflicts to the one track that is amended.
func (v *Visit) beginRound(r *ReviewRound) {
	v.Unchecked = r.Merges()
	at := slices.IndexFunc(v.Tracks, func(t *Track) bool { return len(v.Entered.Units) == 0 || t.Name == v.Entered.Units[0] })
	if !r.NeedsLead() || at < 0 {
		return
	}
	t, feedback := v.Tracks[at], v.Entered.Feedback
	if r.Conflicted != "" {
		t.nextStart = code.Change{From: r.Start, To: r.Conflicted}
		feedback += "\n\nThe branch " + r.MovedBranches() + " has moved on, and conflicts with this work." + t.meetConflicts(r.Conflicts, r.MovedBranches())
	}
	t.markSentBack()
	t.reopen()
	t.Ensemble.Revise(strings.TrimSpace(feedback))
}
