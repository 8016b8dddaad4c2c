package ship

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/conduct/workspace"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/lifecycle"
	"github.com/conductor/conductor/internal/rules/shipping"
)

// Sync reopens a complete intent with all that is new on its pull requests, and reports whether there was any.
// It is asked if a person has called for it.
func Sync(ctx context.Context, e *engine.Engine, asked bool, say func(string)) (reopened bool, err error) {
	err = withPush(e, say, func(c *multiRepoPush) error {
		if _, isDraft := c.ShownGate(); isDraft && !c.Due {
			return nil // Nobody has approved what its pull request holds.
		}
		if !c.Due && c.Next() == nil {
			return refusal.New("%s has no pull request; open one with %s", e.ID(), next.Ship)
		}
		if err := c.connect(ctx); err != nil {
			return err
		}
		c.isAsked = asked
		if err := c.shipPending(ctx); err != nil {
			return err
		}
		rounds, err := c.collectRounds(ctx)
		reopened = rounds != nil
		if !reopened {
			return err
		}
		return c.begin(rounds)
	})
	return reopened && err == nil, err
}

// shipPending ships what is due. A conflict with others' commits, or a check that is red with them, is no failure here, since the round is what resolves it.
func (c *multiRepoPush) shipPending(ctx context.Context) error {
	if !c.Due {
		return nil
	}
	err := c.deliver(ctx)
	if c.failures() == nil {
		return err
	}
	for _, s := range c.repos {
		if errors.Is(s.err, errOthersPushed) || errors.Is(s.err, errSubmoduleFirst) || s.leadMayMend() {
			s.err = nil
		}
	}
	return nil
}

// leadMayMend reports whether a red check before the push is worth a round. If nobody has asked, it is only once.
func (s *repoPush) leadMayMend() bool {
	return s.unfit != nil && (s.whole.isAsked || len(shipping.NewFailures([]pull.Failure{*s.unfit}, s.entered)) > 0)
}

// collectRounds returns a round for each open pull request, by its repository's folder, or nil if nothing is new on any.
func (c *multiRepoPush) collectRounds(ctx context.Context) (map[string]*history.ReviewRound, error) {
	c.forEachRepo(func(s *repoPush) error { return s.refreshRequest(ctx) })
	open, err := c.stillOpen()
	if err != nil || open == nil {
		return nil, cmp.Or(err, errors.Join(c.failures()...))
	}
	if !c.Finished {
		return nil, lifecycle.RefuseRound(c.engine.ID())
	}
	rounds, anyNews := map[string]*history.ReviewRound{}, false
	for _, s := range open {
		round, news, err := s.collectRound(ctx)
		if err != nil {
			return nil, s.wrapError(err)
		}
		rounds[s.repo.Path] = round
		anyNews = anyNews || news
	}
	if !anyNews {
		return nil, errors.Join(c.failures()...)
	}
	for _, failure := range c.failures() {
		c.say("Not shipped yet: " + failure.Error())
	}
	return rounds, nil
}

// stillOpen says what has become of the others. One that has no pull request yet may have failed: the rest need not wait for it.
func (c *multiRepoPush) stillOpen() (open []*repoPush, err error) {
	var closed error
	for _, s := range c.repos {
		switch {
		case s.Pull == nil:
		case s.err != nil:
			return nil, errors.Join(c.failures()...)
		case s.Pull.State == pull.Merged:
			s.say("The pull request " + s.Pull.URL + " is merged.")
		case s.Pull.State == pull.Closed:
			closed = errors.Join(closed, refusal.New("the pull request %s is closed; reopen it, open a new one with %s, "+
				"or set the work aside with %s", s.Pull.URL, next.ShipToBranch, next.Archive))
		default:
			open = append(open, s)
		}
	}
	if open == nil {
		return nil, closed
	}
	if closed != nil {
		c.say("Note that " + closed.Error())
	}
	return open, nil
}

func (c *multiRepoPush) begin(rounds map[string]*history.ReviewRound) error {
	round, err := c.mergeRounds(rounds)
	if err != nil {
		return err
	}
	var patches []string
	for _, s := range c.repos {
		if rounds[s.repo.Path] != nil {
			patches = append(patches, s.patchOf(s.head()))
		}
	}
	c.say(fmt.Sprintf("Back from %s: %s.", round.Name(), summaryOf(round)))
	return c.engine.BeginReviewRound(round, c.Visits, strings.Join(slices.DeleteFunc(patches, func(patch string) bool { return patch == "" }), "\n"))
}

// mergeRounds makes one round of review from those of all repositories. A repository with no open pull request takes part as it was
// approved.
func (c *multiRepoPush) mergeRounds(rounds map[string]*history.ReviewRound) (all *history.ReviewRound, err error) {
	all, conflicted := &history.ReviewRound{}, false
	for _, s := range c.repos {
		own := rounds[s.repo.Path]
		if own == nil {
			continue
		}
		if s.repo.Path == "" {
			all.Request = own.Request
		} else {
			all.Members = append(all.Members, own.Request)
		}
		all.Comments = append(all.Comments, own.Comments...)
		all.Failures = append(all.Failures, own.Failures...)
		all.Marked = append(all.Marked, workspace.FromProject(s.repo, own.Marked)...)
		all.Unmarked = append(all.Unmarked, workspace.FromProject(s.repo, own.Unmarked)...)
		conflicted = conflicted || own.Conflicted != ""
	}
	pointed, err := c.pointedSources()
	if err != nil {
		return nil, err
	}
	assemble := func(otherwise code.Tree, of func(*history.ReviewRound) code.Tree) (code.Tree, error) {
		return c.all.Assemble(func(part source.Member) (code.Tree, error) {
			if own := rounds[part.Path]; own != nil {
				return of(own), nil
			}
			if tree := pointed[part.Path]; tree != "" {
				return tree, nil
			}
			if !c.all.Recover(otherwise) {
				return part.Snapshot() // Another clone has done the work.
			}
			return c.all.PartOf(otherwise, part)
		})
	}
	if all.Start, err = assemble(c.Approved.To, func(r *history.ReviewRound) code.Tree { return r.Start }); err != nil {
		return nil, err
	}
	if all.Checkout, err = assemble(c.Approved.From, func(r *history.ReviewRound) code.Tree { return r.Checkout }); err != nil || !conflicted {
		return all, err
	}
	all.Conflicted, err = assemble(c.Approved.To, func(r *history.ReviewRound) code.Tree { return cmp.Or(r.Conflicted, r.Start) })
	return all, err
}

// pointedSources returns the source of each submodule that the work leaves alone, at the commit at which a round's code points it.
func (c *multiRepoPush) pointedSources() (map[string]code.Tree, error) {
	sources := map[string]code.Tree{}
	for _, member := range c.all.Members() {
		var commit string
		for _, s := range c.repos {
			commit = cmp.Or(s.moved[member.Path], commit)
		}
		if commit == "" || slices.Contains(c.folders(), member.Path) {
			continue
		}
		err := fetchPinned(member, commit, c.engine.Settings())
		if err != nil {
			return nil, err
		}
		if sources[member.Path], err = member.SourceOf(commit); err != nil {
			return nil, err
		}
	}
	return sources, nil
}

func summaryOf(round *history.ReviewRound) string {
	var parts []string
	if n := len(round.Comments); n > 0 {
		parts = append(parts, text.Count(n, "comment"))
	}
	if n := len(round.Failures); n > 0 {
		parts = append(parts, text.Count(n, "failed check"))
	}
	if moved := round.MovedBranches(); moved != "" {
		parts = append(parts, "new commits on "+moved)
	}
	if n := len(round.Marked) + len(round.Unmarked); n > 0 {
		parts = append(parts, text.Count(n, "conflict"))
	}
	return text.List(parts)
}
