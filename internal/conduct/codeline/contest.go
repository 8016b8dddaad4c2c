package codeline

import (
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/examine"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/writes"
)

// planForContest returns a plan after making sure that the repository has the source of a track, and that of each of its attempts.
func (l IntentRepo) planForContest(t *history.Track) (*plan, error) {
	trees := []code.Tree{t.Work.From, t.Work.To}
	for _, e := range t.EntrantsInOrder() {
		trees = append(trees, e.Work.From, e.Work.To)
	}
	return l.newPlan(trees...)
}

// ExamineAttempts records what the diffs of a contest's attempts say.
func (l IntentRepo) ExamineAttempts(t *history.Track) (writes.List, error) {
	p, err := l.planForContest(t)
	if err != nil {
		return writes.List{}, err
	}
	examined, err := examine.Attempts(p.repo, l.Visit.Policy, t)
	if err != nil {
		return writes.List{}, err
	}
	for number, attempt := range examined {
		files, err := p.protectedChanges(t.Entrants[number].Work)
		if err != nil {
			return writes.List{}, err
		}
		for _, file := range files {
			if !file.Added() {
				attempt.Protected = append(attempt.Protected, file.Path)
			}
		}
	}
	entry := audit.NewEvidence(l.Visit.Stage, t.Name, "the diffs of the attempts", text.Count(len(examined), "change"), t.Work.To)
	return writes.Note(l.Visit.Stage, entry, history.Fact{Unit: t.Name, ExaminedAttempts: examined}), nil
}

// Winner returns the source of the attempt that has won a contest, with the tests of its rivals that it fails.
// If the tip has moved since the attempt, its change takes the place there of all that the track has merged.
func (l IntentRepo) Winner(t *history.Track) (chosen history.Chosen, err error) {
	p, err := l.planForContest(t)
	if err != nil {
		return chosen, err
	}
	winner := t.Winner()
	chosen = history.Chosen{Number: winner.Number, Tree: t.Work.To}
	if winner.Examined == nil {
		return chosen, nil
	}
	chosen.Tree = winner.Work.To
	if winner.Work.From != t.Work.From {
		base, err := p.repo.Without(t.Work.From, t.Merged)
		if err != nil {
			return chosen, err
		}
		if chosen.Tree, chosen.Marked, chosen.Unmarked, err = p.repo.Reconcile(winner.Examined.Base, base, winner.Work.To); err != nil {
			return chosen, err
		}
	}
	chosen.Proofs, err = examine.RivalProofs(p.repo, l.Visit, t)
	return chosen, err
}
