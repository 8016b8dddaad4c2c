package ship

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/conduct/forge"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/rules/shipping"
	"github.com/conductor/conductor/internal/rules/writes"
)

// Order is a person's wish to ship.
type Order struct {
	engine.Person
	Draft bool
	// Branch names the branch of a new pull request, in place of the template of the settings.
	Branch string
	// WithMine includes those of the person's own changes that the work cannot be parted from.
	WithMine bool
}

// Ship pushes all approved code, and opens or updates its pull request.
func (l *Link) Ship(ctx context.Context, e *engine.Engine, order Order) error {
	return l.with(e, func(s *shipment) error {
		if len(shipping.Batches(s.Visits, nil, s.Request)) == 0 {
			return refusal.New("%s has no approved code; `conductor status` says what it waits for", e.ID())
		}
		if err := e.AllowShipping(order.Person, order.Draft); err != nil {
			return err
		}
		s.Draft, s.withMine = s.Draft || order.Draft, order.WithMine
		return s.deliver(ctx, order.Branch)
	})
}

// Finish carries out a person's decision to ship, if there is one that is not fully done.
func (l *Link) Finish(ctx context.Context, e *engine.Engine) error {
	return l.with(e, func(s *shipment) error {
		if !s.Due {
			return nil
		}
		return s.deliver(ctx, "")
	})
}

func (s *shipment) deliver(ctx context.Context, branch string) error {
	if err := s.lookAtRequest(ctx); err != nil {
		return err
	}
	if err := s.checkOpen(branch); err != nil {
		return err
	}
	if err := s.lookAtBranches(branch); err != nil {
		return err
	}
	planned, err := s.plan()
	if err != nil {
		return err
	}
	if planned.head == "" {
		s.sayBaseHasAll()
		return s.markDone()
	}
	if err := s.push(planned); err != nil {
		return err
	}
	if err := s.describe(ctx); err != nil {
		return err
	}
	if err := s.answer(ctx); err != nil {
		return err
	}
	s.say(fmt.Sprintf("Pull request %d: %s", s.Pull.Number, s.Pull.URL))
	return s.markDone()
}

func (s *shipment) markDone() error {
	return s.note(writes.List{}, func(n *pull.Shipping) { n.Due, n.Draft = false, false })
}

func (s *shipment) sayBaseHasAll() {
	s.say("There is nothing to ship: " + s.Base + " on " + s.remote.Name + " has all of the approved code.")
	if s.Base != s.tips.Default {
		s.say("`conductor ship --branch " + s.Base + "` opens a pull request from there into " + s.tips.Default + ".")
	}
}

// checkOpen refuses a pull request that has ended, unless the person names a branch for a new one.
func (s *shipment) checkOpen(branch string) error {
	anotherBranch := branch != "" && branch != s.Pushed.Branch
	switch {
	case s.Pull == nil || s.Pull.State == pull.Open && !anotherBranch:
		return nil
	case s.Pull.State == pull.Open:
		return refusal.New("the pull request %s is open, from the branch %s; leave out --branch, or close it first", s.Pull.URL, s.Pushed.Branch)
	case anotherBranch:
		s.request = nil
		return s.note(writes.List{}, func(n *pull.Shipping) {
			if n.Pull.State == pull.Merged {
				n.Pushed.Head = "" // The base has those commits, perhaps as one.
			}
			n.Pull, n.Pushed.Branch = nil, ""
		})
	}
	way := "open a new one with `conductor ship --branch NAME`, or set the work aside with `conductor archive`"
	if s.Pull.State == pull.Closed {
		way = "reopen it and run `conductor ship`, " + way
	}
	ended := refusal.New("the pull request %s is %s, so nothing was pushed; %s", s.Pull.URL, s.Pull.State, way)
	if len(s.unpushed()) > 0 {
		return ended // It stays due, so that the approved work stays in sight.
	}
	return errors.Join(ended, s.markDone())
}

func (s *shipment) push(planned chain) error {
	made, err := s.builder().sign(planned, s.branch)
	switch {
	case err != nil:
		return err
	case made.Head != s.tips.Branch(s.branch):
	case s.Pushed.Branch != "" && len(s.unpushed()) == 0:
		return nil
	default:
		return s.notePushed(made)
	}
	kept := writes.List{Refs: []writes.Ref{{Name: s.Ref, Commit: made.Head}}}
	if err := s.note(kept, func(n *pull.Shipping) { n.Pushing = made }); err != nil {
		return err
	}
	if err := s.remote.Push(made.Head, s.branch); err != nil {
		return s.explainPush(err)
	}
	if differing := s.unchecked(made.Head); len(differing) > 0 {
		s.say("The check ran with other versions of these files, such as your own, which are not shipped: " + text.Clip(text.List(differing), 300))
	}
	return s.notePushed(made)
}

func (s *shipment) explainPush(err error) error {
	said := forge.Redact(err.Error(), s.token)
	way := "run `conductor ship` again and, if this repeats, see that your token or key may push there"
	if lower := strings.ToLower(said); strings.Contains(lower, "protected") || strings.Contains(lower, "declined") {
		way = "the branch is protected, or a rule of the forge refuses the push; have that lifted and run `conductor ship`"
		if s.Pushed.Branch == "" {
			way += ", or name another with `conductor ship --branch NAME`"
		}
	}
	return fmt.Errorf("%s was not pushed, and nothing is lost: %s\nNext: %s", s.branch, said, way)
}

// describe opens the pull request, or brings its description up to date.
func (s *shipment) describe(ctx context.Context) (err error) {
	work := shipping.Work{Visits: s.Visits, Request: s.Request, Ticket: s.Ticket, Unchecked: len(s.unchecked(s.Pushed.Head))}
	if s.request == nil {
		if s.request, err = s.findOrOpen(ctx, work); err != nil {
			return fmt.Errorf("%s is pushed, but has no pull request yet: %w", s.branch, err)
		}
		opened := writes.Log(audit.NewShipped(s.engine.Name, s.branch, s.Pushed.Head, "Pull request "+s.request.URL))
		return s.note(opened, func(n *pull.Shipping) { n.Pull = &s.request.Ref })
	}
	if updated := work.Update(s.request.Body); updated != s.request.Body {
		return s.forge.Describe(ctx, s.Pull.Number, updated)
	}
	return nil
}

func (s *shipment) findOrOpen(ctx context.Context, work shipping.Work) (*pull.Request, error) {
	if found, err := s.forge.Find(ctx, s.branch); found != nil || err != nil {
		return found, err
	}
	files, read := s.repo.ReadWhole(s.tips.Branch(s.Base), shipping.TemplateFolders...)
	template := ""
	if file := shipping.TemplateAmong(files); file != "" {
		template = read(file)
	}
	opened, err := s.forge.Open(ctx, pull.Request{
		Title: shipping.Title(s.Visits, s.Request), Body: work.Describe(template), Branch: s.branch, Base: s.Base, Draft: s.Draft,
	})
	return &opened, err
}

// answer posts each approved reply once.
func (s *shipment) answer(ctx context.Context) error {
	owed := shipping.Owed(s.Visits, s.Pull.Number, s.Answered)
	if len(owed) == 0 {
		return nil
	}
	comments, err := s.forge.Comments(ctx, s.Pull.Number)
	if err != nil {
		return err
	}
	for _, reply := range owed {
		stillThere := slices.ContainsFunc(comments, func(c pull.Comment) bool { return c.ID == reply.To.ID })
		if stillThere && !reply.Among(comments, s.Identity) {
			if err := s.forge.Reply(ctx, s.Pull.Number, reply.To, reply.Body(s.Identity, s.Pushed.Head)); err != nil {
				return fmt.Errorf("the reply to %s: %w", reply.To.URL, err)
			}
		}
		if err := s.note(writes.List{}, func(n *pull.Shipping) { n.Answered = append(n.Answered, reply.To.ID) }); err != nil {
			return err
		}
	}
	return nil
}
