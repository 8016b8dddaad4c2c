package history

import (
	"fmt"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/format/code"
)

// Piece is one change that a visit has made to the tip. What others have landed, and the person's working tree, are none.
type Piece struct {
	code.Change
	Unit string
	// ByHand is true for a person's own change. Message is set if they have given that one.
	ByHand  bool
	Message string
	// later is all that the person has said of the work since their own change.
	later string
	// Checkout is the person's working tree, if the change has taken that in. The gate then showed the way from Checkout to To.
	Checkout code.Tree
	// Superseded is true if a later piece with a Checkout holds this one's work too, as the lead has merged it with the person's.
	Superseded bool
}

// Key names the visit among all of its intent's.
func (v *Visit) Key() string { return fmt.Sprint(v.Stage, "/", v.Number) }

// In returns the visit with only what concerns the repository in a folder. partOf cuts that one's own source out of a tree.
// Its pieces keep their places, so some may be empty.
func (v *Visit) In(folder string, partOf func(code.Tree) code.Tree) *Visit {
	own := *v
	if v.Entered.Round != nil {
		own.Entered.Round = v.Entered.Round.forRepository(folder)
	}
	if len(v.Pieces) == 0 {
		return &own
	}
	own.Begun = new(*v.Begun)
	own.Pieces = slices.Clone(v.Pieces)
	own.StartingTrees.Approved = partOf(v.StartingTrees.Approved)
	for i, piece := range v.Pieces {
		own.Pieces[i].From, own.Pieces[i].To, own.Pieces[i].Checkout = partOf(piece.From), partOf(piece.To), partOf(piece.Checkout)
	}
	return &own
}

func (t *Track) noteWordsForOthers(a *Accepted) {
	t.noteMessage(a.Report.Commit)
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

// MergedPersonsEdits reports whether a lead has merged the person's working tree into the visit's work.
func (v *Visit) MergedPersonsEdits() bool {
	return slices.ContainsFunc(v.Pieces, func(piece Piece) bool { return piece.Checkout != "" })
}
