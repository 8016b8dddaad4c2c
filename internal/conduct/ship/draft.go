package ship

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/conduct/examine"
	"github.com/conductor/conductor/internal/conduct/forge"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/rules/evidence"
	"github.com/conductor/conductor/internal/rules/gate"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/shipping"
	"github.com/conductor/conductor/internal/rules/writes"
)

// withhold records why the work at the gate is on no draft, or with "" that nothing keeps it off.
func (c *multiRepoPush) withhold(why string) error {
	if why == c.Withheld || why != "" && !c.engine.Settings().Intake.Draft {
		return nil
	}
	if c.Withheld = why; why != "" {
		c.say("The work waits at its gate, since " + why)
	}
	return c.engine.NoteShipping(func(n *pull.Shipping) { n.Withheld = why }, writes.List{})
}

// pushDraft has a draft pull request show the work at the gate.
func (s *repoPush) pushDraft(ctx context.Context) error {
	planned, err := s.plan()
	if err != nil {
		return err
	}
	why, err := s.whyWithheld(planned)
	if err := cmp.Or(err, s.whole.withhold(why)); err != nil || why != "" {
		return err
	}
	before, pushedBefore, hasNews := *cmp.Or(s.Shown, &pull.Shown{}), s.Pushed.Head, len(planned.drafts) > 0
	if s.Shown == nil || hasNews && before.Gate != "" {
		if err := s.recordChange(writes.List{}, func(n *pull.Progress) { n.Shown = &pull.Shown{Head: before.Head} }); err != nil {
			return err
		}
	}
	if hasNews {
		if err := s.setDraft(ctx, true); err != nil {
			return err
		}
	}
	s.whole.Draft = true
	if err := s.pushAndOpen(ctx, ""); err != nil || s.request == nil {
		return err
	}
	if err := s.describeAgain(ctx); err != nil || s.Shown.Gate == s.whole.Gate.ID {
		return err
	}
	shown := &pull.Shown{Gate: s.whole.Gate.ID, Head: s.Pushed.Head}
	if earlier := cmp.Or(before.Head, pushedBefore); before.Head != "" || earlier != "" && earlier != shown.Head {
		all, err := s.verdicts(ctx)
		if err != nil {
			return err
		}
		shown.Spent = shipping.Spend(all, shown.Head, earlier != shown.Head)
	}
	s.say(fmt.Sprintf("Draft pull request %d: %s", s.Pull.Number, s.Pull.URL))
	return s.recordChange(writes.List{}, func(n *pull.Progress) { n.Shown = shown })
}

// whyWithheld reads each commit too, since a secret that a later one takes out would still be pushed.
func (s *repoPush) whyWithheld(planned unsignedChain) (string, error) {
	c := s.whole
	if planned.head == "" {
		return s.Base + " has all of it already.", nil
	}
	if len(planned.drafts) == 0 {
		return "", nil
	}
	if check := c.Gate.Visit.TipCheck(); check != nil && !check.Green {
		return "its check fails.", nil
	}
	changes := []code.Change{s.approved}
	before, err := s.repo.SourceOf(planned.parent)
	if err != nil {
		return "", err
	}
	for _, d := range planned.drafts {
		if d.joins == "" {
			changes = append(changes, code.Change{From: before, To: d.source})
		}
		before = d.source
	}
	for _, change := range slices.Compact(changes) {
		flags, err := s.flagsOf(change)
		if why := shipping.Withholds(flags); why != "" || err != nil {
			return why, err
		}
	}
	join, err := s.repo.Join(planned.head, s.tips.Branch(s.Base))
	if files := slices.Concat(join.Marked, join.Unmarked); len(files) > 0 {
		return "it conflicts with " + s.Base + ", in " + text.Clip(text.List(files), 300) + ".", nil
	}
	return "", err
}

func (s *repoPush) flagsOf(change code.Change) ([]evidence.Flag, error) {
	from, errFrom := s.wholeWith(change.From)
	to, errTo := s.wholeWith(change.To)
	if err := cmp.Or(errFrom, errTo); err != nil {
		return nil, err
	}
	return examine.Flags(s.whole.all, code.Change{From: from, To: to})
}

func (s *repoPush) setDraft(ctx context.Context, isDraft bool) error {
	if s.request == nil || s.request.State != pull.Open || s.request.Draft == isDraft {
		return nil
	}
	if err := s.forge.SetDraft(ctx, *s.request, isDraft); err != nil {
		return fmt.Errorf("the draft state of %s: %w", s.Pull.URL, forge.Cause(err))
	}
	s.request.Draft = isDraft
	return nil
}

func (s *repoPush) verdicts(ctx context.Context) ([]pull.Verdict, error) {
	all, err := s.forge.Verdicts(ctx, s.Pull.Number)
	if err != nil {
		return nil, fmt.Errorf("the reviews of %s: %w", s.Pull.URL, forge.Cause(err))
	}
	return all, nil
}

// takeVerdict closes the gate in the name of whoever has decided on its draft, and reports whether anyone has.
func (s *repoPush) takeVerdict(ctx context.Context) (isDecided bool, err error) {
	c := s.whole
	if s.request == nil || s.Shown == nil || s.Shown.Gate != c.Gate.ID {
		return false, nil
	}
	if s.request.State == pull.Open && s.request.Head != s.Shown.Head { // The gate first takes in what was pushed.
		return false, nil
	}
	all, err := s.verdicts(ctx)
	if err != nil {
		return false, err
	}
	standing := shipping.Standing(*s.request, all)
	var authors []pull.Comment
	for _, v := range standing {
		authors = append(authors, pull.Comment{Author: v.By})
	}
	audience, err := s.audienceOf(ctx, authors)
	if err != nil {
		return false, err
	}
	decisive, passedOver := audience.Weigh(*s.request, standing, *s.Shown)
	if decisive != nil {
		return s.decide(ctx, *decisive)
	}
	for _, line := range passedOver {
		s.say(line)
	}
	// It can then be marked as ready again, on the commit that it has now.
	if slices.ContainsFunc(standing, func(v pull.Verdict) bool { return v.Verb == pull.MarkedReady && slices.Contains(s.Shown.Spent, v.ID) }) {
		return false, s.setDraft(ctx, true)
	}
	return false, nil
}

func (s *repoPush) decide(ctx context.Context, v pull.Verdict) (isDecided bool, err error) {
	e, who := s.whole.engine, text.Clip(text.Visible(v.By.Name), 100)
	d := engine.Decision{Gate: s.Shown.Gate, Person: engine.Person{Via: "the pull request " + s.Pull.URL, Name: who}}
	if v.Verb != pull.AskedForChanges {
		if err := e.Approve(d); errors.Is(err, gate.ErrUnchecked) {
			return false, nil // The verdict is still there once the check has run.
		} else if err != nil {
			return false, err
		}
		s.say(fmt.Sprintf("%s %s, so the gate is approved.", who, v.Verb))
		return true, nil
	}
	comments, err := s.newComments(ctx)
	if err != nil {
		return false, err
	}
	d.Words = shipping.Rejection(v.By, comments)
	if err := e.Reject(d); err != nil {
		return false, err
	}
	s.say(fmt.Sprintf("%s %s, so the work goes back to its lead.", who, v.Verb))
	return true, s.recordChange(writes.List{}, func(n *pull.Progress) {
		for _, c := range comments {
			n.Heard = append(n.Heard, shipping.HeardAs(c))
		}
	})
}

// holdsUnapproved reports whether a draft has work that no gate has let through, and that no push would take back.
func (s *repoPush) holdsUnapproved() bool {
	if s.Shown == nil || s.whole.Finished && s.start() != "" && s.approved.To != "" {
		return false
	}
	return !s.whole.Finished || slices.ContainsFunc(s.visits, func(v *history.Visit) bool { return s.Pushed.Holds[v.Key()] > v.PiecesApproved })
}

// endDraft marks a draft as ready, once it has the approved work and says so.
func (s *repoPush) endDraft(ctx context.Context) error {
	if s.Shown == nil {
		return nil
	}
	if err := s.setDraft(ctx, s.whole.Draft); err != nil {
		return err
	}
	return s.recordChange(writes.List{}, func(n *pull.Progress) { n.Shown = nil })
}
