package history

import (
	"cmp"

	"github.com/conductor/conductor/internal/format/code"
)

// Trees are the three states of the source that a visit keeps apart. Each builds on the one before.
type Trees struct {
	// Checkout is the person's working tree, as Conductor last saw or left it.
	Checkout code.Tree `json:"working_tree,omitempty"`
	// Approved adds the approved code that has not landed there.
	Approved code.Tree `json:"source,omitempty"`
	// Tip adds the finished tracks that wait for approval.
	Tip code.Tree `json:"tip,omitempty"`
}

// StartingTrees are the [Trees] before any work, when the tip is the approved tree.
type StartingTrees struct {
	Approved code.Tree `json:"source,omitempty"`
	Checkout code.Tree `json:"working_tree,omitempty"`
	// BeforeCommits is set if Approved has just taken in a person's commits on the intent's branch, and is what it was without them.
	BeforeCommits code.Tree `json:"before_commits,omitempty"`
	// Met names the recent landings of other intents that the checkout has met, each by its [Landing.KeptAs].
	Met []string `json:"met,omitempty"`
	// OthersLanded is a count that stored facts hold in place of Met. No rule reads it.
	OthersLanded int `json:"others_landed,omitempty"`
}

// Trees returns all three.
func (s StartingTrees) Trees() Trees {
	return Trees{Checkout: s.Checkout, Approved: s.Approved, Tip: s.Approved}
}

// With returns the trees with those replaced that newer has.
func (t Trees) With(newer Trees) Trees {
	return Trees{
		Checkout: cmp.Or(newer.Checkout, t.Checkout),
		Approved: cmp.Or(newer.Approved, t.Approved),
		Tip:      cmp.Or(newer.Tip, t.Tip),
	}
}

// Landing is the change that an approval would make to the working tree.
func (t Trees) Landing() code.Change { return code.Change{From: t.Checkout, To: t.Tip} }
