package engine

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/gate"
	"github.com/conductor/conductor/internal/rules/history"
)

// Decision is a person's word on a gate.
type Decision struct {
	Person
	// Gate, if set, is the id of the gate that the person saw.
	Gate  string
	Words string
	AsIs  bool
	// Keep names learnings, each as "c1" or "c1:team". Units names those to revise.
	Keep, Units []string
}

// findGate makes sure that a gate is open, and backfills its row if the work is whole and only that is missing.
func (c *change) findGate(id string) error {
	if err := c.focusUnfinished(); err != nil {
		return err
	}
	if id != "" && id != status.GateID(c.Record, c.row.Slug) {
		return Refuse("the gate %s is not the open one; look at `conductor status`, and decide on what it shows", id)
	}
	if open := c.visit.Open(); len(open) > 0 {
		return Refuse("%s has no open gate%s; it waits for `conductor answer %s=…`", c.row.Slug, c.unitsLeft(), open[0].ID)
	}
	if !c.row.Mark.Active() || c.row.Slug == composeHost || c.Space == record.ConveneSpace {
		return Refuse("%s has no open gate; go on with `conductor run`", c.row.Slug)
	}
	recorded := c.row.Mark == state.Awaiting && c.Ledger.Stage(c.row.Slug).Mark == state.Awaiting
	if err := c.begin(true); err != nil {
		return err
	}
	opened := c.visit.Gate
	if opened == nil {
		agenda, err := c.agenda()
		if err != nil {
			return err
		}
		if len(agenda) != 1 || agenda[0].Action != history.OpenGate {
			return Refuse("%s has no open gate, since its work is not finished%s; go on with `conductor run`", c.row.Slug, c.unitsLeft())
		}
		opened, recorded = &history.Opened{Bolt: agenda[0].Bolt}, false
	}
	if !recorded {
		c.openGate(opened.Bolt, c.entry(audit.StageAwaitingApproval).With("Recovered", "true"))
	}
	return nil
}

func (c *change) unitsLeft() string {
	if left := c.visit.Left(); len(left) > 0 && left[0] != "" {
		return " (units left: " + listed(left) + ")"
	}
	return ""
}

// Approve closes the open gate, lands its code, and starts what follows, as one change.
func (e *Engine) Approve(d Decision) error {
	return e.change(func(c *change) error {
		if err := c.findGate(d.Gate); err != nil {
			return err
		}
		bolt := c.visit.Gate.Bolt
		if d.AsIs && !slices.Contains(gate.Options(c.row.Phase, c.Ledger.Stage(c.row.Slug).Rejections[bolt]), gate.AsIs) {
			return Refuse("this gate does not offer Accept as-is, which comes after three rejections and never in Operation; use `conductor approve` or `conductor reject`")
		}
		lacks, lifted := c.guards(bolt)
		if len(lacks) > 0 {
			return refuseLacks(lacks)
		}
		proof, err := c.authorise(d.Person)
		if err != nil {
			return err
		}
		proof.lifted = append(lifted, proof.lifted...)
		return c.approve(d, proof)
	})
}

func refuseLacks(lacks []gate.Lack) error {
	lines := ""
	for _, lack := range lacks {
		lines += "\n  " + lack.String()
	}
	if lifts := gate.Switches[lacks[0].Guard]; lifts != "" {
		lines += "\nTo approve without that evidence, set " + lifts + "=1; the audit will say so."
	}
	return Refuse("evidence is missing, and `conductor run` has it made again:%s", lines)
}

func (c *change) approve(d Decision, proof proof) (err error) {
	v, bolt := c.visit, c.visit.Gate.Bolt
	approved := &history.Approved{Reads: map[string]map[string]string{}, Wrote: map[string]string{}}
	if approved.Landed, err = c.land(); err != nil {
		return err
	}
	prints := status.Fingerprints{Record: c.Record}
	for file, t := range c.artifacts("") {
		if approved.Wrote[file] = prints.Of(file); len(t.Reads) > 0 {
			approved.Reads[t.Name] = t.Reads
		}
	}
	input := cmp.Or(d.Words, "Approve")
	if d.AsIs {
		input = strings.TrimSuffix("Accept as-is: "+d.Words, ": ")
	}
	draft := proof.sign(c.entry(audit.GateApproved).With("User Input", input).Maybe(history.BoltField, bolt))
	remaining := bolt != "" && len(v.Left()) > 0
	if remaining {
		draft.With(history.RemainingField, strconv.Itoa(len(v.Left())))
	}
	if len(approved.Reads) > 0 {
		draft.With(history.InputsField, "hashed")
	}
	if !approved.Landed {
		draft.With(history.CarriedField, v.Landed+" "+v.Tip)
		c.describePullRequest()
	}
	c.note(draft, history.Fact{Approved: approved})
	if err := c.keepLearnings(d.Keep); err != nil || remaining {
		return err
	}
	c.promotePractices(proof)
	c.logCompleted(input, slices.Sorted(maps.Keys(approved.Wrote)))
	return c.moveOn(v.Entered.How == history.Amend)
}

// Reject sends the work at the open gate back to its lead.
func (e *Engine) Reject(d Decision) error {
	if strings.TrimSpace(d.Words) == "" {
		return Misuse("say what should change: conductor reject \"your feedback\"")
	}
	return e.change(func(c *change) error {
		if err := c.findGate(d.Gate); err != nil {
			return err
		}
		bolt := c.visit.Gate.Bolt
		units, err := namedUnits(c.visit.Covered(bolt), d)
		if err != nil {
			return err
		}
		if missing := c.visit.SkippedNeeds(units); missing != nil {
			return Refuse("that work builds on what was skipped: %s; have it built too, with --unit %s", listed(missing), strings.Join(slices.Concat(missing, units), ","))
		}
		proof, err := c.authorise(d.Person)
		if err != nil {
			return err
		}
		revised := &history.Revised{Units: units, Feedback: d.Words}
		if err := c.takeInEdits(revised); err != nil {
			return err
		}
		count, _ := strconv.Atoi(c.State.Get("Revision Count"))
		c.State.Set("Revision Count", strconv.Itoa(count+1))
		c.Log(proof.sign(c.entry(audit.GateRejected).With("Feedback", d.Words).Maybe(history.BoltField, bolt).Maybe("Units", strings.Join(units, ", "))))
		c.note(c.entry(audit.StageRevising).With("Revision count", strconv.Itoa(count+1)).With("Feedback", d.Words), history.Fact{Revised: revised})
		return nil
	})
}

// namedUnits are those that the person names with the flag, or else in their words, or else all that were worked on.
func namedUnits(covered []*history.Track, d Decision) ([]string, error) {
	var all, worked, mentioned []string
	words := strings.FieldsFunc(strings.ToLower(d.Words), func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number) && r != '-' && r != '_' })
	for _, t := range covered {
		if all = append(all, t.Name); t.Skipped == "" {
			worked = append(worked, t.Name)
		}
		if slices.Contains(words, strings.ToLower(t.Name)) && !t.Idle() {
			mentioned = append(mentioned, t.Name)
		}
	}
	switch {
	case len(d.Units) > 0:
		return matchUnits(d.Units, all)
	case len(mentioned) > 0:
		return mentioned, nil
	case len(worked) > 0:
		return worked, nil
	}
	return all, nil
}

func matchUnits(named, known []string) ([]string, error) {
	var units []string
	for _, name := range named {
		at := slices.IndexFunc(known, func(unit string) bool { return strings.EqualFold(unit, strings.TrimSpace(name)) })
		if at < 0 {
			return nil, Misuse("there is no unit %q here; leave out --unit, or choose from: %s", name, listed(known))
		}
		units = append(units, known[at])
	}
	return slices.Compact(slices.Sorted(slices.Values(units))), nil
}
