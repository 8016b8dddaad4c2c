package web

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/record/live"
)

// maxBars is how many of the latest delegations the timeline shows.
const maxBars = 500

// A bar is one delegation on the timeline. Left and Width are per cent.
type bar struct {
	Stage, Title, Took string
	Failed             bool
	Left, Width        float64

	start, end time.Time
}

func fillTimeline(v *view, e *engine.Engine, _ *http.Request) error {
	all, err := entries(e)
	if err != nil {
		return err
	}
	var bars []bar
	for _, entry := range all {
		if entry.Ours() && entry.Get(audit.DelegationField) != "" && entry.Get("Step") != "" {
			bars = append(bars, barOf(entry))
		}
	}
	latest := bars[max(len(bars)-maxBars, 0):]
	v.Name, v.Timeline = "timeline", scale(latest)
	return nil
}

// barOf reads the entry with which a delegation ended.
func barOf(entry audit.Entry) bar {
	milliseconds, _ := strconv.Atoi(entry.Get(audit.DurationField))
	took := time.Duration(milliseconds) * time.Millisecond
	actor, _, _ := strings.Cut(cmp.Or(entry.Get("Agent Type"), entry.Get("Command")), " ")
	return bar{
		Stage:  entry.Get("Stage"),
		Title:  live.Delegation{Unit: entry.Get("Unit"), Actor: actor, Step: entry.Get("Step")}.Title(),
		Took:   took.Round(100 * time.Millisecond).String(),
		Failed: entry.Event == audit.ErrorLogged,
		start:  entry.Time.Add(-took),
		end:    entry.Time,
	}
}

// scale leaves out the times in which no agent ran, since a night's wait at a gate would flatten all else.
func scale(bars []bar) []bar {
	slices.SortStableFunc(bars, func(a, b bar) int { return a.start.Compare(b.start) })
	var busy time.Duration
	var reached time.Time
	offsets := make([]time.Duration, len(bars))
	for i, b := range bars {
		if b.start.After(reached) {
			reached = b.start
		}
		offsets[i] = busy - reached.Sub(b.start)
		if b.end.After(reached) {
			busy += b.end.Sub(reached)
			reached = b.end
		}
	}
	const minWidth = 0.5
	percent := func(d time.Duration) float64 { return float64(d) * (100 - minWidth) / float64(max(busy, 1)) }
	for i, b := range bars {
		bars[i].Left = percent(offsets[i])
		bars[i].Width = max(percent(b.end.Sub(b.start)), minWidth)
	}
	return bars
}
