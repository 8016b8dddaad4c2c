package ship

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/live"
)

// A pull request is looked at often while it is fresh, and seldom once it has been quiet, to spare the forge's rate limit.
const (
	shortestPause = 5 * time.Second
	longestPause  = 5 * time.Minute
)

func pauseAfter(quiet time.Duration) time.Duration {
	return min(max(quiet/10, shortestPause), longestPause)
}

// Follow has a [Look] at each intent of a project whenever that may have news, until ctx ends.
// say gets each piece of news about an intent once.
func Follow(ctx context.Context, project string, settings configs.Settings, say func(intent record.Intent, line string)) {
	followed := map[record.Intent]*follower{}
	poller := record.IntentPoller{Project: project}
	var open []record.Intent // The intents that have a forge to look at, whether or not their records change.
	for ticks := time.Tick(time.Second); ctx.Err() == nil; {
		due := open
		for _, intent := range poller.Next() {
			if !slices.Contains(due, intent) {
				due = append(due, intent)
			}
		}
		open = nil
		for _, intent := range due {
			if followed[intent] == nil {
				followed[intent] = &follower{intent: intent, settings: settings, say: say}
			}
			if followed[intent].visit(ctx) {
				for _, other := range followed { // Their base has moved.
					other.looked = time.Time{}
				}
			}
			if followed[intent].pending {
				open = append(open, intent)
			}
		}
		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
}

type follower struct {
	intent   record.Intent
	settings configs.Settings
	say      func(record.Intent, string)

	files           [2]stamp.Stamp
	changed, looked time.Time
	said            map[string]bool
	// pending is true while it has an open pull request, is to be shipped, or has a ticket at a gate.
	pending bool
}

// visit reports whether it has found the intent's pull request merged.
func (f *follower) visit(ctx context.Context) (isMerged bool) {
	files := f.intent.Stamp()
	if files != f.files {
		f.changed = time.Now()
		f.looked = time.Time{}
	}
	if !files[1].Exists() || time.Since(f.looked) < pauseAfter(time.Since(f.changed)) {
		return false
	}
	before, err := f.intent.Shipping()
	open, isAtGate := len(before.OpenPulls()) > 0, before.IsBound && f.intent.AtGate()
	f.pending = (open || before.Due || isAtGate) && !f.intent.Archived()
	saidBefore := f.said
	f.said = map[string]bool{}
	sayOnce := func(line string) {
		f.said[line] = true
		if !saidBefore[line] {
			f.say(f.intent, line)
		}
	}
	if err == nil && f.pending && (before.Due || isAtGate || !f.intent.UnderWay()) {
		err = f.look(ctx, sayOnce)
	}
	if err != nil && ctx.Err() == nil {
		sayOnce(err.Error())
	}
	f.files, f.looked = files, time.Now() // A change that came meanwhile has another look follow at once.
	after, _ := f.intent.Shipping()
	return after.IsMerged() && !before.IsMerged()
}

func (f *follower) look(ctx context.Context, say func(string)) error {
	e, err := engine.Open(f.intent, f.settings)
	if err != nil {
		live.News(f.intent).Set(next.Of(err))
		return err
	}
	defer e.Close()
	_, err = Look(ctx, e, say)
	return err
}

// Look does all for an intent that the forge calls for, and that needs nobody to ask: it ships what is approved, tends a ticket at its
// gate, and syncs an open pull request. What it finds is kept as the intent's news, and said if that lacked it. moved is true if the workflow has more to do.
func Look(ctx context.Context, e *engine.Engine, say func(string)) (moved bool, err error) {
	var news next.Advice
	known := strings.Split(live.News(e.Intent).Read().Text, "\n")
	sayAndKeep := func(line string) {
		if news.Add(next.Read(line)); !slices.Contains(known, line) {
			say(line)
		}
	}
	s, err := e.Shipping()
	switch {
	case err != nil:
	case len(s.OpenPulls()) > 0 && !e.UnderWay():
		moved, err = Sync(ctx, e, false, sayAndKeep)
	case s.Due:
		err = Finish(ctx, e, sayAndKeep)
	case s.IsBound && e.AtGate():
		moved, err = Tend(ctx, e, sayAndKeep)
	}
	if err != nil && ctx.Err() == nil {
		news.Add(next.Of(err))
	}
	live.News(e.Intent).Set(news)
	return moved, err
}
