package gate

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/swarm"
	"github.com/conductor/conductor/internal/rules/writes"
)

// Revision returns what a person's rejection asks for, or why it cannot be had.
func (g Gate) Revision(feedback string, named []string) (history.Revised, error) {
	units, err := g.rejectedUnits(feedback, named)
	if err != nil {
		return history.Revised{}, err
	}
	if missing := g.visit.SkippedNeeds(units); missing != nil {
		return history.Revised{}, refusal.New("that work builds on what was skipped: %s; have it built too, with --unit %s",
			text.List(missing), strings.Join(slices.Concat(missing, units), ","))
	}
	return history.Revised{Units: units, Feedback: feedback}, nil
}

// rejectedUnits are those that the person names with the flag, or else in their words, or else all that were worked on.
func (g Gate) rejectedUnits(feedback string, named []string) ([]string, error) {
	words := strings.FieldsFunc(strings.ToLower(feedback), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Number) && r != '-' && r != '_'
	})
	var all, worked, mentioned []string
	for _, t := range g.covered() {
		all = append(all, t.Name)
		if t.Skipped == "" {
			worked = append(worked, t.Name)
		}
		if slices.Contains(words, strings.ToLower(t.Name)) && !t.Idle() {
			mentioned = append(mentioned, t.Name)
		}
	}
	switch {
	case len(named) > 0:
		return swarm.Match(named, all)
	case len(mentioned) > 0:
		return mentioned, nil
	case len(worked) > 0:
		return worked, nil
	}
	return all, nil
}

// Reject closes the gate, and sends the work back to its lead.
func (g Gate) Reject(revised history.Revised, by audit.Signature) (l writes.List) {
	stage, revisions := g.row.Slug, g.record.Plan.Revisions()+1
	l.Set(state.RevisionsField, strconv.Itoa(revisions))
	l.Log(audit.NewGateRejected(stage, g.bolt, revised.Feedback, revised.Units, by))
	l.Note(stage, audit.NewStageRevising(stage, revisions, revised.Feedback), history.Fact{Revised: &revised})
	return l
}
