package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/state"
)

func (c *change) rowsOf(phase string, keep func(state.Row) bool) []state.Row {
	return slices.DeleteFunc(slices.Clone(c.State.Rows()), func(row state.Row) bool { return row.Phase != phase || !keep(row) })
}

func (c *change) startPhase(phase string) {
	planned := c.rowsOf(phase, func(row state.Row) bool { return row.Execute })
	c.Log(audit.New(audit.PhaseStarted).With("Phase", phase).With("Stage count", strconv.Itoa(len(planned))).With("Scope", c.State.Get("Scope")))
}

// crossPhases ends one phase and starts another. An empty one is the end of the workflow.
func (c *change) crossPhases(from, to string) {
	completed := c.rowsOf(from, func(row state.Row) bool { return row.Mark == state.Completed })
	c.Log(audit.New(audit.PhaseCompleted).With("From phase", from).With("To phase", cmp.Or(to, "end")).With("Stages completed", strconv.Itoa(len(completed))))
	c.verifyPhase(from, cmp.Or(to, "end"), completed)
	for _, phase := range state.Phases[slices.Index(state.Phases, from)+1:] {
		if phase == to {
			c.startPhase(phase)
			return
		}
		c.Log(audit.New(audit.PhaseSkipped).With("Phase", phase).With("Scope", c.State.Get("Scope")).With("Reason", "None of its stages is due."))
	}
}

// verifyPhase checks that the artifacts which a phase promised exist. It advises, and never blocks.
func (c *change) verifyPhase(from, to string, completed []state.Row) {
	var table string
	var missing []string
	for _, row := range completed {
		for _, file := range c.promised(row) {
			result := "present"
			if _, exists := c.Read(file); !exists {
				result, missing = "MISSING", append(missing, file)
			}
			table += fmt.Sprintf("| %s | %s | %s |\n", row.Slug, c.inRecord([]string{file}), result)
		}
	}
	verdict := "pass"
	if missing != nil {
		verdict = "fail"
	}
	if from != state.Phases[0] {
		c.Write(c.Dir()+"/verification/"+from+".md",
			fmt.Sprintf("# Phase check: %s to %s\n\nResult: %s\n\n| Stage | Artifact | State |\n|---|---|---|\n%s", from, to, verdict, table))
	}
	c.Log(audit.New(audit.PhaseVerified).With("Phase boundary", from+" → "+to).With("Pass/fail", verdict).With("Issues", c.inRecord(missing)))
}

// promised lists what a completed stage owed. Of the units, only those that wrote something count, since the rest were skipped.
func (c *change) promised(row state.Row) []string {
	s := c.engine.pack.Stage(row.Slug)
	if s == nil {
		return nil
	}
	units, _ := c.engine.unitsOf(s) // A graph that is broken stops the stage that needs it.
	var files []string
	for _, unit := range units {
		dir := c.StageDir(row, unit.Name)
		if owed, _ := s.Artifacts(unit.Kind); unit.Name == "" || c.Artifacts(dir) != nil {
			for _, name := range owed {
				files = append(files, dir+"/"+name)
			}
		}
	}
	return files
}
