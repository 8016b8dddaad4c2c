package gate

import (
	"errors"
	"slices"

	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/lifecycle"
	"github.com/conductor/conductor/internal/rules/writes"
)

// Open opens a gate whose guards have passed, or were lifted. size is that of its code.
func (g Gate) Open(lifted Lifted, size code.Size) writes.List {
	opening := audit.Opening{Lifted: lifted.Names(), Size: size.String()}
	if opening.Size != "" {
		opening.Evidence = g.InBrief()
	}
	return g.open(opening)
}

// Reopen logs the opening of a gate that is open already, and whose entry or checkbox is missing.
func (g Gate) Reopen() writes.List { return g.open(audit.Opening{Recovered: true}) }

func (g Gate) open(opening audit.Opening) (l writes.List) {
	if g.visit.Swarming {
		l.Log(swarmCompleted(g.visit))
	}
	opened := &history.Opened{Bolt: g.bolt, Edited: map[string]string{}}
	var artifacts []string
	for file, t := range g.artifacts() {
		artifacts = append(artifacts, file)
		if content := g.record.Text(file); !edits.Same(content, t.Files[file]) {
			opened.Edited[file] = content
		}
	}
	opening.Stage = g.row.Slug
	opening.Bolt = g.bolt
	opening.Artifacts = g.record.Within(artifacts)
	l.Note(g.row.Slug, audit.NewGateOpened(opening), history.Fact{Opened: opened})
	return l
}

func swarmCompleted(v *history.Visit) *audit.Draft {
	converged, batches := 0, 0
	for _, t := range v.Tracks {
		batches = max(batches, t.Level)
		if t.Finished {
			converged++
		}
	}
	return audit.NewSwarmCompleted(v.Stage, batches, converged, len(v.Tracks)-converged)
}

// CheckDecidable refuses a decision on a stage that can have no open gate, or on any gate but the one with this id, if that is set.
func (g Gate) CheckDecidable(id string) error {
	switch open := g.visit.Open(); {
	case id != "" && id != g.ID():
		return refusal.New("the gate %s is not the open one; look at %s, and decide on what it shows", id, next.Status)
	case g.Disagreed():
	case len(open) > 0:
		return refusal.New("%s has no open gate%s; it waits for %s", g.row.Slug, g.unitsLeft(), next.Answer.With(open[0].ID+"=…"))
	case !g.row.Mark.Active() || g.row.Slug == lifecycle.ComposeStage || g.record.Convened():
		return refusal.New("%s has no open gate; go on with %s", g.row.Slug, next.Run)
	}
	return nil
}

// ErrOutdated means that a prompt or a page has shown artifacts as they no longer are.
var ErrOutdated = errors.New("an artifact has changed since this gate was shown")

// CheckShown refuses a decision on older text. fingerprint is that of the [Summary] that the person saw, or empty.
func (g Gate) CheckShown(fingerprint string) error {
	if fingerprint != "" && fingerprint != g.Summary().Fingerprint {
		return refusal.New("%w, so nothing was recorded; look at it as it is now, and decide again", ErrOutdated)
	}
	return nil
}

// Backfill opens the gate for a decision, if the work is whole and only the opening is missing. The visit must have begun.
func (g Gate) Backfill() (writes.List, error) {
	if g.Disagreed() && (g.visit.Gate == nil || g.visit.Gate.Bolt != g.bolt) {
		return g.Reopen(), nil
	}
	if g.visit.Gate != nil {
		if g.row.Mark == state.Awaiting && g.stageLedger().Mark == state.Awaiting {
			return writes.List{}, nil
		}
		return g.Reopen(), nil
	}
	agenda := g.visit.Agenda(1)
	at := slices.IndexFunc(agenda, func(m history.Move) bool { return m.Action == history.OpenGate })
	if at < 0 {
		return writes.List{}, refusal.New("%s has no open gate, since its work is not finished%s; go on with %s",
			g.row.Slug, g.unitsLeft(), next.Run)
	}
	return g.For(agenda[at].Bolt).Reopen(), nil
}

func (g Gate) unitsLeft() string {
	if left := g.visit.Left(); len(left) > 0 && left[0] != "" {
		return " (units left: " + text.List(left) + ")"
	}
	return ""
}
