package ship

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/secret"
	"github.com/conductor/conductor/internal/conduct/forge"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/rules/shipping"
	"github.com/conductor/conductor/internal/rules/writes"
)

var errSubmoduleFirst = errors.New("nothing was pushed, since a submodule has to be shipped first")

// pushAndOpen pushes the commits, and makes sure that there is a pull request. The branch, if set, is that of a new pull request.
func (s *repoPush) pushAndOpen(ctx context.Context, branch string) error {
	for _, submodule := range s.submodules {
		if submodule.err != nil {
			return refusal.New("%w: %s", errSubmoduleFirst, submodule.repo.Path)
		}
	}
	s.withMine = s.whole.WithMine
	if err := s.checkOpen(branch); err != nil {
		return err
	}
	replaces := s.Pull != nil && s.Pull.State != pull.Open
	if replaces {
		s.request = nil
		forgetRequest(&s.Progress)
	}
	if err := s.fetchBranches(branch); err != nil {
		return err
	}
	planned, err := s.plan()
	if err != nil {
		return err
	}
	tree, _ := s.repo.SourceOf(planned.head) // It is empty if there is nothing to push.
	if tree != "" && s.Rejected.Source == string(tree) && !s.whole.isAsked {
		return rejectedPush{errors.New(s.Rejected.Why)}
	}
	if planned.check, err = s.recheck(ctx, planned); err != nil {
		return err
	}
	// Only the forge or a hook can refuse the push from here on.
	if err := s.whole.decide(); err != nil {
		return err
	}
	if replaces {
		if err := s.whole.engine.NoteShipping(func(n *pull.Shipping) { *n.In(s.repo.Path) = s.Progress }, writes.List{}); err != nil {
			return err
		}
	}
	s.baseHasAll = planned.head == ""
	if s.baseHasAll {
		s.sayBaseHasAll()
		return nil
	}
	err = s.push(planned)
	if isRejectedPush(err) && !s.whole.isAsked {
		rejected := pull.Rejection{Source: string(tree), Why: err.Error()}
		return errors.Join(err, s.recordChange(writes.List{}, func(n *pull.Progress) { n.Rejected = rejected }))
	}
	if err != nil || s.request != nil {
		return err
	}
	return s.open(ctx)
}

// isOver reports whether the pull request has ended, and no approved work has come since.
func (s *repoPush) isOver() bool {
	return s.err == nil && s.Pull != nil && s.Pull.State != pull.Open && !shipping.HasWork(s.unpushedBatches()) && !s.awaitsSubmodule()
}

func (s *repoPush) awaitsSubmodule() bool {
	for path, submodule := range s.submodules {
		if shipping.HasWork(submodule.unpushedBatches()) || submodule.Pushed.Head != s.Pushed.Points[path] {
			return true
		}
	}
	return false
}

// needsBranch reports whether the person's name for a branch would be of use here.
func (s *repoPush) needsBranch() bool {
	return s.Pull == nil || s.Pull.State == pull.Closed || s.Pull.State == pull.Merged && !s.isOver()
}

func (s *repoPush) sayBaseHasAll() {
	s.say("There is nothing to ship: " + s.Base + " on " + s.remote.Name + " has all of the approved code.")
	if s.Base != s.tips.Default {
		s.say(next.Ship.With("--branch", s.Base).String() + " opens a pull request from there into " + s.tips.Default + ".")
	}
}

// checkOpen refuses a pull request that has ended, unless the person names a branch for a new one.
func (s *repoPush) checkOpen(branch string) error {
	anotherBranch := branch != "" && branch != s.Pushed.Branch
	switch {
	case s.Pull != nil && s.Pull.State == pull.Open && s.repo.Path == "" && s.whole.Into != "" && s.whole.Into != s.Base:
		return refusal.New("the pull request %s is open, for %s; name no other, and change its base on the forge", s.Pull.URL, s.Base)
	case s.Pull == nil || s.Pull.State == pull.Open && !anotherBranch:
		return nil
	case s.Pull.State == pull.Open:
		return refusal.New("the pull request %s is open, from the branch %s; name no other branch, or close it first", s.Pull.URL, s.Pushed.Branch)
	case anotherBranch:
		return nil
	}
	way := next.Errorf("open a new one with %s, or set the work aside with %s", next.ShipToBranch, next.Archive)
	if s.Pull.State == pull.Closed {
		way = next.Errorf("reopen it and use %s, %w", next.Ship, way)
	}
	return refusal.New("the pull request %s is %s, so nothing was pushed; %w", s.Pull.URL, s.Pull.State, way)
}

// forgetRequest makes room for a new pull request, after one that has ended.
func forgetRequest(p *pull.Progress) {
	if p.Pull.State == pull.Merged {
		p.Pushed.Head = "" // The base has those commits, perhaps as one.
	}
	p.Pull = nil
	p.Shown = nil
	p.Pushed.Branch = ""
}

func (s *repoPush) push(planned unsignedChain) error {
	made, err := s.builder().sign(planned, s.branch)
	switch {
	case err != nil:
		return err
	case made.Head != s.there:
	case s.Pushed.Branch != "" && len(s.unpushedBatches()) == 0:
		return nil
	default:
		return s.notePushed(made)
	}
	if err := s.repo.SetRefs(map[string]string{s.whole.Ref: made.Head}); err != nil {
		return err
	}
	if err := s.recordChange(writes.List{}, func(n *pull.Progress) { n.Pushing = made }); err != nil {
		return err
	}
	if err := s.pushTo.Push(made.Head, s.branch, s.whole.engine.Settings().Hooks); err != nil {
		return s.explainPush(err)
	}
	return s.notePushed(made)
}

func (s *repoPush) open(ctx context.Context) (err error) {
	if s.request, err = s.findOrOpen(ctx, s.work()); err != nil {
		return fmt.Errorf("%s is pushed, but has no pull request yet: %w", s.branch, forge.Cause(err))
	}
	return s.recordChange(s.entry(s.branch, s.Pushed.Head, "Pull request "+s.request.URL), func(n *pull.Progress) {
		n.Pull = &s.request.Ref
		n.Base = cmp.Or(s.request.Base, s.Base)
	})
}

func (s *repoPush) findOrOpen(ctx context.Context, work shipping.Work) (*pull.Request, error) {
	if found, err := s.forge.Find(ctx, s.branch); found != nil || err != nil {
		return found, err
	}
	files, read := s.repo.ReadWhole(s.tips.Branch(s.Base), shipping.TemplateFolders...)
	template := ""
	if file := shipping.TemplateAmong(files); file != "" {
		template = read(file)
	}
	opened, err := s.forge.Open(ctx, pull.Request{
		Title: secret.Redact(shipping.Title(s.visits, s.whole.Request)), Body: secret.Redact(work.Describe(template)),
		Branch: s.branch, Base: s.Base, Draft: s.whole.Draft,
	})
	return &opened, err
}

// postReplies posts each approved reply once.
func (s *repoPush) postReplies(ctx context.Context) error {
	owed := shipping.Owed(s.visits, s.Pull.Number, s.Answered)
	if len(owed) == 0 {
		return nil
	}
	comments, err := s.forge.Comments(ctx, s.Pull.Number)
	if err != nil {
		return fmt.Errorf("the comments on %s: %w", s.Pull.URL, forge.Cause(err))
	}
	for _, reply := range owed {
		stillThere := slices.ContainsFunc(comments, func(c pull.Comment) bool { return c.ID == reply.To.ID })
		if stillThere && !reply.Among(comments, s.whole.Identity) {
			if err := s.post(ctx, reply); err != nil {
				return fmt.Errorf("the reply to %s: %w", reply.To.URL, forge.Cause(err))
			}
		}
		if err := s.recordChange(writes.List{}, func(n *pull.Progress) { n.Answered = append(n.Answered, reply.To.Key()) }); err != nil {
			return err
		}
	}
	return nil
}

// post puts a reply into the conversation if its thread cannot take it without the person's own pending review.
func (s *repoPush) post(ctx context.Context, reply shipping.Reply) error {
	err := s.forge.Reply(ctx, s.Pull.Number, reply.To, secret.Redact(reply.Body(s.whole.Identity, s.Pushed.Head)))
	if !errors.Is(err, forge.ErrPendingReview) || reply.To.Thread == "" {
		return err
	}
	s.say("You have a review pending, so the reply to " + reply.To.URL + " stands in the conversation.")
	reply.To.Thread = ""
	return s.post(ctx, reply)
}
