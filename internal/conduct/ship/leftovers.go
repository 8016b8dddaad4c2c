package ship

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/secret"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/conduct/forge"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/conduct/workspace"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/record"
)

// IsAllMerged asks the forge whether all of an intent's approved code is merged. A merge of its draft first closes the gate.
func IsAllMerged(ctx context.Context, e *engine.Engine, say func(string)) (isMerged bool, err error) {
	isDecided := false
	err = atLastGate(ctx, e, say, func(s *repoPush) (err error) {
		if s.Pull != nil && s.Pull.State == pull.Merged {
			isDecided, err = s.takeVerdict(ctx)
		}
		return err
	})
	if isDecided {
		err = Finish(ctx, e, say)
	}
	if err != nil || e.UnderWay() {
		return false, err
	}
	err = withPush(e, say, func(c *multiRepoPush) error {
		if len(c.OpenPulls()) > 0 {
			if err := c.connect(ctx); err != nil {
				return err
			}
			c.forEachRepo(func(s *repoPush) error { return s.refreshRequest(ctx) })
		}
		isMerged = !slices.ContainsFunc(c.repos, func(s *repoPush) bool { return !s.isOver() || s.Pull.State != pull.Merged })
		return errors.Join(c.failures()...)
	})
	return isMerged && err == nil, err
}

// A Leftover is a ref of an intent's on a forge, with this clone's copy of it.
type Leftover struct {
	// Name says which it is, for a person.
	Name string
	// Delete removes both, unless the forge's has moved.
	Delete func() error
}

// Leftovers finds the claim on an intent's ticket, and the branches of its merged pull requests. The caller must call done after the last
// deletion.
func Leftovers(ctx context.Context, intent record.Intent, settings configs.Settings, members []string) (found []Leftover, done func(), err error) {
	shipped, err := intent.Shipping()
	if err != nil || shipped.Ticket == nil && shipped.Next() == nil {
		return nil, func() {}, err
	}
	all, err := openWorkspace(intent.Project, members)
	if err != nil {
		return nil, func() {}, err
	}
	for _, repo := range all.Parts() {
		progress, claim := shipped.In(repo.Path), ownClaim(intent, repo, shipped.Ticket)
		isMerged := progress.Pull != nil && progress.Pull.State == pull.Merged
		if !isMerged && claim == "" {
			continue
		}
		s := &repoPush{whole: &multiRepoPush{}, repo: repo, Progress: *progress}
		if s.forgeRepo, err = connect(ctx, repo, settings, addressIn(repo, shipped.Ticket, s.Pull), func(string) {}); err == nil {
			err = s.keepToFork()
		}
		if err == nil && claim != "" {
			found, err = s.withLeftover(found, claim, claim, repo.Resolve(claim))
		}
		if err == nil && isMerged {
			found, err = s.withMergedBranch(ctx, found)
		}
		if err != nil {
			return nil, all.Close, workspace.WrapError(repo, err)
		}
	}
	return found, all.Close, nil
}

// ownClaim returns the ref by which a repository claims an intent's ticket, unless it has none, or a later intent has the ticket.
func ownClaim(intent record.Intent, repo source.Member, ticket *pull.Ticket) string {
	if ticket == nil || ticket.Repo != repo.Path || repo.Resolve(claimRef(ticket.Number)) == "" {
		return ""
	}
	err := record.CheckUntaken(intent.Project, pull.Terms{}, func(t pull.Ticket) bool { return t.URL == ticket.URL })
	if taken, isTaken := errors.AsType[*record.TakenError](err); isTaken && taken.Intent != intent {
		return ""
	}
	return claimRef(ticket.Number)
}

func (s *repoPush) withMergedBranch(ctx context.Context, found []Leftover) ([]Leftover, error) {
	request, err := s.forge.Get(ctx, s.Pull.Number)
	if err != nil {
		return nil, fmt.Errorf("pull request %d: %w", s.Pull.Number, forge.Cause(err))
	}
	// A branch that has had commits since its merge, or that a later intent has taken for its own, stays.
	if other, err := s.forge.Find(ctx, s.Pushed.Branch); other != nil || err != nil {
		return found, forge.Cause(err)
	}
	return s.withLeftover(found, heads+s.Pushed.Branch, "refs/remotes/"+s.pushTo.Name+"/"+s.Pushed.Branch, s.mergedHead(request))
}

// withLeftover adds a ref of the forge's, if that is at a commit or is gone and has a copy here.
func (s *repoPush) withLeftover(found []Leftover, ref, copied, commit string) ([]Leftover, error) {
	there, err := s.pushTo.Look(ref)
	isOurs, name := there != "" && there == commit, copied
	if isOurs {
		name = ref + " on " + s.pushTo.Name
	} else if err != nil || s.repo.Resolve(copied) == "" || there != "" && ref != copied {
		return found, err
	}
	return append(found, Leftover{Name: name, Delete: func() error {
		if isOurs {
			if err := s.pushTo.Delete(ref, commit); err != nil {
				return errors.New(secret.Redact(err.Error()))
			}
		}
		return s.repo.SetRefs(map[string]string{copied: ""})
	}}), nil
}
