package engine

import (
	"iter"
	"slices"

	"github.com/conductor/conductor/contributions"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/gate"
	"github.com/conductor/conductor/internal/rules/history"
)

// reachGate opens the gate of work that is done, unless a guard sends some of it back.
func (c *change) reachGate(bolt string) error {
	lacks, lifted := c.guards(bolt)
	switch {
	case len(lacks) > 0:
		c.repair(lacks)
	case c.Space == record.ConveneSpace:
		c.adjourn()
	case c.row.Slug == composeHost:
		return c.askToConfirm()
	default:
		c.openGate(bolt, withLifted(c.entry(audit.StageAwaitingApproval), lifted))
	}
	return nil
}

func (c *change) openGate(bolt string, draft *audit.Draft) {
	if c.visit.Swarming {
		c.endSwarm()
	}
	opened := &history.Opened{Bolt: bolt, Edited: map[string]string{}}
	var artifacts []string
	for file, t := range c.artifacts(bolt) {
		if content, _ := c.Read(file); !edits.Same(content, t.Files[file]) {
			opened.Edited[file] = content
		}
		artifacts = append(artifacts, file)
	}
	c.note(draft.With("Artifacts", c.inRecord(artifacts)).Maybe(history.BoltField, bolt), history.Fact{Opened: opened})
}

// artifacts yields the files that a gate covers and that exist.
func (c *change) artifacts(bolt string) iter.Seq2[string, *history.Track] {
	return func(yield func(string, *history.Track) bool) {
		for _, t := range c.visit.Covered(bolt) {
			for _, file := range t.Paths() {
				if _, exists := c.Read(file); exists && !yield(file, t) {
					return
				}
			}
		}
	}
}

// recheckGate withdraws an open gate whose evidence has gone, so that no refusal of a guard is a dead end.
func (c *change) recheckGate() (moved bool) {
	bolt := c.visit.Gate.Bolt
	if lacks, _ := c.guards(bolt); len(lacks) > 0 {
		c.repair(lacks)
		return true
	}
	if c.row.Mark != state.Awaiting {
		c.openGate(bolt, c.entry(audit.StageAwaitingApproval).With("Recovered", "true"))
	}
	return false
}

func (c *change) guards(bolt string) (lacks []gate.Lack, lifted []gate.Guard) {
	v := c.visit
	covered := slices.DeleteFunc(slices.Clone(v.Covered(bolt)), func(t *history.Track) bool { return t.Skipped != "" })
	changed := slices.ContainsFunc(covered, func(t *history.Track) bool { return t.Adopted || len(t.Merges) > 0 && v.Tip != v.Source })
	var evidence []gate.Evidence
	for i, t := range covered {
		shown := gate.Evidence{Unit: t.Name, Cast: v.Cast, Owed: t.Paths()[:len(t.Owed)], Contributions: map[string]string{}, SourceOwed: v.MustChange && !changed && i == 0}
		shown.Found = slices.ContainsFunc(shown.Owed, func(file string) bool {
			_, exists := c.Read(file)
			return exists
		})
		_, shown.Reviewed = t.Ensemble.Review()
		for _, support := range v.Cast.Contributors() {
			if content, exists := c.Read(t.Contribution(support)); !exists {
				shown.Contributions[support] = "is missing: " + t.Contribution(support)
			} else if contributions.Check([]byte(content), support) != nil {
				shown.Contributions[support] = "lacks its own marker on line 1: " + t.Contribution(support)
			}
		}
		evidence = append(evidence, shown)
	}
	return gate.Check(evidence, isLifted)
}

// repair runs the step that owes the first missing evidence again. If that keeps failing, a person is asked.
func (c *change) repair(lacks []gate.Lack) {
	first := lacks[0]
	revised := &history.Revised{Kind: first.Kind, Agent: first.Agent, Guard: true, Feedback: "The gate cannot open: " + first.What + "."}
	for _, lack := range lacks {
		if lack.Kind == first.Kind && lack.Agent == first.Agent {
			revised.Units = append(revised.Units, lack.Unit)
		}
	}
	if len(revised.Units) > 1 {
		revised.Feedback = "The gate cannot open, since this step's files are missing."
	}
	draft := c.errorEntry("open the gate", first.String())
	if c.visit.Gate != nil {
		draft.With(history.WithdrawnField, "true")
	}
	if c.note(draft, history.Fact{Revised: revised}); c.visit.Repairs > c.engine.settings.Retries+len(c.visit.Cast.Contributors()) {
		c.note(c.errorEntry("open the gate", "Running the step again has not helped."),
			history.Fact{Unit: first.Unit, Failed: &history.Failed{Seat: first.Agent, Severity: history.Final, Reason: first.String()}})
	}
}

func (c *change) errorEntry(command, message string) *audit.Draft {
	return c.entry(audit.ErrorLogged).With("Tool", "conductor").With("Command", command).With("Error", message)
}
