package ship

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/conduct/forge"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/shipping"
)

// Sync reopens a complete intent with all that is new on its pull request, and reports whether there was any.
// If nobody has asked for it, a base that has moved is no news unless it conflicts, since each round costs the person a gate.
func (l *Link) Sync(ctx context.Context, e *engine.Engine, asked bool) (reopened bool, err error) {
	err = l.with(e, func(s *shipment) error {
		if s.Due {
			if err := s.deliver(ctx, ""); err != nil && !errors.Is(err, errOthersPushed) {
				return err
			}
		}
		round, err := s.gather(ctx, asked)
		if reopened = round != nil; !reopened {
			return err
		}
		s.say(fmt.Sprintf("Pull request %d has sent back %s.", round.Pull, summaryOf(round)))
		return e.BeginRound(round, s.Visits, s.patchOf(s.head()))
	})
	return reopened && err == nil, err
}

// gather returns nil if nothing is new.
func (s *shipment) gather(ctx context.Context, asked bool) (*history.Round, error) {
	if s.Pull == nil {
		return nil, refusal.New("%s has no pull request; open one with `conductor ship`", s.engine.ID())
	}
	if err := s.lookAtRequest(ctx); err != nil {
		return nil, err
	}
	switch {
	case s.Pull.State == pull.Merged:
		s.say("The pull request " + s.Pull.URL + " is merged.")
		return nil, nil
	case s.Pull.State == pull.Closed:
		return nil, refusal.New("the pull request %s is closed; reopen it, open a new one with `conductor ship --branch NAME`, "+
			"or set the work aside with `conductor archive`", s.Pull.URL)
	case !s.Finished:
		return nil, refusal.New("%s has unfinished work; finish it with `conductor run`, then `conductor sync`", s.engine.ID())
	}
	if err := s.lookAtBranches(""); err != nil {
		return nil, err
	}
	round := &history.Round{Pull: s.Pull.Number}
	for _, add := range []func(context.Context, *history.Round) error{s.addComments, s.addFailures, s.addCode} {
		if err := add(ctx, round); err != nil {
			return nil, err
		}
	}
	conflicts := round.Conflicted != "" && !shipping.HadMerge(round.Joins, s.Visits)
	if len(round.Comments)+len(round.Failures) > 0 || round.Replays && (asked || s.Due) || round.Joins != "" && (asked || conflicts) {
		return round, nil
	}
	return nil, nil
}

func (s *shipment) addComments(ctx context.Context, round *history.Round) error {
	all, err := s.forge.Comments(ctx, round.Pull)
	if err != nil {
		return err
	}
	var ofStrangers []pull.Comment
	round.Comments, ofStrangers, err = s.byTrust(ctx, shipping.NewComments(all, s.Visits))
	s.list(ofStrangers)
	return err
}

func (s *shipment) addFailures(ctx context.Context, round *history.Round) error {
	all, err := s.forge.Failures(ctx, s.head())
	for _, f := range shipping.NewFailures(all, s.Visits) {
		if f.Job != 0 {
			log, err := s.forge.Log(ctx, f.Job)
			if err != nil {
				s.say(fmt.Sprintf("The log of %s could not be read (%v). Bring it in with `conductor amend --with FILE`.", f.Name, err))
			}
			f.Log = strings.TrimSpace(f.Log + "\n" + log)
		}
		for _, words := range []*string{&f.Name, &f.Description, &f.URL, &f.Log} {
			*words = forge.Redact(*words, s.token)
		}
		round.Failures = append(round.Failures, f)
	}
	return err
}

// head is the pull request's commit.
func (s *shipment) head() string { return cmp.Or(s.tips.Branch(s.branch), s.Pushed.Head) }

// addCode finds the code that a round starts from: the pull request's, with approved work that waits, and with a base that has moved.
func (s *shipment) addCode(_ context.Context, round *history.Round) error {
	planned, err := s.plan()
	if errors.Is(err, errOthersPushed) {
		return s.addReplay(round)
	}
	if err != nil {
		return err
	}
	head, base := cmp.Or(planned.head, s.head()), s.tips.Branch(s.Base)
	if !s.repo.Descends(head, base) {
		round.Joins, round.Joined = base, s.Base
	}
	join, err := s.repo.Join(head, base)
	if err != nil {
		return err
	}
	return s.addJoin(round, join)
}

// addReplay has the lead put approved work on the commits of others, with which it conflicts.
func (s *shipment) addReplay(round *history.Round) (err error) {
	ours, err := s.planOn(s.Pushed.Head)
	if err != nil {
		return err
	}
	var sides [3]code.Tree
	for i, commit := range []string{s.Pushed.Head, ours.head, s.head()} {
		if sides[i], err = s.repo.SourceOf(commit); err != nil {
			return err
		}
	}
	join := source.Join{Source: sides[2]}
	if join.Conflicted, join.Marked, join.Unmarked, err = s.repo.Reconcile(sides[0], sides[1], sides[2]); err != nil {
		return err
	}
	round.Replays, round.Joined = true, s.branch
	return s.addJoin(round, join)
}

func (s *shipment) addJoin(round *history.Round, join source.Join) (err error) {
	if round.Start, round.Checkout, err = s.startOn(join.Source); err != nil || !round.Replays && len(join.Marked)+len(join.Unmarked) == 0 {
		return err
	}
	round.Conflicts = history.Conflicts{Marked: join.Marked, Unmarked: join.Unmarked}
	files, err := s.repo.ChangedPaths(code.Change{From: join.Source, To: join.Conflicted})
	if err == nil {
		round.Conflicted, err = s.repo.WithFilesOf(round.Start, join.Conflicted, files)
	}
	return err
}

// startOn adds to the pull request's source the person's files that were never shipped, since the check may need them.
// Their edits to its files stay out, and are taken out of the checkout too, or a later landing would undo them.
func (s *shipment) startOn(theirs code.Tree) (start, checkout code.Tree, err error) {
	if s.repo.Resolve(s.Pushed.Head) == "" || !s.repo.Recover(s.Approved.From) || !s.repo.Recover(s.Approved.To) {
		return theirs, theirs, nil // Another clone has done the work.
	}
	ours, _ := s.planOn(s.Pushed.Head) // Work that applies only to the forge's commits is in theirs.
	shipped, err := s.repo.SourceOf(cmp.Or(ours.head, s.Pushed.Head))
	if err != nil {
		return "", "", err
	}
	own, err := s.repo.ChangedPaths(code.Change{From: shipped, To: s.Approved.To})
	if err != nil {
		return "", "", err
	}
	own = slices.DeleteFunc(own, func(file string) bool { return s.repo.Has(shipped, file) || s.repo.Has(theirs, file) })
	if start, err = s.repo.WithFilesOf(theirs, s.Approved.To, own); err != nil {
		return "", "", err
	}
	unedited, err := s.repo.WithFilesOf(shipped, s.Approved.To, own)
	if err != nil {
		return "", "", err
	}
	checkout, err = s.repo.Without(s.Approved.From, []code.Change{{From: unedited, To: s.Approved.To}})
	return start, checkout, err
}

// patchOf is what the pull request changes at a commit. The round can do without it.
func (s *shipment) patchOf(commit string) string {
	from, _ := s.repo.SourceOf(s.repo.MergeBase(commit, s.tips.Branch(s.Base)))
	to, _ := s.repo.SourceOf(commit)
	patch, _ := s.repo.Diff(code.Change{From: cmp.Or(from, to), To: to})
	return patch
}

func summaryOf(round *history.Round) string {
	var parts []string
	if n := len(round.Comments); n > 0 {
		parts = append(parts, text.Count(n, "comment"))
	}
	if n := len(round.Failures); n > 0 {
		parts = append(parts, text.Count(n, "failed check"))
	}
	if round.Joined != "" {
		parts = append(parts, "new commits on "+round.Joined)
	}
	if n := len(round.Marked) + len(round.Unmarked); n > 0 {
		parts = append(parts, text.Count(n, "conflict"))
	}
	return text.List(parts)
}
