package ship

import (
	"cmp"
	"context"
	"slices"

	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/conduct/trial"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/rules/decision"
	"github.com/conductor/conductor/internal/rules/writes"
)

// recheck runs the check on what is about to be pushed, if that is not the code which it has seen, and refuses the push if it fails.
func (s *repoPush) recheck(ctx context.Context, planned unsignedChain) (pull.Outcome, error) {
	if len(planned.drafts) == 0 {
		return s.Pushed.Check, nil
	}
	differing := s.uncheckedFiles(planned.head)
	if len(differing) == 0 {
		return "", nil
	}
	files := text.Clip(text.List(differing), 300)
	s.say("The check ran with other versions of these files, such as your own, which are not shipped: " + files)
	if !s.whole.canCheck() {
		return "", nil
	}
	tree, err := s.repo.SourceOf(planned.head)
	if err == nil {
		tree, err = s.wholeWith(tree)
	}
	if err != nil {
		return "", err
	}
	output := ""
	if s.Red != string(tree) || s.whole.isAsked { // Nobody who polls should run it each time.
		s.say("Checking what is to be pushed.")
		var isGreen bool
		if isGreen, output, err = runCheck(ctx, s.whole.engine, s.whole.Members, tree); isGreen || err != nil {
			return pull.Green, err
		}
	}
	if s.whole.AsIs || s.wasApprovedRed() {
		return pull.Red, nil
	}
	if (s.whole.Due || s.whole.isWaiting) && s.Red != string(tree) {
		if err := s.recordChange(writes.List{}, func(n *pull.Progress) { n.Red = string(tree) }); err != nil {
			return "", err
		}
	}
	way := next.Errorf("push your own work to %s and use %s", s.Base, next.Ship)
	if s.Pull != nil {
		way = next.Errorf("have the lead mend that with %s", next.Sync)
		s.unfit = &pull.Failure{Commit: s.head(), Name: s.whole.Check, Description: "It fails on this work together with the pull request's code.", Log: output}
	}
	return "", refusal.New("nothing was pushed, since the check fails on the code as the forge would have it, with other versions of %s; "+
		"%w, or push this anyway with %s\n%s", files, way, next.ShipAsIs, text.Tail(output, 2000))
}

// wasApprovedRed reports whether the person has approved the latest work though its check failed.
func (s *repoPush) wasApprovedRed() bool {
	for _, v := range slices.Backward(s.whole.Visits) {
		if v.HasApproval && (v.PiecesApproved > 0 || v.Entered.Round != nil) {
			return v.TipCheck() != nil && !v.TipCheck().Green
		}
	}
	return false
}

// canCheck is false on a machine with no workers, which may have none of the project's tools.
func (c *multiRepoPush) canCheck() bool { return c.Check != "" && c.engine.Settings().Workers > 0 }

// wholeWith returns the project's source with some of this repository's, and the others as they were pushed or else approved.
func (s *repoPush) wholeWith(own code.Tree) (code.Tree, error) {
	c := s.whole
	return c.all.Assemble(func(part source.Member) (code.Tree, error) {
		if part.Path == s.repo.Path {
			return own, nil
		}
		for _, other := range c.repos {
			if other.repo.Path == part.Path && other.repo.Resolve(other.Pushed.Head) != "" && len(other.unpushedBatches()) == 0 {
				return part.SourceOf(other.Pushed.Head)
			}
		}
		return c.all.PartOf(c.Approved.To, part)
	})
}

// runCheck runs an intent's check on some source of the project, which has these other repositories.
func runCheck(ctx context.Context, e *engine.Engine, members []string, tree code.Tree) (isGreen bool, output string, err error) {
	settings := e.Settings()
	settings.Repos = append([]string{"."}, members...)
	tried, err := trial.New(ctx, e.Project, settings, decision.CheckConfig{}, func(string) {})
	if err != nil {
		return false, "", err
	}
	defer tried.Close()
	result, err := tried.Check(ctx, e, tree)
	if err != nil {
		return false, "", err
	}
	if result.Failure != nil {
		return false, cmp.Or(result.Failure.Message, "It did not run."), nil
	}
	return result.Runs[0].Passed, result.Runs[0].Output, nil
}
