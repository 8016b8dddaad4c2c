package engine

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/secret"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/grant"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/gate"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/shipping"
	"github.com/conductor/conductor/internal/rules/writes"
)

// A ShipState is all that the record knows of the code that may leave the machine.
type ShipState struct {
	pull.Shipping
	// Visits are all of the intent's, oldest first. Entered also has the rounds of review that were dropped before they began.
	Visits, Entered []*history.Visit
	// Check is the intent's, or empty.
	Check   string
	Request string
	Naming  pull.Naming
	// Identity tells the intent from any other, and Ref keeps the commits that are made for its pull request.
	Identity, Ref string
	// Approved leads from the working tree that the approved code last met to that code. Begun is the commit that the work builds on.
	Approved code.Change
	Begun    string
	// Members are the folders of the intent's other repositories, and Commit is where its branch stands.
	Members  []string
	Commit   string
	Finished bool
	// Starts are the commits that the work builds on, by the folders of their repositories. It is nil for work on the working tree.
	Starts map[string]string
	// Gate is set if the last gate is open, and has code.
	Gate *LastGate
}

// A LastGate is an open gate whose approval ends the workflow.
type LastGate struct {
	ID    string
	Visit *history.Visit
}

// AsApproved returns the state as it would be once its gate is approved.
func (o ShipState) AsApproved() ShipState {
	v := o.Gate.Visit
	withGate := func(visits []*history.Visit) []*history.Visit {
		return append(slices.DeleteFunc(slices.Clone(visits), func(other *history.Visit) bool { return other.Key() == v.Key() }), v.AsApproved())
	}
	o.Visits, o.Entered = withGate(o.Visits), withGate(o.Entered)
	o.Approved = v.Landing()
	return o
}

func lastGateOf(r *record.Record, visits []*history.Visit) *LastGate {
	row, underWay := r.State.Current()
	key := (&history.Visit{Stage: row.Slug, Number: r.Ledger.Stage(row.Slug).Visits}).Key()
	at := slices.IndexFunc(visits, func(v *history.Visit) bool { return v.Key() == key })
	if !underWay || at < 0 || r.State.Parked() {
		return nil
	}
	v := visits[at]
	if g := gate.Of(r.Snapshot(), row, v); v.Gate != nil && g.IsLast() && !v.Landing().Empty() && v.Entered.Round == nil {
		return &LastGate{ID: g.ID(), Visit: v}
	}
	return nil
}

// ShipState returns what has been approved and pushed for the intent, and what is still due. It refuses an archived intent, and a
// caller that is an agent.
func (e *Engine) ShipState() (o ShipState, err error) {
	if e.environment.inAgent {
		return o, refusal.New("an agent cannot send code anywhere; put what you need into your report")
	}
	err = e.Read(func(r *record.Record) (err error) {
		if err := e.workflow().CheckNotArchived(); err != nil {
			return err
		}
		if o.Shipping, err = pull.Read(r.Folder()); err != nil {
			return err
		}
		o.Request = r.State.Request()
		o.Finished = r.State.Finished()
		o.Begun = r.Ledger.Branch.Base
		o.Members = r.Ledger.Repos.Members
		o.Commit = r.Ledger.Branch.Commit
		o.Identity = r.Ledger.UUID + r.ID()
		o.Ref = e.intentRepo(nil).ShippedRef()
		o.Naming = namingOf(r, o.Shipping)
		o.Check = e.workflow().Referee(e.settings).Check
		_, o.Entered, err = r.History()
		o.Visits = history.OnlyBegun(o.Entered)
		o.Approved = history.ApprovedCode(o.Visits, r.Ledger)
		o.Starts = r.Ledger.Starts
		o.Gate = lastGateOf(r, o.Visits)
		return err
	})
	return o, err
}

func namingOf(r *record.Record, s pull.Shipping) pull.Naming {
	return pull.Naming{Intent: r.Name, Slug: r.Slug(), Scope: r.State.Get("Scope"), Issue: cmp.Or(s.Ticket, &pull.Ticket{}).Number}
}

// CheckOf has a grantor of the caller's make a job that runs the intent's check on some source.
func (e *Engine) CheckOf(grantor *grant.Grantor, tree code.Tree) (job *grant.Job, err error) {
	err = e.Read(func(r *record.Record) error {
		_, visits, err := r.History()
		if err != nil {
			return err
		}
		v := visits[slices.IndexFunc(visits, func(v *history.Visit) bool { return len(v.Pieces) > 0 })]
		job, err = grantor.CheckOf(e.workflow(), v, tree)
		return err
	})
	return job, err
}

// MayShip refuses a decision to ship that [Engine.AllowShipping] would refuse. It records nothing.
func (e *Engine) MayShip(person Person, options pull.Options) error {
	return e.Read(func(r *record.Record) error {
		s, err := pull.Read(r.Folder())
		if err == nil && needsTurn(s, options) {
			_, err = r.Ledger.Turns.Authorise(e.caller(person))
		}
		return err
	})
}

// needsTurn is false for a decision that has not been carried out yet, unless more is now to leave the machine.
func needsTurn(s pull.Shipping, options pull.Options) bool {
	return !s.Due || options.WithMine && !s.WithMine || options.AsIs && !s.AsIs
}

// AllowShipping records a person's decision to ship, with its options.
func (e *Engine) AllowShipping(person Person, options pull.Options) error {
	return e.change(func(c *change) error {
		s, err := pull.Read(c.tx.Folder())
		if err != nil {
			return err
		}
		if needsTurn(s, options) {
			signature, err := c.authorise(person)
			if err := c.applyOrErr(writes.Log(audit.NewShippingAllowed(signature)), err); err != nil {
				return err
			}
		}
		return c.editShipping(func(s *pull.Shipping) { s.Due, s.Options = true, options })
	})
}

// NoteShipping records progress, together with some entries and refs.
func (e *Engine) NoteShipping(edit func(*pull.Shipping), with writes.List) error {
	return e.change(func(c *change) error { return c.applyOrErr(with, c.editShipping(edit)) })
}

// BeginReviewRound reopens the workflow with what its pull request has sent back.
func (e *Engine) BeginReviewRound(round *history.ReviewRound, visits []*history.Visit, patch string) error {
	return e.change(func(c *change) error {
		if err := c.applyOrErr(c.workflow().BeginReviewRound(round, visits, patch)); err != nil {
			return err
		}
		return c.editShipping(func(s *pull.Shipping) {
			s.Due, s.Options = false, pull.Options{} // Whatever is unpushed now waits for the round's gate.
			if s.IsBound {
				s.MergesMet = record.CountMerged(e.Project)
			}
		})
	})
}

// markDue has approved work shipped. An earlier --with-mine or --as-is was not given for this work.
func (c *change) markDue() error {
	return c.editShipping(func(s *pull.Shipping) { s.Due, s.WithMine, s.AsIs = true, false, false })
}

// shipIfBound has the work of a workflow that has just ended shipped, if it is bound for a pull request, or has one that is open.
func (c *change) shipIfBound() error {
	s, err := pull.Read(c.tx.Folder())
	if err != nil || len(s.OpenPulls()) == 0 && (!c.engine.isBound() || c.tx.Ledger.Unlanded.To == "") {
		return err
	}
	return c.markDue()
}

func (c *change) editShipping(edit func(*pull.Shipping)) error {
	s, err := pull.Read(c.tx.Folder())
	if err != nil {
		return err
	}
	edit(&s)
	var l writes.List
	l.Write(c.tx.Dir()+"/"+pull.ShippingFile, s.String())
	return c.apply(l)
}

// Reword puts a person's own message in place of the lead's, for a commit at the open gate. It calls no agent, and spends no turn.
func (e *Engine) Reword(person Person, gateID, unit, message string) error {
	message, err := cleanMessage(message)
	if err != nil {
		return err
	}
	return e.changeStage(func(c *change) error {
		if err := c.findGate(Decision{Gate: gateID}); err != nil {
			return err
		}
		if _, err := c.tx.Ledger.Turns.Authorise(e.caller(person)); err != nil {
			return err
		}
		passed, err := e.passMessage(message)
		if err != nil {
			return err
		}
		return c.applyOrErr(c.gate().Reword(unit, passed, source.Identity(e.Project)))
	})
}

const maxMessage = 32 << 10

func cleanMessage(message string) (string, error) {
	message = secret.Redact(strings.TrimSpace(text.Decode([]byte(message))))
	if message == "" || len(message) > maxMessage || strings.ContainsRune(message, 0) {
		return "", refusal.Misuse("give a message of at most %d KB of text, such as \"fix: round the total\"", maxMessage>>10)
	}
	return message, nil
}

// passMessage signs off a message of the person's own, and has their hook see it.
func (e *Engine) passMessage(message string) (string, error) {
	repos, err := e.workspace.Open()
	if err != nil {
		return "", err
	}
	own := repos.Parts()[0]
	if name, email := own.Committer(); e.settings.SignOff {
		message = shipping.SignedOff(message, name, email)
	}
	if !e.settings.Hooks {
		return message, nil
	}
	if message, err = own.PassMessage(message); errors.Is(err, source.ErrRefusedByHook) {
		return "", refusal.New("the message was not taken, since %w", err)
	}
	return message, err
}
