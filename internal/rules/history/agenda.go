package history

import (
	"fmt"
	"path"
	"slices"

	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/decision"
	"github.com/conductor/conductor/topology"
)

// Action is a kind of move.
type Action string

// The jobs for a worker.
const (
	RunStep     Action = "step"
	RunCheck    Action = "check"
	RunSensors  Action = "sensors"
	RunBaseline Action = "baseline"
	// RunCrossCheck runs the check on a mix of the old and the new code, and RunOldLint the linters on the old code.
	RunCrossCheck Action = "cross-check"
	RunOldLint    Action = "old-lint"
	RunProof      Action = "proof"
	RunHooks      Action = "hooks"
	// RunAttemptCheck runs the check on one attempt of a contest.
	RunAttemptCheck Action = "attempt-check"
	// RunMergeCheck runs it on a car of the merge train.
	RunMergeCheck Action = "merge-check"
)

// The moves that the conductor makes itself.
const (
	Start  Action = "start"
	Defer  Action = "defer"
	Rebase Action = "rebase"
	// Couple adds cars to the merge train and has some checked, and FinishTogether merges several that have passed one check.
	Couple         Action = "couple"
	FinishTogether Action = "finish-together"
	// MergeIn brings in what has changed while the work waited.
	MergeIn Action = "merge-in"
	// Examine reads the diff of a track's work, and Tell has its lead fix or explain what the evidence shows.
	Examine Action = "examine"
	Tell    Action = "tell"
	// Join adds the tests of proofs that have turned green to the source.
	Join Action = "join"
	// ExamineAttempts reads the diffs of a contest's attempts, Rank orders them, and Choose makes the winner the track's work.
	ExamineAttempts Action = "examine-attempts"
	Rank            Action = "rank"
	Choose          Action = "choose"
	Halt            Action = "halt"
	Finish          Action = "finish"
	Ask             Action = "ask"
	OpenGate        Action = "open-gate"
	SkipStage       Action = "skip-stage"
)

// Move is something that is due.
type Move struct {
	Action Action
	// Track is nil for a move of the whole stage.
	Track *Track
	// Key names a job within the intent: the same after a restart, and never used for another.
	Key string
	// Actor is a job's agent or, if no agent runs it, its name.
	Actor    string
	Step     topology.Step
	Tries    Tries
	Question topology.Question
	// Bolt is the unit whose own gate opens.
	Bolt string
	// Mix is the source of a move that is not about its track's own, such as a job that makes evidence.
	Mix code.Change
	// Proof is the one that the job runs.
	Proof topology.Proof
	// Cars are those of the merge train that the move is about, and Checks is how many a Couple may start.
	Cars   []*Car
	Checks int
}

// Unit names the move's track, and is empty if it has none.
func (m Move) Unit() string {
	if m.Track == nil {
		return ""
	}
	return m.Track.Name
}

// Job reports whether the move needs a worker.
func (m Move) Job() bool { return m.Key != "" }

// Agenda returns what is due, with at most so many tracks under way at once.
// It is empty only while a gate or a question waits for a person.
// Questions are put only when nothing else can move, so that a person gets them together. Only a failed Bolt asks at once.
func (v *Visit) Agenda(slots int) []Move {
	if len(v.waited) > 0 && v.SkipReason == "" && v.Gate == nil {
		return []Move{{Action: MergeIn, Track: v.waited[0]}}
	}
	return v.agenda(slots, "")
}

// GoesOn reports whether other Bolts have work to do while the open questions wait, all of which are about failures.
func (v *Visit) GoesOn() bool {
	holds := func(q *decision.Question) bool { return q.Topic != decision.Failure }
	return v.Bolts() && !slices.ContainsFunc(v.Open(), holds) && slices.ContainsFunc(v.Agenda(1), Move.needsNobody)
}

func (m Move) needsNobody() bool { return m.Action != Ask }

// Due returns the job with a key, if it is on the agenda. Its actor, if known, spares listing the rest of a large round.
func (v *Visit) Due(key, actor string, slots int) (Move, bool) {
	agenda := v.agenda(slots, actor)
	if at := slices.IndexFunc(agenda, func(m Move) bool { return m.Key == key }); at >= 0 {
		return agenda[at], true
	}
	return Move{}, false
}

// agenda is [Visit.Agenda] once the person's changes are merged in, which does not outdate the jobs that run meanwhile.
// With an actor, it leaves out the steps of the agents who work side by side with that one.
func (v *Visit) agenda(slots int, actor string) []Move {
	switch {
	case v.SkipReason != "":
		return []Move{{Action: SkipStage}}
	case v.Gate != nil:
		return v.JobsAtGate()
	}
	due := v.stageMoves()
	if due == nil {
		due = v.trackMoves(slots, actor)
	}
	if v.Policy.EarlyCheck != "" && v.Baseline == nil {
		due = append(v.checkTip(), due...)
	}
	if slices.ContainsFunc(due, Move.needsNobody) {
		due = slices.DeleteFunc(due, func(m Move) bool { return m.Action == Ask && (m.Question.Topic != decision.Failure || !v.Bolts()) })
	}
	open := v.Open()
	if len(due) == 0 && len(open) == 0 {
		return v.gateMoves("")
	}
	return slices.DeleteFunc(due, func(m Move) bool { return slices.ContainsFunc(open, m.asks) })
}

// asks reports whether the move would put this question.
func (m Move) asks(q *decision.Question) bool {
	return q.Key == m.Question.Key && (m.Track == nil || q.Unit == m.Track.Name)
}

// AskAbout is the move that puts one of the conductor's own questions. The track may be nil.
func AskAbout(t *Track, topic topology.Topic) Move {
	return Move{Action: Ask, Track: t, Question: topology.Question{Key: string(topic), Topic: topic}}
}

// oneByOne reports whether each Bolt has a gate of its own.
func (v *Visit) oneByOne() bool {
	return v.Bolts() && len(v.Tracks) > 1 && v.Mode != Autonomous && v.Entered.How != Amend
}

// stageMoves returns what holds all tracks back: a question, the check of existing code, or a Bolt's gate.
func (v *Visit) stageMoves() []Move {
	standing := v.standing()
	if kind := decision.Holding(standing); kind != nil {
		return []Move{AskAbout(nil, kind.Topic)}
	}
	if standing.BeforeFirstBolt() && v.Policy.Check != "" && v.Baseline == nil {
		return v.checkTip()
	}
	if at := slices.IndexFunc(v.Tracks, (*Track).awaitsGate); at >= 0 && v.oneByOne() {
		return v.gateMoves(v.Tracks[at].Name)
	}
	return nil
}

func (v *Visit) trackMoves(slots int, actor string) (moves []Move) {
	room, waiting := max(slots, 1), v.mergeQueue()
	head := v.head(waiting)
	if v.oneByOne() {
		room = 1
	}
	for _, t := range v.Tracks {
		if !t.underWay() {
			continue
		}
		due := v.next(t, v.stepMoves(t, actor), t == head)
		moves = append(moves, due...)
		if working := len(due) > 0 && due[0].Action != Ask; working || v.oneByOne() {
			room--
		}
	}
	ofTrain := v.trainMoves()
	moves, room = append(moves, ofTrain...), room-len(ofTrain)
	if slices.ContainsFunc(moves, func(m Move) bool { return !m.Job() && (m.Track == head || m.Action == FinishTogether) }) {
		return moves // What can start, and what the train needs, depends on that.
	}
	starts := v.starts(room)
	if couple, isDue := v.coupleMove(waiting, room-len(starts)); isDue {
		return append(moves, couple)
	}
	return append(moves, starts...)
}

// starts returns the tracks that can start, at most so many.
func (v *Visit) starts(room int) (moves []Move) {
	// The walking skeleton goes first even if it has dependencies: it is the thin slice through them.
	if skeleton := v.byUnit[v.Skeleton]; v.oneByOne() && v.Mode == "" && skeleton != nil && !skeleton.Over() {
		if skeleton.Started {
			return nil
		}
		return []Move{{Action: Start, Track: skeleton}}
	}
	for _, t := range v.Tracks {
		if len(moves) < room && t.canStart() {
			moves = append(moves, Move{Action: Start, Track: t})
		}
	}
	return moves
}

// next is one track's way: build, proofs, hooks, check, evidence, review, merge. It returns nothing for a track that waits in the merge queue.
func (v *Visit) next(t *Track, steps []Move, head bool) []Move {
	one := func(action Action) []Move { return []Move{{Action: action, Track: t}} }
	changed, built := t.Changed(), t.Ensemble.Built()
	switch failed := v.Failure(t) != ""; {
	case failed && len(steps) > 0 && t.onlyAgentsFailed(v.Policy.Retries):
		return steps // The rest of the round.
	case failed && !t.Halted:
		return one(Halt)
	case failed:
		ask := AskAbout(t, decision.Failure)
		ask.Question.OffersContest = v.MustChange && t.Ensemble.MayContest()
		return []Move{ask}
	case t.Ensemble.InContest():
		return v.contestMoves(t, steps)
	case !built && len(steps) > 0:
		return steps
	case !built:
		return append(v.proofMoves(t), v.questionMoves(t)...)
	case len(t.ToJoin()) > 0:
		return one(Join)
	case v.declinesToChange(t):
		return []Move{AskAbout(t, decision.NoChange)}
	case changed && v.Policy.AskCheck:
		return []Move{AskAbout(t, decision.Check)}
	case changed && t.Work.From != v.Tip && (head || !t.current):
		return one(Rebase)
	case changed && v.owesHooks(t):
		return []Move{v.job(RunHooks, t, HooksActor, t.hookRuns)}
	case changed && v.Policy.Check != "" && (!t.passed || head && t.Check.Tree != t.Work.To):
		return []Move{v.job(RunCheck, t, CheckActor, t.checks)}
	case v.Policy.Sensors && !t.sensed:
		return []Move{v.job(RunSensors, t, SensorActor, t.Steps)}
	}
	switch moves, hasEvidence := v.evidenceMoves(t); {
	case !hasEvidence:
		return moves
	case len(steps) > 0:
		return steps
	case head || !changed:
		return one(Finish)
	}
	return nil
}

// declinesToChange reports whether the lead of a stage that must change source has changed none, and has said why.
func (v *Visit) declinesToChange(t *Track) bool {
	owed := v.MustChange && !v.Policy.ChangeOptional && len(v.Tracks) == 1 && !t.Adopted
	return owed && !t.Changed() && len(t.Merges) == 0 && t.Summary != ""
}

func (v *Visit) stepMoves(t *Track, actor string) []Move {
	if step, due := t.Ensemble.StepOf(actor); due && v.mayTry(t, step) {
		return []Move{v.stepMove(t, step)}
	}
	var moves []Move
	for _, step := range t.Ensemble.Steps() {
		if v.mayTry(t, step) {
			moves = append(moves, v.stepMove(t, step))
		}
	}
	return moves
}

func (v *Visit) mayTry(t *Track, step topology.Step) bool {
	return t.tries[actorOf(step)].Spent <= v.Policy.Retries
}

func (v *Visit) stepMove(t *Track, step topology.Step) Move {
	move := v.job(RunStep, t, actorOf(step), step.Round)
	move.Step = step
	return move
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

func (v *Visit) job(action Action, t *Track, actor string, round int) Move {
	try := t.tries[actor]
	return Move{Action: action, Track: t, Actor: actor, Tries: try, Key: v.key(t.Name, actor, round, try)}
}

// key is part of a delegation's id, by which a conductor knows the work that an earlier one sent. Its form must stay.
func (v *Visit) key(unit, actor string, round int, try Tries) string {
	return fmt.Sprintf("%s/%d/%s/%s/%d/%d", v.Stage, v.Number, unit, actor, round, try.Number)
}

// StepKey is the part of a move's key that all attempts at its step share, until a person cancels one.
func (m Move) StepKey() string {
	return fmt.Sprint(path.Dir(m.Key), "/", m.Step.Kind, "/", m.Tries.Cancels)
}
