package lifecycle

import (
	"errors"
	"fmt"

	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/shipping"
	"github.com/conductor/conductor/internal/rules/writes"
)

// ErrUnfinished is wrapped by [RefuseRound].
var ErrUnfinished = errors.New("has unfinished work")

// RefuseRound says that a round of review begins only in a workflow that is complete.
func RefuseRound(intent string) error {
	return refusal.New("%s %w; finish it with %s, then %s", intent, ErrUnfinished, next.Run, next.Sync)
}

// BeginReviewRound reopens a complete workflow at the stage that wrote its code, with what its pull request has sent back.
// The visits are all of the intent's, and the patch is the pull request's.
func (w Workflow) BeginReviewRound(round *history.ReviewRound, visits []*history.Visit, patch string) (writes.List, error) {
	slug, unit := shipping.Target(visits, round)
	row, _ := w.Plan.Row(slug)
	if !w.Plan.Finished() || row.Mark != state.Completed {
		return writes.List{}, RefuseRound(w.ID())
	}
	feedback, logs := shipping.Feedback(round)
	l := w.BringIn(logs)
	for _, file := range l.Files {
		feedback += "\nMore of the log is in " + file.Path
	}
	if round.NeedsLead() && patch != "" {
		l.Add(w.BringIn(map[string]string{fmt.Sprintf("pull-request-%d.patch", round.Requests()[0].Pull): shortPatch(patch)}))
	}
	entered := history.Entered{How: history.Amend, Feedback: feedback, Round: round}
	if unit != "" {
		entered.Units = []string{unit}
	}
	l.Log(audit.NewOwnDecision(slug, audit.RoundBegins+round.Name()+": "+round.Cause()))
	l.Add(w.logJump(Departure{}, audit.Jump{To: slug, Direction: backward, Units: entered.Units}))
	l.Add(w.StartStage(row, entered))
	return l, nil
}
