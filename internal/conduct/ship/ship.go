package ship

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/conduct/forge"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/rules/shipping"
	"github.com/conductor/conductor/internal/rules/writes"
)

// A Request is a person's request to ship, with its options.
type Request struct {
	engine.Person
	pull.Options
}

// Ship pushes all approved code, and opens or updates its pull requests.
// If it is refused, nothing changes. If it fails, the decision stands with its options, for [Finish] to carry out.
func Ship(ctx context.Context, e *engine.Engine, order Request, say func(string)) error {
	return withPush(e, say, func(c *multiRepoPush) error {
		if err := c.checkApproved(); err != nil {
			return err
		}
		if err := c.connect(ctx); err != nil {
			return err
		}
		wasDue, earlier := c.Due, c.Options
		if err := c.applyRequest(order); err != nil {
			return err
		}
		err := c.deliver(ctx)
		switch {
		case slices.ContainsFunc(c.failures(), isTemporary):
			return errors.Join(err, c.decide())
		case slices.ContainsFunc(c.failures(), isRejectedPush):
			return errors.Join(err, e.NoteShipping(func(n *pull.Shipping) { n.Due, n.Options = wasDue, earlier }, writes.List{}))
		}
		return err
	})
}

// applyRequest has the push follow a person's request, which is recorded only once something is about to be done.
func (c *multiRepoPush) applyRequest(order Request) (err error) {
	if order.Branch != "" {
		if order.Branch, err = c.Naming.Branch(order.Branch); err != nil {
			return refusal.Misuse("%w", err)
		}
	}
	c.Options = c.With(order.Options)
	c.isAsked = true
	c.decide = sync.OnceValue(func() error { return c.engine.AllowShipping(order.Person, c.Options) })
	return c.engine.MayShip(order.Person, c.Options)
}

// isTemporary reports whether an error is one that a later try may not meet, as that of a forge which is down.
func isTemporary(err error) bool {
	return !refusal.Is(err) && !refusal.IsMisuse(err) && !isRejectedPush(err)
}

// Finish carries out a person's decision to ship, if there is one that is not fully done.
func Finish(ctx context.Context, e *engine.Engine, say func(string)) error {
	return withPush(e, say, func(c *multiRepoPush) error {
		if !c.Due {
			return nil
		}
		if err := c.connect(ctx); err != nil {
			return err
		}
		return c.deliver(ctx)
	})
}

// connect fails only if no forge can be reached.
func (c *multiRepoPush) connect(ctx context.Context) error {
	for _, s := range c.repos {
		s.forgeRepo, s.err = connect(ctx, s.repo, c.engine.Settings(), addressIn(s.repo, c.Ticket, s.Pull), s.prefixedPrinter())
		if s.err == nil {
			s.err = s.keepToFork()
		}
	}
	if remote := slices.DeleteFunc(slices.Clone(c.repos), (*repoPush).isLocalOnly); len(remote) > 0 {
		for _, s := range c.repos {
			if s.isLocalOnly() && !s.isCommitted() {
				c.say("The workspace has no remote, so its own changes are not shipped. " + next.Commit.String() + " commits them here.")
			}
		}
		c.repos = remote
	}
	if slices.ContainsFunc(c.repos, func(s *repoPush) bool { return s.err == nil }) {
		return nil
	}
	return errors.Join(c.failures()...)
}

// isLocalOnly reports whether a repository with no remote is passed over. A workspace may only be there to hold the others.
func (s *repoPush) isLocalOnly() bool {
	return errors.Is(s.err, source.ErrNoRemote) && (s.repo.Path == "" || s.isCommitted() && s.pinned == "")
}

func (s *repoPush) isCommitted() bool {
	return len(s.Local) > 0 && !shipping.HasWork(shipping.Batches(s.visits, s.Local[len(s.Local)-1].Holds, s.whole.Request))
}

// wrapError adds the repository's name to an error, if the intent has several repositories.
func (s *repoPush) wrapError(err error) error {
	if err == nil || !s.whole.spansSeveral() {
		return err
	}
	return fmt.Errorf("in %s: %w", code.RepositoryName(s.repo.Path), err)
}

// forEachRepo calls a function for each repository, and goes on after a failure, so that one repository holds up no other.
func (c *multiRepoPush) forEachRepo(do func(*repoPush) error) {
	for _, s := range c.repos {
		if s.err == nil {
			s.err = do(s)
		}
	}
}

func (c *multiRepoPush) failures() (all []error) {
	for _, s := range c.repos {
		if s.err != nil {
			all = append(all, s.wrapError(s.err))
		}
	}
	return all
}

func (c *multiRepoPush) deliver(ctx context.Context) error {
	if err := c.noteOrder(); err != nil {
		return err
	}
	if slices.ContainsFunc(c.repos, (*repoPush).holdsUnapproved) {
		const why = "the draft pull request holds work that nobody has approved, so it stays a draft; decide at the gate, or close it and use %s"
		return errors.Join(refusal.New(why, next.Archive), c.markDone())
	}
	c.forEachRepo(func(s *repoPush) error { return s.refreshRequest(ctx) })
	if goesOn := slices.ContainsFunc(c.repos, func(s *repoPush) bool { return !s.isOver() }); !goesOn && c.Branch == "" {
		c.forEachRepo(func(s *repoPush) error {
			if s.Shown != nil && s.Pull.State == pull.Merged {
				return s.endDraft(ctx)
			}
			return s.checkOpen("")
		})
		return errors.Join(append(c.failures(), c.markDone())...)
	}
	needsBranch := slices.ContainsFunc(c.repos, (*repoPush).needsBranch)
	c.forEachRepo(func(s *repoPush) error {
		branch := c.Branch
		if needsBranch && !s.needsBranch() {
			branch = ""
		}
		if s.isOver() && branch == "" {
			return nil
		}
		return s.pushAndOpen(ctx, branch)
	})
	c.forEachRepo(func(s *repoPush) error { return s.updateDescription(ctx) })
	if failures := c.failures(); failures != nil {
		return errors.Join(failures...)
	}
	if len(c.repos) > 1 {
		c.say("Merge them in this order: " + text.List(code.RepositoryNames(c.folders())) + ".")
	}
	return c.markDone()
}

func (c *multiRepoPush) folders() (folders []string) {
	for _, s := range c.repos {
		folders = append(folders, s.repo.Path)
	}
	return folders
}

func (c *multiRepoPush) noteOrder() error {
	if !c.spansSeveral() || slices.Equal(c.Order, c.folders()) {
		return nil
	}
	return c.engine.NoteShipping(func(n *pull.Shipping) { n.Order = c.folders() }, writes.List{})
}

func (c *multiRepoPush) markDone() error {
	c.Due = false
	return c.engine.NoteShipping(func(n *pull.Shipping) { n.Due, n.Options, n.Withheld = false, pull.Options{}, "" }, writes.List{})
}

// work is what the description of a repository's pull request tells of.
func (s *repoPush) work() shipping.Work {
	c := s.whole
	w := shipping.Work{
		Visits: s.visits, Request: c.Request, Ticket: c.Ticket, Unchecked: len(s.uncheckedFiles(s.Pushed.Head)), Rechecked: s.Pushed.Check,
		Repo: s.repo.Path, Points: slices.Sorted(maps.Keys(s.Pushed.Points)),
		IsWaiting: c.isWaiting, Clashes: c.Clashes, IsTicketNewer: c.Later != "",
	}
	for _, other := range c.repos {
		if !other.baseHasAll {
			w.Linked = append(w.Linked, shipping.Linked{Repo: other.repo.Path, Pull: other.Pull})
		}
	}
	return w
}

// updateDescription brings the description of an open pull request up to date, once those of the other repositories are known, and
// posts its replies.
func (s *repoPush) updateDescription(ctx context.Context) error {
	if s.request == nil || s.request.State != pull.Open || s.baseHasAll {
		return nil
	}
	for _, step := range []func(context.Context) error{s.describeAgain, s.postReplies, s.endDraft} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	s.say(fmt.Sprintf("Pull request %d: %s", s.Pull.Number, s.Pull.URL))
	return nil
}

func (s *repoPush) describeAgain(ctx context.Context) error {
	updated := s.work().Update(s.request.Body)
	if updated == s.request.Body {
		return nil
	}
	if err := s.forge.Describe(ctx, s.Pull.Number, updated); err != nil {
		return fmt.Errorf("the description of %s: %w", s.Pull.URL, forge.Cause(err))
	}
	return nil
}
