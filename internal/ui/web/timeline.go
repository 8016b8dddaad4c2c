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
	var bars []bar
	for _, entry := range all {
		if entry.Get(audit.DelegationField) == "" || !entry.Ours() || entry.Get("Step") == "" {
			continue
		}
		milliseconds, _ := strconv.Atoi(entry.Get(audit.DurationField))
		took := time.Duration(milliseconds) * time.Millisecond
		agent, _, _ := strings.Cut(cmp.Or(entry.Get("Agent Type"), entry.Get("Command")), " ")
		bars = append(bars, bar{
			Stage: entry.Get("Stage"), Title: live.Delegation{Unit: entry.Get("Unit"), Actor: agent, Step: entry.Get("Step")}.Title(),
			Took: took.Round(100 * time.Millisecond).String(), Failed: entry.Event == audit.ErrorLogged, start: entry.Time.Add(-took), end: entry.Time,
		})
	}
	v.Name, v.Timeline = "timeline", scale(bars[max(len(bars)-maxBars, 0):])
	return err
}

// scale leaves out the times in which no agent ran, since a night's wait at a gate would flatten all else.
func scale(bars []bar) []bar {
	slices.SortStableFunc(bars, func(a, b bar) int { return a.start.Compare(b.start) })
	var busy time.Duration
	var reached time.Time
	for i, b := range bars {
		if b.start.After(reached) {
			reached = b.start
		}
		bars[i].Left, bars[i].Width = float64(busy-reached.Sub(b.start)), float64(b.end.Sub(b.start))
		if b.end.After(reached) {
			busy, reached = busy+b.end.Sub(reached), b.end
		}
	}
	for i := range bars {
		bars[i].Left, bars[i].Width = bars[i].Left*99.5/float64(max(busy, 1)), max(bars[i].Width*99.5/float64(max(busy, 1)), 0.5)
	}
	return bars
}
