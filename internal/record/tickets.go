package record

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/format/state"
)

// A TakenError means that a ticket has an intent already.
type TakenError struct {
	Ticket int
	Intent Intent
}

func (e *TakenError) Error() string {
	return fmt.Sprintf("ticket %d has the intent %s already", e.Ticket, e.Intent.ID())
}

// CheckUntaken returns a [TakenError] if a ticket must not be started on some terms. An intent that was archived, or whose pull request has
// ended, stands in the way only of one that nobody attends, and only until the ticket is taken at a later moment than that.
// isSame tells the ticket from others.
func CheckUntaken(project string, terms pull.Terms, isSame func(pull.Ticket) bool) error {
	for _, intent := range slices.Backward(List(project)) {
		s, _ := intent.Shipping() // Its own commands name a file that cannot be read.
		if s.Ticket == nil || !isSame(*s.Ticket) {
			continue
		}
		if isOver := intent.Archived() || s.HasEnded(); !isOver || terms.IsUnattended && !terms.Taken.After(s.Taken) {
			return &TakenError{s.Ticket.Number, intent}
		}
	}
	return nil
}

// LockTickets keeps other processes from starting an intent for any ticket, until unlock is called.
func LockTickets(project string) (unlock func(), err error) {
	if err := Prepare(project); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(project, layout.Root, ".aidlc-tickets.lock"))
	return func() { _ = lock.Close() }, lock.Lock()
}

// InPlay lists the intents of which [Intent.IsInPlay] holds.
func InPlay(project string) []Intent {
	return slices.DeleteFunc(NotOver(project), func(intent Intent) bool { return !intent.IsInPlay() })
}

// IsInPlay reports whether the intent's ticket is bound for a pull request that has not ended, or its gate has outlasted that.
func (i Intent) IsInPlay() bool {
	s, _ := i.Shipping() // Its own commands name a file that cannot be read.
	return s.IsBound && !i.Archived() && (i.UnderWay() || s.Due || len(s.OpenPulls()) > 0)
}

// AtGate reports whether a gate is open, by the state file alone.
func (i Intent) AtGate() bool {
	file, err := i.plan()
	if err != nil {
		return false
	}
	row, underWay := file.Current()
	return underWay && row.Mark == state.Awaiting
}

// Stamp changes with the intent's state, and with that of its shipping.
func (i Intent) Stamp() [2]stamp.Stamp {
	return [2]stamp.Stamp{stamp.Of(i.Abs(i.Dir() + "/" + StateFile)), stamp.Of(i.ShippingFile())}
}
