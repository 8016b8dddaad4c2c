package history

import "github.com/conductor/conductor/internal/format/code"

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
