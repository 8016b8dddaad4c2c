package engine

import (
	"slices"

	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/shipping"
)

func landedBy(r *record.Record) (changes []code.Change) {
	for _, landing := range r.Ledger.Landings {
		changes = append(changes, landing.Change)
	}
	return changes
}

// Free deletes all that an intent keeps in git, and empties its journal and its caches. It returns the commit that each of its branches was at.
func (e *Engine) Free() (branches map[string]string, err error) {
	err = e.Read(func(r *record.Record) error {
		if branches, err = e.intentRepo(nil).Free(landedBy(r)); err != nil {
			return err
		}
		return r.Tidy()
	})
	return branches, err
}

// Holdings are what an intent keeps in this clone, beside its record.
type Holdings struct {
	// Members are the folders of its other repositories.
	Members, Refs []string
	// Bytes is the size of its journal and its caches.
	Bytes int64
	// HasPersonsCommits is true if a branch of the intent's has commits of a person's that were never approved.
	HasPersonsCommits bool
	// HasUnlanded is true if approved code is not in the working tree, and IsCommitted if there is approved code, and HEAD has all of it.
	HasUnlanded, IsCommitted bool
	// IsMerged is true if the pull request of the project's own repository is known to be merged, with all approved code.
	IsMerged bool
	// HasNoCode is true if no step has left a change to the source.
	HasNoCode bool
}

// Holdings looks at what [Engine.Free] would delete.
func (e *Engine) Holdings() (h Holdings, err error) {
	err = e.Read(func(r *record.Record) error {
		h.Bytes, h.Members = r.Untidy(), r.Ledger.Repos.Members
		repo, approved := e.intentRepo(nil), landedBy(r)
		if h.Refs, err = repo.Refs(); err != nil || len(h.Refs) == 0 {
			return err
		}
		if h.HasUnlanded = !r.Ledger.Unlanded.Empty(); h.HasUnlanded {
			approved = []code.Change{r.Ledger.Unlanded}
		} else if len(approved) > 1 { // A later landing may have changed the lines of an earlier one.
			approved = []code.Change{{From: approved[0].From, To: approved[len(approved)-1].To}}
		}
		h.HasPersonsCommits = repo.HasPersonsCommits(h.Refs)
		h.IsCommitted = len(approved) > 0 && repo.IsCommitted(approved)
		_, visits, err := r.History()
		visits = history.OnlyBegun(visits)
		h.HasNoCode = !slices.ContainsFunc(visits, func(v *history.Visit) bool {
			return len(v.Pieces) > 0 || slices.ContainsFunc(v.Tracks, (*history.Track).Changed)
		})
		h.HasPersonsCommits = h.HasPersonsCommits || slices.ContainsFunc(visits, func(v *history.Visit) bool {
			return slices.ContainsFunc(v.Pieces[v.PiecesApproved:], func(piece history.Piece) bool { return piece.ByHand })
		})
		shipped, _ := r.Shipping() // With a file that cannot be read, nothing is known to be merged.
		h.IsMerged = shipped.IsMerged() && !shipped.Due && !shipping.HasWork(shipping.Batches(visits, shipped.Pushed.Holds, ""))
		return err
	})
	return h, err
}
