package history

import (
	"slices"

	"github.com/conductor/conductor/internal/format/code"
)

// The merge train holds the tracks that have passed the check by themselves, each on top of those before it. The check runs on some of
// its cars. A green car merges with all before it, and a red one is at fault once all before it have merged.

// MergeCheckActor names the job that checks a car.
const MergeCheckActor = "(merge check)"

// A Car is one track's place in the train.
type Car struct {
	Track *Track
	// Own is the track's work as it was coupled. Stacked leads from the tip with all cars before it to that with its work too.
	Own, Stacked code.Change

	// sentAt is when its check was called for, or zero. With isAlone that is the track's own check, since it has been rebased.
	sentAt  int
	isAlone bool
	checked *Checked
}

// Coupled adds cars to the train, and has some checked.
type Coupled struct {
	Cars []CoupledCar `json:"cars,omitempty"`
	// Checks is how many more may run.
	Checks int `json:"checks"`
}

// A CoupledCar is a unit's work on top of the train. Tree is empty if it conflicts with that.
type CoupledCar struct {
	Unit string    `json:"unit"`
	Tree code.Tree `json:"tree,omitempty"`
}

// Train returns the cars, from the one that is next to merge.
func (v *Visit) Train() []*Car { return v.train }

// TrainsEnd is the source on which the next car goes.
func (v *Visit) TrainsEnd() code.Tree {
	if len(v.train) == 0 {
		return v.Tip
	}
	return v.train[len(v.train)-1].Stacked.To
}

// result is nil until the check has seen the car's source.
func (c *Car) result() *Checked {
	if own := c.Track.Check; own != nil && own.Tree == c.Stacked.To {
		return own
	}
	return c.checked
}

func (c *Car) isRunning() bool { return c.sentAt > 0 && c.result() == nil }

func (c *Car) isUntried() bool { return c.sentAt == 0 && c.result() == nil }

// stopsTrain is true of a red car, and of one that needs its own check, which can take in what the setup has changed.
func (c *Car) stopsTrain() bool {
	return c.result() != nil && (!c.result().Green || c.result().BySetup != nil && c.result() == c.checked)
}

// inQuestion returns the cars whose checks are still of use: all before the first that stops the train.
func (v *Visit) inQuestion() (cars []*Car, isStopped bool) {
	if at := slices.IndexFunc(v.train, (*Car).stopsTrain); at >= 0 {
		return v.train[:at], true
	}
	return v.train, false
}

// mergeQueue returns the tracks that need only to merge and are not in the train, those that have waited longest first.
func (v *Visit) mergeQueue() (waiting []*Track) {
	for _, t := range v.Tracks {
		if !v.isQueued(t) || t.car != nil || t.behind != nil || v.next(t, v.stepMoves(t, ""), false) != nil {
			continue
		}
		if _, hasEvidence := v.evidenceMoves(t); hasEvidence {
			waiting = append(waiting, t)
		}
	}
	slices.SortStableFunc(waiting, func(a, b *Track) int { return a.queued - b.queued })
	return waiting
}

func (v *Visit) isQueued(t *Track) bool {
	return t.underWay() && t.queued > 0 && t.Changed() && t.Ensemble.Done() && (t.passed || v.Policy.Check == "") && v.Failure(t) == ""
}

// head returns the one track that may now meet the tip and merge by itself, or nil.
func (v *Visit) head(waiting []*Track) *Track {
	if len(v.train) > 0 {
		if first := v.train[0]; first.isAlone || first.result() != nil {
			return first.Track
		}
		return nil
	}
	if len(waiting) == 0 {
		return nil
	}
	// Work that holds the person's working tree has a commit of that before its own.
	if t := waiting[0]; len(waiting) == 1 || v.Policy.Check == "" || t.checkout != "" || t.Work.From == v.Tip && t.Check.Tree == t.Work.To {
		return t
	}
	return nil
}

// trainMoves returns the checks that are under way, and the merge of several cars that one check has passed.
func (v *Visit) trainMoves() (moves []Move) {
	cars, _ := v.inQuestion()
	// A check that is under way before a green car is waited for, so that the branch has as few unchecked commits as can be.
	if at := slices.IndexFunc(cars, func(c *Car) bool { return !c.isUntried() }); at > 0 && !cars[at].isRunning() {
		moves = append(moves, Move{Action: FinishTogether, Track: cars[at].Track, Cars: cars[:at+1]})
	}
	for i, c := range cars {
		if c.isRunning() && !c.isAlone {
			move := v.job(RunMergeCheck, c.Track, MergeCheckActor, c.sentAt)
			move.Mix, move.Cars = code.Change{From: v.Tip, To: c.Stacked.To}, cars[:i+1]
			moves = append(moves, move)
		}
	}
	return moves
}

// coupleMove returns the move that adds the waiting tracks and starts checks, if one is due. Each free slot gets a check. With none,
// only one runs at a time, for all that have come meanwhile.
func (v *Visit) coupleMove(waiting []*Track, free int) (move Move, isDue bool) {
	cars, isStopped := v.inQuestion()
	if !slices.ContainsFunc(cars, (*Car).isRunning) {
		free = max(free, 1)
	}
	move = Move{Action: Couple, Checks: free}
	for _, t := range waiting {
		if isStopped || t.checkout != "" { // That one waits for an empty train, and so do those after it.
			break
		}
		move.Cars = append(move.Cars, &Car{Track: t, Own: t.Work})
	}
	return move, free > 0 && (move.Cars != nil || len(v.toTry(free)) > 0)
}

// toTry picks at most so many cars to check, evenly spread. Before a car that stops the train they close in on the one at fault.
// Otherwise they follow all checks under way, and end with the last car.
func (v *Visit) toTry(most int) (picked []*Car) {
	cars, isStopped := v.inQuestion()
	from := len(cars)
	for from > 0 && cars[from-1].isUntried() {
		from--
	}
	untried := cars[from:]
	count, ends := min(most, len(untried)), len(untried)
	parts := count
	if isStopped {
		parts, ends = count+1, ends+1
	}
	for i := 1; i <= count; i++ {
		picked = append(picked, untried[i*ends/parts-1])
	}
	return picked
}

func (v *Visit) couple(c *Coupled) (err error) {
	for _, added := range c.Cars {
		switch t := v.byUnit[added.Unit]; {
		case t == nil || t.car != nil || !v.isQueued(t):
			err = notDue("the unit %q does not wait to merge", added.Unit)
		case added.Tree != "":
			v.addCar(t, added.Tree)
		case len(v.train) > 0:
			t.behind = v.train[len(v.train)-1]
		default:
			t.current = false
		}
	}
	for _, car := range v.toTry(c.Checks) {
		car.sentAt = v.clock
	}
	return err
}

func (v *Visit) addCar(t *Track, tree code.Tree) {
	t.car = &Car{Track: t, Own: t.Work, Stacked: code.Change{From: v.TrainsEnd(), To: tree}}
	t.current = true
	v.train = append(v.train, t.car)
}

func (v *Visit) checkCar(t *Track, checked Checked) error {
	if t.car == nil || t.car.Stacked.To != checked.Tree {
		return notDue("the unit %q has no such place in the merge train", t.Name)
	}
	v.results.noteCheck(checked)
	t.car.checked = &checked
	delete(t.tries, MergeCheckActor)
	return nil
}

// meetTip follows the rebase of a track that waits to merge. What the train has found out about its new source becomes its own check.
func (v *Visit) meetTip(t *Track) {
	if len(v.train) == 0 && v.isQueued(t) && v.Policy.Check != "" {
		v.addCar(t, t.Work.To)
	}
	switch c := t.car; {
	case c == nil || c.Stacked != t.Work:
	case c.checked != nil && c.checked.BySetup == nil:
		v.check(t, *c.checked)
	default:
		c.sentAt, c.isAlone, c.checked = v.clock, true, nil
	}
}

// trimTrain drops the cars that have merged, and cuts the train at the first that no longer holds what it was coupled with.
func (v *Visit) trimTrain() {
	var kept []*Car
	on, isCut := v.Tip, false
	for _, c := range v.train {
		t := c.Track
		if kept == nil && t.Finished && t.Work == c.Stacked {
			t.car = nil
			continue
		}
		if isCut = isCut || !v.isQueued(t) || c.Stacked.From != on || t.Work != c.Own && t.Work != c.Stacked; isCut {
			t.car = nil
			continue
		}
		kept, on = append(kept, c), c.Stacked.To
	}
	hasChanged := len(kept) != len(v.train)
	v.train = kept
	if cars, isStopped := v.inQuestion(); isStopped {
		for _, c := range kept[len(cars)+1:] {
			c.sentAt = 0 // Its job is cancelled, and a key is never used again.
		}
	}
	for i := 0; hasChanged && i < len(v.Tracks); i++ {
		if t := v.Tracks[i]; t.behind != nil && t.behind.Track.car != t.behind {
			t.behind, t.current = nil, false
		}
	}
}

// emptyTrain is for a policy under which the cars may not be fit to merge.
func (v *Visit) emptyTrain() {
	v.train = nil
	for _, t := range v.Tracks {
		t.car, t.behind = nil, nil
	}
}
