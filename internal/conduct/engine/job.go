package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/topology"
)

// Job is a delegation, with what the conductor must remember to judge its result.
type Job struct {
	bus.Delegation
	// Place names the job in the intent's history, and Seat is its agent or its kind.
	Place, Seat string
	// Failures counts the retries spent so far. Launched is true for an act that an earlier conductor sent.
	Failures int
	Launched bool
	// Outcome says in a few words what the engine made of the result.
	Outcome string

	action history.Action
	step   topology.Step
	tree   string
	given  map[string]string // The artifacts as the agent gets them.
	edits  []edits.Edit      // The person's, found when the job was made.
	reads  map[string]string
	lists  []*list
	repo   *source.Repo
}

// Serve answers a worker that asks for part of this job's grant. It may be called from any goroutine.
func (j *Job) Serve(want bus.Want) ([]byte, error) {
	if len(want.Hashes) == 0 && j.Commit != "" {
		return j.repo.Pack(j.Commit, want.Has)
	}
	found := map[string][]byte{}
	for _, hash := range want.Hashes {
		at := slices.IndexFunc(j.lists, func(l *list) bool { return l.blobs[hash] != nil })
		if at < 0 {
			return nil, fmt.Errorf("%s is not granted to this delegation", hash)
		}
		found[hash] = j.lists[at].blobs[hash]
	}
	return json.Marshal(found)
}

// Sees lists the record's files that the job is granted beyond the approved work that everyone has.
func (j *Job) Sees() []string {
	var paths []string
	for _, file := range j.Files {
		paths = append(paths, file.Path)
	}
	return paths
}

func (e *Engine) prepare(row state.Row, v *history.Visit, move history.Move) (*Job, error) {
	if err := e.stock(row, v); err != nil {
		return nil, err
	}
	t := cmp.Or(move.Track, &history.Track{Base: v.Tip, Tree: v.Tip})
	j := &Job{Place: move.Place, Failures: move.Attempt.Spent, action: move.Action, step: move.Step, tree: t.Tree, repo: e.repo}
	j.Delegation = bus.Delegation{Stage: row.Slug, Unit: t.Name, Timeout: e.settings.Timeout, Silence: e.settings.Silence, Confined: e.settings.Sandbox.Mode == "required"}
	j.Withheld = e.settings.Effects.Env
	j.share(e.shelf.extras)
	err := e.offerSource(j, v, t)
	if err != nil {
		return nil, err
	}
	switch move.Action {
	case history.RunStep:
		err = e.grantStep(j, v, t, move.Attempt.Note)
	case history.RunSensors:
		j.Seat, j.Step = history.SensorSeat, "sensors"
		j.Commands, err = e.sensorCommands(v, t)
		e.grantFiles(j, t.Paths())
	default:
		if j.Seat, j.Step = history.CheckSeat, "check"; move.Action == history.RunBaseline {
			j.Seat = history.BaselineSeat
		}
		j.Commands = []bus.Command{{Name: "check", Run: e.referee().Check, Again: true}}
	}
	if j.Writable || j.Agent == "" && v.MayChange {
		j.Setup = e.referee().Setup
	}
	// A result counts only for the very files that it was made from.
	basis := []string{e.record.Ledger.UUID, e.ID(), j.Place, j.tree}
	for _, file := range j.Files {
		basis = append(basis, file.Path, text.Hash(file.Data))
	}
	j.ID = text.Digest(basis...)[:12]
	return j, err
}

func (j *Job) share(l *list) {
	if len(l.holds) > 0 {
		j.lists, j.Shared = append(j.lists, l), append(j.Shared, l.hash)
	}
}

func (e *Engine) offerSource(j *Job, v *history.Visit, t *history.Track) (err error) {
	base, tree := t.Base, t.Tree
	j.Commit = e.shelf.offers[[2]string{base, tree}]
	switch {
	case tree == "" || j.Commit != "":
		return nil
	case v.MayChange:
		err = e.recoverTrees(base, tree)
	case e.repo.Resolve(tree) == "":
		// Another clone began the stage. It changes no source, so this clone's own will do.
		tree, err = e.repo.Snapshot()
		base = tree
	}
	if err == nil {
		j.Commit, err = e.repo.Offer(base, tree)
		e.shelf.offers[[2]string{base, tree}] = j.Commit
	}
	return err
}

// Launch records that an act is about to be sent, so that no crash can have it sent twice.
func (e *Engine) Launch(j *Job) error {
	return e.change(func(c *change) error {
		if t, due, err := c.stillDue(j.Place); err != nil || !due || t.Acting != "" {
			return cmp.Or(err, Refuse("the workflow moved on before the plan was carried out; go on with `conductor run`"))
		}
		c.note(c.entry(audit.DecisionRecorded).With("Decision", "Carry out the plan, once").With("Options", "none"), history.Fact{Unit: j.Unit, Acting: j.Place})
		return nil
	})
}

// Cancel gives up a running job, so that its step starts again with the note. It spends no retry.
func (e *Engine) Cancel(place, seat, note string) error {
	return e.change(func(c *change) error {
		t, due, err := c.stillDue(place)
		if err != nil || !due {
			return cmp.Or(err, Refuse("that delegation has already ended; `conductor watch` shows those that run"))
		}
		failed := &history.Failed{Seat: seat, Severity: history.Free, Reason: "Cancelled by the person.", Note: note}
		c.note(c.errorEntry("cancel "+seat, strings.TrimSpace(failed.Reason+" "+note)), history.Fact{Unit: t.Name, Failed: failed})
		return nil
	})
}

// stillDue finds the track of a job that the history still calls for. This is what accepts each result only once.
func (c *change) stillDue(place string) (t *history.Track, due bool, err error) {
	if err := c.focus(); err != nil || c.visit == nil || c.visit.Begun == nil {
		return nil, false, err
	}
	agenda, err := c.agenda()
	at := slices.IndexFunc(agenda, func(move history.Move) bool { return move.Place == place })
	if at < 0 {
		return nil, false, err
	}
	return cmp.Or(agenda[at].Track, &history.Track{}), true, nil
}
