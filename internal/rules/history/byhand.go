package history

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/edits"
)

// Edited is a change that a person has made to the tip while its gate was open. It withdraws the gate.
type Edited struct {
	Tree code.Tree `json:"tree"`
	// Message is that of its commit. It is empty for commits that the pull request has already.
	Message string `json:"message,omitempty"`
	Finished
}

// edit makes the change a piece of its own, and has the evidence of a finished track made again with it.
func (v *Visit) edit(t *Track, e *Edited) {
	change := code.Change{From: v.Tip, To: e.Tree}
	v.Pieces = append(v.Pieces, Piece{Change: change, ByHand: true, Message: e.Message})
	v.Tip = e.Tree
	v.Unchecked = true
	v.HasCommits = true
	v.commitsTaken++
	v.Gate = nil

	t.Work = change
	t.Merges = append(t.Merges, e.Finished)
	t.Merged = append(t.Merged, change)
	t.IsEdited = true
	t.wasTold = true // No lead is asked to answer for it.
	t.sensed = false
	t.examined = nil
	t.tries[SensorActor] = Tries{Number: t.tries[SensorActor].Number + 1}
}

// Source reads the trees of an intent.
type Source interface {
	Read(tree code.Tree, file string) string
	ChangedPaths(change code.Change) ([]string, error)
}

// maxEditedFile is the size of the largest file in which a person's lines are followed.
const maxEditedFile = 256 << 10

// HasEditsByHand reports whether a person has changed the visit's source themselves.
func (v *Visit) HasEditsByHand() bool {
	return slices.ContainsFunc(v.Pieces, func(p Piece) bool { return p.ByHand })
}

// EditsByHand returns what a person has changed themselves in the text files of the visit's source, oldest first.
func (v *Visit) EditsByHand(source Source, isWanted func(file string) bool) (found []edits.Edit) {
	for _, piece := range v.Pieces {
		if !piece.ByHand {
			continue
		}
		files, _ := source.ChangedPaths(piece.Change) // A clone that lacks the change cannot tell whose lines are whose.
		for _, file := range files {
			if !isWanted(file) {
				continue
			}
			e := edits.Edit{Path: file, Before: source.Read(piece.From, file), After: source.Read(piece.To, file), Later: piece.later}
			if both := e.Before + e.After; len(both) <= 2*maxEditedFile && utf8.ValidString(both) && !strings.Contains(both, "\x00") {
				found = append(found, e)
			}
		}
	}
	return found
}

// movesAfterEdit returns what is due before a gate can show a person's edit with its evidence.
func (v *Visit) movesAfterEdit() (moves []Move) {
	for _, t := range v.Tracks {
		switch {
		case !t.IsEdited || !t.Finished:
		case v.Policy.Sensors && !t.sensed:
			moves = append(moves, v.job(RunSensors, t, SensorActor, t.Steps))
		default:
			due, _ := v.evidenceMoves(t)
			moves = append(moves, due...)
		}
	}
	return moves
}
