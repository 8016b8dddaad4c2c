package gate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/conductor/conductor/internal/base/lazy"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/swarm"
	"github.com/conductor/conductor/internal/rules/writes"
)

// Revision returns what a person's rejection asks for, or why it cannot be had.
// A unit that has written a file which is commented on is revised, whichever other units are named.
func (g Gate) Revision(feedback Feedback, named []string) (history.Revised, error) {
	commented, forAll := g.commentedUnits(feedback)
	units, err := g.rejectedUnits(feedback, named, forAll)
	if err != nil {
		return history.Revised{}, err
	}
	units = slices.DeleteFunc(g.unitNames(), func(name string) bool { return !slices.Contains(units, name) && !slices.Contains(commented, name) })
	if missing := g.visit.SkippedNeeds(units); missing != nil {
		return history.Revised{}, refusal.New("that work builds on what was skipped: %s; have it built too, by naming the units %s",
			text.List(missing), strings.Join(slices.Concat(missing, units), ","))
	}
	revised := feedback.revising(units)
	if writers := g.writers(); len(units) > 1 {
		for i, c := range revised.Comments {
			revised.Comments[i].Units = text.SortedSet(writers[c.Path])
		}
	}
	for _, unit := range units {
		revised.Edited = append(revised.Edited, g.visit.Track(unit).HandEdits(g.record.Folder)...)
	}
	return revised, nil
}

// commentedUnits returns the units that have written the files which are commented on. forAll is true if some of the feedback is
// tied to no unit's file.
func (g Gate) commentedUnits(feedback Feedback) (units []string, forAll bool) {
	writers := g.writers()
	forAll = feedback.Words != ""
	for _, c := range feedback.Comments {
		units = append(units, writers[c.Path]...)
		forAll = forAll || writers[c.Path] == nil
	}
	return units, forAll
}

// rejectedUnits returns the units that the person names or addresses. If there are none, feedback that is for all goes to the
// unit that they were reading, or else to every unit that was worked on.
func (g Gate) rejectedUnits(feedback Feedback, named []string, forAll bool) ([]string, error) {
	if len(named) > 0 {
		return swarm.Match(named, g.unitNames())
	}
	var addressable, worked []string
	for _, t := range g.coveredTracks() {
		if t.Skipped == "" {
			worked = append(worked, t.Name)
		}
		if !t.Idle() {
			addressable = append(addressable, t.Name)
		}
	}
	chosen := addressedUnits(feedback.Words, addressable)
	if feedback.Words == "" || chosen != nil { // Words that address nobody are for all, whomever a comment addresses.
		for _, c := range feedback.Comments {
			chosen = append(chosen, addressedUnits(c.Words, addressable)...)
		}
	}
	switch {
	case len(chosen) > 0 || !forAll:
		return chosen, nil
	case feedback.Reading != "":
		return swarm.Match([]string{feedback.Reading}, g.unitNames())
	case g.visit.Entered.Round != nil && len(g.visit.Entered.Units) > 0:
		return g.visit.Entered.Units, nil
	case len(worked) > 0:
		return worked, nil
	}
	return g.unitNames(), nil
}

var (
	colon       = lazy.MustCompile(`[:：]`)
	inAnAddress = lazy.MustCompile(`\s*(?:[,、&+/]|\s+and\s+)\s*`)
	// beforeAnAddress matches what ends the words to one unit, so that those to the next can start.
	beforeAnAddress = lazy.MustCompile(`[\s,;.!?、。，；！？]+`)
)

// longestAddress bounds the search for an address before each colon.
const longestAddress = 400

// addressedUnits returns the units that feedback speaks to, as in "api, web: …". Feedback that starts in any other way is for all.
func addressedUnits(feedback string, units []string) []string {
	parts := colon().Split(strings.TrimSpace(feedback), -1)
	chosen := namesIn(parts[0], units)
	if len(parts) == 1 || chosen == nil {
		return nil
	}
	for _, part := range parts[1 : len(parts)-1] {
		chosen = append(chosen, namesAtEnd(part[max(0, len(part)-longestAddress):], units)...)
	}
	return chosen
}

// namesAtEnd returns the longest list of units that a text ends with.
func namesAtEnd(words string, units []string) []string {
	for _, gap := range beforeAnAddress().FindAllStringIndex(words, -1) {
		if names := namesIn(words[gap[1]:], units); names != nil {
			return names
		}
	}
	return nil
}

// namesIn reads a list of units, and returns nil if anything else is in it.
func namesIn(list string, units []string) (names []string) {
	for _, written := range inAnAddress().Split(strings.ReplaceAll(list, ", and ", ", "), -1) {
		written = strings.Trim(written, " \t*`\"'-")
		at := slices.IndexFunc(units, func(unit string) bool { return unit != "" && strings.EqualFold(unit, written) })
		if at < 0 {
			return nil
		}
		names = append(names, units[at])
	}
	return names
}

// Reject closes the gate, and sends the work back to its lead.
func (g Gate) Reject(revised history.Revised, by audit.Signature) (l writes.List) {
	stage, revisions := g.row.Slug, g.record.Plan.Revisions()+1
	l.Set(state.RevisionsField, strconv.Itoa(revisions))
	words := revised.Feedback
	if revised.Attempt != 0 {
		words = strings.TrimSpace(fmt.Sprintf("Switched to attempt %d of the contest. %s", revised.Attempt, words))
	}
	l.Log(audit.NewGateRejected(stage, g.bolt, words, revised.Units, by))
	l.Note(stage, audit.NewStageRevising(stage, revisions, words), history.Fact{Revised: &revised})
	return l
}
