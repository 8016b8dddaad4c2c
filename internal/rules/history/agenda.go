package history

import (
	"fmt"
	"slices"

	"github.com/conductor/conductor/topology"
)

// Action is a kind of move.
type Action int

// The actions. Those up to RunBaseline are jobs for a worker; the rest the conductor does itself.
const (
	RunStep Action = iota
	RunCheck
	RunSensors
	RunBaseline
	Start
	Defer
	Rebase
	TakeIn
	Halt
	Finish
	Ask
	OpenGate
	SkipStage
)

// Move is something that is due.
type Move struct {
	Action Action
	Track  *Track
	// Place names a job within the intent: the same after a restart, and never used for another.
	Place    string
	Step     topology.Step
	Attempt  Attempt
	Question topology.Question
	// Bolt is the unit whose own gate opens.
	Bolt string
}

// Job reports whether the move needs a worker.
func (m Move) Job() bool { return m.Action <= RunBaseline }

// Policy is what the agenda needs to know from outside the visit.
type Policy struct {
	Retries int
	// Slots limits how many tracks are under way at once.
	Slots int
	// Check is true if there is a check to run, and AskCheck if a person has yet to say whether there is.
	Check, AskCheck bool
	// Proposed is true if a check can be proposed for the source as it was when the stage began.
	Proposed bool
	// Sensors is true if the stage has sensors that need a worker.
	Sensors bool
}

// Agenda returns what is due. It is empty only while a gate or a question waits for a person.
// Questions are put only when nothing else can move, so independent work finishes first.
func (v *Visit) Agenda(p Policy) []Move {
	switch {
	case v.SkipReason != "":
		return []Move{{Action: SkipStage}}
	case v.Gate != nil:
		return nil
	case len(v.mended) > 0:
		return []Move{{Action: TakeIn, Track: v.mended[0]}}
	}
	moves, asks, held := v.beforeBolts(p)
	if !held {
		moves, asks = v.trackMoves(p)
	}
	open := v.Open()
	switch {
	case len(moves) > 0:
		return moves
	case len(asks) > 0 || len(open) > 0:
		return slices.DeleteFunc(asks, func(m Move) bool {
			return slices.ContainsFunc(open, func(q *Question) bool {
				return q.Key == m.Question.Key && (m.Track == nil || q.Unit == m.Track.Name)
			})
		})
	}
	return []Move{{Action: OpenGate}}
}

func ask(t *Track, topic topology.Topic) Move {
	return Move{Action: Ask, Track: t, Question: topology.Question{Key: string(topic), Topic: topic}}
}

// oneByOne reports whether each Bolt has a gate of its own.
func (v *Visit) oneByOne() bool {
	return v.Bolts() && len(v.Tracks) > 1 && v.Mode != Autonomous && v.Entered.How != Amend
}

// beforeBolts holds the Bolts back for what must come first: the check of existing code, a Bolt's gate, the choice of autonomy.
func (v *Visit) beforeBolts(p Policy) (moves, asks []Move, held bool) {
	if !v.Bolts() {
		return nil, nil, false
	}
	untouched := !slices.ContainsFunc(v.Tracks, func(t *Track) bool { return t.Started || t.Steps > 0 || t.Adopted })
	switch {
	case !v.Existing || !untouched:
	case p.AskCheck && p.Proposed:
		return nil, []Move{ask(nil, NoCheck)}, true
	case p.Check && v.Baseline == nil:
		return []Move{{Action: RunBaseline, Place: v.place("", BaselineSeat, 0, v.baseline)}}, nil, true
	case p.Check && !v.Baseline.Green && !v.goOnRed:
		return nil, []Move{ask(nil, RedStart)}, true
	}
	if !v.oneByOne() {
		return nil, nil, false
	}
	if at := slices.IndexFunc(v.Tracks, func(t *Track) bool { return t.Finished && !t.Approved }); at >= 0 {
		return []Move{{Action: OpenGate, Bolt: v.Tracks[at].Name}}, nil, true
	}
	if v.Mode == "" && len(v.Left()) > 0 && slices.ContainsFunc(v.Tracks, func(t *Track) bool { return t.Approved }) {
		return nil, []Move{ask(nil, Autonomy)}, true
	}
	return nil, nil, false
}

func (v *Visit) trackMoves(p Policy) (moves, asks []Move) {
	room, head := max(p.Slots, 1), v.queueHead(p)
	if v.oneByOne() {
		room = 1
	}
	for _, t := range v.Tracks {
		if !t.Started || t.Over() {
			continue
		}
		due := v.next(t, p, t == head)
		waits := len(due) > 0 && due[0].Action == Ask
		if waits {
			asks = append(asks, due...)
		} else {
			moves = append(moves, due...)
		}
		if !waits && len(due) > 0 || v.oneByOne() {
			room--
		}
	}
	// The walking skeleton goes first even if it has dependencies: it is the thin slice through them.
	if skeleton := v.byUnit[v.Skeleton]; v.oneByOne() && v.Mode == "" && skeleton != nil && !skeleton.Over() {
		if !skeleton.Started {
			moves = append(moves, Move{Action: Start, Track: skeleton})
		}
		return moves, asks
	}
	for _, t := range v.Tracks {
		if room > 0 && !t.Started && !t.Over() && !slices.ContainsFunc(t.needs, func(need *Track) bool { return !need.Over() }) {
			moves, room = append(moves, Move{Action: Start, Track: t}), room-1
		}
	}
	return moves, asks
}

// queueHead is the one track that may merge next.
func (v *Visit) queueHead(p Policy) *Track {
	var head *Track
	for _, t := range v.Tracks {
		ready := t.Started && !t.Over() && t.queued > 0 && t.Tree != t.Base && (t.passed || !p.Check) && t.Ensemble.Done()
		if ready && t.Failure(p.Retries) == "" && (head == nil || t.queued < head.queued) {
			head = t
		}
	}
	return head
}

// next is one track's way: build, check, review, merge. It returns nothing for a track that waits in the merge queue.
func (v *Visit) next(t *Track, p Policy, head bool) []Move {
	one := func(action Action) []Move { return []Move{{Action: action, Track: t}} }
	job := func(action Action, seat string, round int) []Move {
		return []Move{{Action: action, Track: t, Attempt: t.tries[seat], Place: v.place(t.Name, seat, round, t.tries[seat])}}
	}
	steps, changed, built := v.stepMoves(t, p), t.Tree != t.Base, t.Ensemble.Built()
	switch failed := t.Failure(p.Retries) != ""; {
	case failed && len(steps) > 0 && t.failure == "" && t.setbacks <= p.Retries && t.tries[CheckSeat].Spent <= p.Retries:
		return steps // The rest of the round.
	case failed && !t.Halted:
		return one(Halt)
	case failed:
		return []Move{ask(t, Failure)}
	case !built && len(steps) > 0:
		return steps
	case !built:
		return v.questionMoves(t)
	case changed && p.AskCheck:
		return []Move{ask(t, NoCheck)}
	case changed && t.Base != v.Tip && (head || !t.current):
		return one(Rebase)
	case changed && p.Check && (!t.passed || head && t.Check.Tree != t.Tree):
		return job(RunCheck, CheckSeat, t.checks)
	case p.Sensors && !t.sensed:
		return job(RunSensors, SensorSeat, t.Steps)
	case len(steps) > 0:
		return steps
	case head || !changed:
		return one(Finish)
	}
	return nil
}

func (v *Visit) stepMoves(t *Track, p Policy) []Move {
	var moves []Move
	for _, step := range t.Ensemble.Steps() {
		if try := t.tries[step.Agent]; try.Spent <= p.Retries {
			moves = append(moves, Move{Action: RunStep, Track: t, Step: step, Attempt: try, Place: v.place(t.Name, step.Agent, step.Round, try)})
		}
	}
	return moves
}

func (v *Visit) questionMoves(t *Track) []Move {
	var moves []Move
	for _, q := range t.Ensemble.Questions() {
		if v.Mode == Autonomous && q.Topic != topology.Consent {
			return []Move{{Action: Defer, Track: t, Question: q}}
		}
		moves = append(moves, Move{Action: Ask, Track: t, Question: q})
	}
	return moves
}

func (v *Visit) place(unit, seat string, round int, try Attempt) string {
	return fmt.Sprintf("%s/%d/%s/%s/%d/%d", v.Stage, v.Number, unit, seat, round, try.Number)
}
