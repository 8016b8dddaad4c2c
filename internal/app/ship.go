package app

import (
	"cmp"
	"context"

	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/conduct/ship"
	"github.com/conductor/conductor/internal/format/hint"
	"github.com/conductor/conductor/internal/record/status"
)

// ShipOptions are a person's request to ship or to commit the approved code.
type ShipOptions = ship.Request

// Ship pushes all approved code, and opens or updates its pull requests. say gets what the person should know.
func (i *Intent) Ship(ctx context.Context, o ShipOptions, say func(string)) error {
	return ship.Ship(ctx, i.engine, o, say)
}

// Commit makes the commits that [Intent.Ship] would, in this clone alone.
func (i *Intent) Commit(o ShipOptions, say func(string)) error { return ship.Commit(i.engine, o, say) }

// RewordOptions are a person's own message for a commit at the open gate.
type RewordOptions struct {
	engine.Person
	Message string
	// Gate, if set, is the id of the gate that the person saw. Unit names the commit, if there are several.
	Gate, Unit string
}

// Reword puts a message in place of the lead's. It calls no agent.
func (i *Intent) Reword(o RewordOptions) error {
	return i.engine.Reword(o.Person, o.Gate, o.Unit, o.Message)
}

// Sync reopens a complete intent with all that is new on its pull requests, and makes it the active one.
// It reports whether anything was new.
func (i *Intent) Sync(ctx context.Context, say func(string)) (reopened bool, err error) {
	reopened, err = ship.Sync(ctx, i.engine, true, say)
	if err != nil {
		return false, err
	}
	if !reopened {
		say("There is nothing new to work on for " + i.ID() + ".")
		return false, nil
	}
	return true, i.engine.Resume(Person{}, engine.Request{}, "")
}

// FinishShipping carries out a final approval that ships, if the status s shows one, and returns the status after that.
func (i *Intent) FinishShipping(ctx context.Context, s *status.Status, say func(string)) (*status.Status, error) {
	if !s.ShippingDue || s.Archived || s.Status != status.Completed {
		return s, nil
	}
	if err := ship.Finish(ctx, i.engine, say); err != nil {
		return s, err
	}
	after, err := i.Status()
	return cmp.Or(after, s), err
}

// Refresh has a ticket at its gate meet the forge, as a [Project.Pass] does, and brings the status s up to date. moved is true if the
// workflow has more to do. A forge that cannot be reached is no error, since the gate can be decided without.
func (i *Intent) Refresh(ctx context.Context, observer Observer, s *status.Status) (moved bool, err error) {
	say := func(line string) { observer.Say(hint.For(i.ID(), line)) }
	if moved, err = ship.Look(ctx, i.engine, say); err != nil && ctx.Err() == nil {
		say("The gate may lack what is new on the forge: " + err.Error())
	}
	now, err := i.Status()
	if err == nil {
		*s = *now
	}
	return moved, cmp.Or(err, ctx.Err())
}
