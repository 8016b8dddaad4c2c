package app

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/conduct/ship"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/live"
)

const (
	// labelInterval is how often a server asks which tickets have the label.
	labelInterval = 10 * time.Second
	// rereadInterval is how often it reads again one that it has seen, to spare the forge's rate limit.
	rereadInterval = 5 * time.Minute
)

// takeLabelled hands over each ticket as it gets the label of the settings, until ctx ends.
func (p Project) takeLabelled(ctx context.Context, observer Observer) {
	if p.Settings.Intake.Label == "" {
		return
	}
	read, said := map[string]time.Time{}, map[string]bool{}
	sayOnce := func(line string) {
		if !said[line] {
			said[line] = true
			observer.Say(line)
		}
	}
	for ticks := time.Tick(labelInterval); ctx.Err() == nil; {
		before := read
		read = map[string]time.Time{} // A ticket whose label comes off, and on again, is read at once.
		_, err := p.HandOver(ctx, HandOverOptions{Label: p.Settings.Intake.Label, skips: func(ticket string) bool {
			isRecent := time.Since(before[ticket]) < rereadInterval
			if read[ticket] = before[ticket]; !isRecent {
				read[ticket] = time.Now()
			}
			return isRecent
		}}, sayOnce)
		if err != nil && ctx.Err() == nil {
			sayOnce("Not all tickets with the label were taken, so that is tried again: " + err.Error())
			maps.DeleteFunc(read, func(ticket string, at time.Time) bool { return !at.Equal(before[ticket]) })
		}
		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
}

// settling is how long the tickets must have been still before they are compared and summed up.
const settling = 3 * time.Second

// watchTickets holds the tickets against each other after each change, and has them summed up, until ctx ends.
func (p Project) watchTickets(ctx context.Context, n notifier) {
	poller := record.IntentPoller{Project: p.Dir}
	inPlay := map[record.Intent][3]stamp.Stamp{}
	var changed time.Time
	for ticks := time.Tick(time.Second); ctx.Err() == nil; {
		for _, intent := range slices.AppendSeq(poller.Next(), maps.Keys(inPlay)) {
			files := intent.Stamp()
			now := [3]stamp.Stamp{files[0], files[1], stamp.Of(string(live.Stop(intent)))}
			if before, wasInPlay := inPlay[intent]; now != before && (wasInPlay || intent.IsInPlay()) {
				inPlay[intent], changed = now, time.Now()
			}
		}
		if !changed.IsZero() && time.Since(changed) > settling {
			changed = time.Time{}
			maps.DeleteFunc(inPlay, func(intent record.Intent, _ [3]stamp.Stamp) bool { return !intent.IsInPlay() })
			if _, err := ship.Compare(ctx, p.Dir, p.Settings); err != nil && ctx.Err() == nil {
				n.observer.Say("The tickets could not be held against each other: " + err.Error())
			}
			n.sumUp(ctx, p.HandedOver())
		}
		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
}
