package engine

import (
	"maps"
	"os"
	"slices"

	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/base/secret"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/rules/gate"
	"github.com/conductor/conductor/internal/rules/presence"
	"github.com/conductor/conductor/internal/rules/writes"
)

// Person says how a decision reached the engine.
type Person struct {
	// Via names the place in which a person is present, such as a terminal. Empty means a pipe, which proves nobody.
	Via string
	// Name is set for someone other than the user of this clone, such as an account on a forge.
	Name string
}

// environment is all that the process's variables say. It counts for this process's own commands, whose entries name it.
type environment struct {
	inAgent        bool
	lifted         gate.Lifted
	presenceLifted bool
}

func readEnvironment() environment {
	env := environment{inAgent: os.Getenv(process.Marker) != "", presenceLifted: os.Getenv(presence.Switch) == "1"}
	for _, guard := range slices.Sorted(maps.Keys(gate.Switches)) {
		if os.Getenv(gate.Switches[guard]) == "1" {
			env.lifted = append(env.lifted, guard)
		}
	}
	return env
}

func (e *Engine) caller(person Person) presence.Caller {
	return presence.Caller{
		Via: person.Via, Agent: e.environment.inAgent, Lifted: e.environment.presenceLifted,
		Strict: e.settings.Presence == "strict", Intent: e.ID(), SpokenTo: e.SpokenTo(),
	}
}

func (e *Engine) nameOf(person Person) string {
	if person.Name != "" {
		return person.Name
	}
	return source.Identity(e.Project)
}

// attributed names a person and their reason in the first entry of a move, if it has any. It guards nothing, and spends no turn.
func (e *Engine) attributed(move writes.List, person Person, reason string) writes.List {
	if len(move.Entries) > 0 {
		move.Entries[0].Draft.By(audit.Signature{By: person.Via, Person: e.nameOf(person)}, secret.Redact(reason))
	}
	return move
}

// authorise is the presence guard. A person who is present is their own turn, which the decision then spends.
func (c *change) authorise(person Person) (audit.Signature, error) {
	signature, err := c.turns.Authorise(c.engine.caller(person))
	signature.Person = c.engine.nameOf(person)
	if c.visit != nil {
		signature = c.gate().Sign(signature)
		c.settlesDisagreement = signature.Settles != ""
	}
	if err != nil || person.Via == "" {
		return signature, err
	}
	return signature, c.apply(writes.Log(audit.NewHumanTurn(person.Via)))
}
