package app

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/ship"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/record"
)

// HandOverOptions name the tickets on which agents are to work with nobody there. The rest of the options hold for each.
type HandOverOptions struct {
	StartOptions
	// Tickets are as in [StartOptions]. With Label, they are all open ones that have it.
	Tickets []string
	Label   string
	// DryRun only says what would become of each.
	DryRun bool

	// skips, if set, is asked of each ticket before it is read.
	skips func(ticket string) bool
}

// HandOver starts one intent for each ticket, bound for a pull request, and returns those with the ones that the tickets had already.
// One that is closed or is someone else's is named to say, and left. One that fails holds up no other, and is in the error.
func (p Project) HandOver(ctx context.Context, o HandOverOptions, say func(string)) (intents []record.Intent, err error) {
	if err := errors.Join(p.checkHarness(), p.checkAttempts(o.Attempts)); err != nil {
		return nil, err
	}
	h := handOver{HandOverOptions: o, project: p, common: o.request(), say: say}
	h.common.Terms = pull.Terms{IsBound: true, IsUnattended: true}
	if h.desk, err = ship.OpenDesk(p.Dir, p.Settings, h.common, say); err != nil {
		return nil, err
	}
	defer h.desk.Close()
	if o.Label != "" {
		if o.Tickets, err = h.desk.Labelled(ctx, o.Label); err != nil {
			return nil, err
		}
		if len(o.Tickets) == 0 {
			say(fmt.Sprintf("No open ticket has the label %q.", o.Label))
		}
	}
	var failures []error
	for _, ticket := range o.Tickets {
		if o.skips != nil && o.skips(ticket) {
			continue
		}
		intent, err := h.take(ctx, ticket)
		if taken, isTaken := errors.AsType[*record.TakenError](err); isTaken {
			intent = taken.Intent
		}
		switch {
		case ctx.Err() != nil:
			return intents, ctx.Err()
		case errors.As(err, new(*record.TakenError)) && o.Label != "" && !o.DryRun: // Each pass would say so again.
		case errors.As(err, new(*record.TakenError)), errors.As(err, new(*ship.LeftError)):
			say(text.Capitalise(err.Error()) + ".")
		case err != nil && !slices.ContainsFunc(failures, func(f error) bool { return f.Error() == err.Error() }):
			failures = append(failures, err)
		}
		if intent != (record.Intent{}) && !slices.Contains(intents, intent) {
			intents = append(intents, intent)
		}
	}
	return intents, errors.Join(failures...)
}

type handOver struct {
	HandOverOptions
	project Project
	desk    *ship.Desk
	say     func(string)
	// common is what all requests share. It has its targets once the first ticket has needed them.
	common Request
}

func (h *handOver) take(ctx context.Context, ticket string) (none record.Intent, err error) {
	request, err := h.desk.ReadTicket(ctx, ticket, h.Label, h.common)
	if err != nil {
		return none, err
	}
	if request.Targets == nil {
		if err := findFooting(ctx, h.desk, &request, h.Here); err != nil {
			return none, err
		}
		h.common.Targets, h.common.Starts = request.Targets, request.Starts
	}
	// A request that cannot start must not keep other clones from its ticket.
	preview, why, err := h.project.Preview(request)
	if err != nil {
		return none, err
	}
	preview.Close()
	if h.DryRun {
		h.say("It would be started. " + why)
		return none, nil
	}
	if err := h.desk.Claim(ctx, request.Ticket); err != nil {
		return none, err
	}
	intent, err := h.project.Start(request, h.say)
	if err != nil {
		return none, fmt.Errorf("ticket %d: %w", request.Ticket.Number, err)
	}
	defer intent.Close()
	return intent.Intent, nil
}

// HandedOver lists the intents that nobody attends, and that may still have work to do.
func (p Project) HandedOver() []record.Intent {
	return slices.DeleteFunc(record.InPlay(p.Dir), func(intent record.Intent) bool {
		s, _ := intent.Shipping() // It was read a moment ago.
		return !s.IsUnattended
	})
}
