package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/pull"
)

// Piece is one change that a visit has made to the tip. What others have landed, and the person's working tree, are none.
type Piece struct {
	code.Change
	Unit string
	// ByHand is true for a person's commits on the intent's branch.
	ByHand bool
	// Checkout is set if the change has also taken in the person's working tree, which was this.
	Checkout code.Tree
}

// Key names the visit among all of its intent's.
func (v *Visit) Key() string { return fmt.Sprint(v.Stage, "/", v.Number) }

// Round is what a pull request has sent back, as an amendment. It works on the pull request's code, and never on the working tree.
type Round struct {
	Pull     int            `json:"pull_request"`
	Comments []pull.Comment `json:"comments,omitempty"`
	Failures []pull.Failure `json:"failures,omitempty"`
	// Joins is a commit that is merged into the pull request first, from the branch Joined.
	Joins  string `json:"joins,omitempty"`
	Joined string `json:"joined,omitempty"`
	// Replays is true if approved work has not been pushed since it conflicts with others' commits on Joined.
	// The round's own work then holds all of that work, in its place.
	Replays bool `json:"replays,omitempty"`
	// Start is the pull request's code with all that the forge has added. Checkout is the working tree that this code last met.
	Start    code.Tree `json:"start"`
	Checkout code.Tree `json:"working_tree"`
	// Conflicted is what the lead starts from if there are Conflicts, with both of their sides.
	Conflicted code.Tree `json:"conflicted,omitempty"`
	Conflicts
}

// NeedsLead reports whether there is more to do than to check a merge.
func (r *Round) NeedsLead() bool { return len(r.Comments)+len(r.Failures) > 0 || r.Conflicted != "" }

// CommentRef is how agents and people name one of a round's comments.
func CommentRef(index int) string { return fmt.Sprint("C", index+1) }

// beginRound has the check see what the forge has added, and gives the conflicts to the one track that is amended.
func (v *Visit) beginRound(r *Round) {
	v.Unchecked = r.Joins != ""
	at := slices.IndexFunc(v.Tracks, func(t *Track) bool { return len(v.Entered.Units) == 0 || t.Name == v.Entered.Units[0] })
	if !r.NeedsLead() || at < 0 {
		return
	}
	t, feedback := v.Tracks[at], v.Entered.Feedback
	if r.Conflicted != "" {
		t.nextStart = code.Change{From: r.Start, To: r.Conflicted}
		feedback += "\n\nThe branch " + r.Joined + " has moved on, and conflicts with this work." + t.meetConflicts(r.Conflicts, r.Joined)
	}
	t.markSentBack()
	t.reopen()
	t.Ensemble.Revise(strings.TrimSpace(feedback))
}

func (t *Track) noteWordsForOthers(a *Accepted) {
	t.Commit = cmp.Or(a.Report.Commit, t.Commit)
	for _, reply := range a.Report.Replies {
		if t.Replies == nil {
			t.Replies = map[string]string{}
		}
		t.Replies[strings.ToUpper(reply.ID)] = reply.Text
	}
}

// ApprovedCode leads from the working tree that an intent's approved code last met to that code. The visits are all of the intent's.
func ApprovedCode(visits []*Visit, ledger *Ledger) code.Change {
	if ledger.Unlanded.To != "" {
		return ledger.Unlanded
	}
	for _, v := range slices.Backward(visits) {
		if v.PiecesApproved > 0 {
			return code.Change{From: v.Approved, To: v.Approved}
		}
	}
	return code.Change{}
}
