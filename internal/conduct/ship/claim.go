package ship

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/conductor/conductor/internal/base/secret"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/record"
)

// claimRef names the ref by which a clone tells all others that it has taken a ticket. It is the same here and on the forge, and
// its commit holds no file.
func claimRef(ticket int) string { return fmt.Sprint("refs/conductor/tickets/", ticket) }

// checkClaim reports whether the forge has this clone's claim on a ticket, and leaves one that another clone has claimed.
func (l *forgeRepo) checkClaim(repo source.Member, ticket int) (isOurs bool, err error) {
	there, err := l.pushTo.Look(claimRef(ticket))
	if err == nil && there != "" && there != repo.Resolve(claimRef(ticket)) {
		err = leave(ticket, "another clone has taken it; if that has given it up, `git push %s :%s` frees it", l.pushTo.Name, claimRef(ticket))
	}
	return there != "" && err == nil, err
}

// Claim makes a ticket that [Desk.ReadTicket] has read this clone's. Of two clones that try at once, one gets a [LeftError].
func (d *Desk) Claim(ctx context.Context, ticket *pull.Ticket) error {
	repo := d.repos[slices.IndexFunc(d.repos, func(repo source.Member) bool { return repo.Path == ticket.Repo })]
	l, err := d.connect(ctx, repo, ticket.URL)
	if err != nil {
		return err
	}
	unlock, err := record.LockTickets(d.project)
	if err != nil {
		return err
	}
	defer unlock()
	ref := claimRef(ticket.Number)
	claim := repo.Resolve(ref)
	if claim == "" {
		nothing, err := repo.Edit("", nil)
		if err == nil {
			claim, err = repo.Objects.Commit(string(nothing), fmt.Sprintf("Take ticket %d\n\nClaim: %s", ticket.Number, rand.Text()), time.Now())
		}
		// This clone has the claim first, so that it knows its own after a crash.
		if err := cmp.Or(err, repo.SetRefs(map[string]string{ref: claim})); err != nil {
			return err
		}
	}
	refused := l.pushTo.Create(ref, claim)
	if refused == nil {
		return nil
	}
	isOurs, err := l.checkClaim(repo, ticket.Number)
	if errors.As(err, new(*LeftError)) {
		return errors.Join(err, repo.SetRefs(map[string]string{ref: ""}))
	}
	if isOurs {
		return nil
	}
	return fmt.Errorf("%s takes no ref %s, by which other clones would know that ticket %d is taken: %s",
		l.pushTo.Name, ref, ticket.Number, secret.Redact(refused.Error()))
}
