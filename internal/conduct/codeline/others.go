package codeline

import (
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/writes"
)

// othersLanded counts the landings of the repository's other intents. Each has left a ref.
func (p *plan) othersLanded() int {
	if p.BranchOnly {
		return 0
	}
	own := p.ownRef("")
	return len(slices.DeleteFunc(p.own.Refs(code.OwnRefs+"*/"+beforeLanding+"*"), func(ref string) bool { return strings.HasPrefix(ref, own) }))
}

// metOthers reports whether another intent has landed since the work last took in the working tree.
func (p *plan) metOthers() bool { return p.othersLanded() > p.Visit.OthersSeen() }

// MergeOthersLandings takes in the working tree if another intent has landed there, so that the check sees both together.
// It withdraws an open gate. A conflict is left for the approval to name.
func (l Line) MergeOthersLandings() (_ writes.List, moved bool, err error) {
	if !l.Visit.MayChange || l.Visit.Landing().Empty() || l.Visit.Policy.Check == "" {
		return writes.List{}, false, nil
	}
	p, err := l.plan()
	if err != nil || !p.metOthers() || !p.all.Recover(p.trees.Tip) {
		return writes.List{}, false, err
	}
	start, err := p.startingTrees(true)
	if err != nil {
		return writes.List{}, false, err
	}
	newer, conflict, err := p.mergeIntoTip(start, false)
	// The work must still be there to show: the other intent may have made the same change.
	if err != nil || conflict || newer.Tip == l.Visit.Tip || newer.Landing().Empty() {
		return writes.List{}, false, err
	}
	merged := history.MergedIn{Trees: newer, OthersLanded: start.OthersLanded, Withdraws: l.Visit.Gate != nil}
	p.noteMergedIn("", "What another intent has landed", merged)
	return p.writes, true, nil
}

// LostStages names the stages of whose landed code the working tree of a repository has nothing left, as after a stash or a switch of branch.
func (l Line) LostStages(checkout code.Tree, landings []history.Landing) (stages []string) {
	for _, landing := range landings {
		if checkout == landing.To || !l.Code.all.Recover(landing.From) || !l.Code.all.Recover(landing.To) {
			continue
		}
		if lost, err := l.Code.all.Lacking(checkout, landing.Change); err == nil && len(lost) > 0 {
			stages = append(stages, landing.Stage)
		}
	}
	return text.SortedSet(stages)
}
