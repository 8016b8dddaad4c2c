package engine

import (
	"fmt"
	"os"
	"strings"

	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/rules/gate"
)

// Person says how a decision reached the engine.
type Person struct {
	// Via names the place in which a person is present, such as a terminal. Empty means a pipe, which proves nobody.
	Via string
}

// A proof is why a decision counts as a person's.
type proof struct {
	by     string
	lifted []gate.Guard
}

func isLifted(guard gate.Guard) bool { return os.Getenv(gate.Switches[guard]) == "1" }

// authorise is the presence guard. A person who is present is their own turn, which the decision then spends.
func (c *change) authorise(person Person) (proof, error) {
	// A turn that was never spent is over once the person has spoken again, so that one message cannot decide for two intents.
	elsewhere := c.SpokenTo() != "" && c.SpokenTo() != c.ID()
	switch {
	case os.Getenv(process.Marker) != "":
		return proof{}, Refuse("an agent cannot decide for a person; put what you need into your report")
	case person.Via != "":
		c.Log(audit.New(audit.HumanTurn).With("Source", person.Via))
		return proof{by: person.Via}, nil
	case c.Ledger.Presence.Proven(c.engine.settings.Presence == "strict") && !elsewhere || c.blankAudit:
		return proof{by: "a command after a recorded turn"}, nil
	case isLifted(gate.Present):
		return proof{by: "a command", lifted: []gate.Guard{gate.Present}}, nil
	case elsewhere:
		return proof{}, Refuse("presence guard: the person's latest message counts for %s, which was the active intent; decide in a terminal, or make this one active with `conductor run --intent %s` and wait for their next reply", c.SpokenTo(), c.ID())
	}
	return proof{}, Refuse("presence guard: no person has had a turn since the last decision; run this command yourself in a terminal, or decide in the page of `conductor serve`. In a chat with hooks installed, wait for the person's reply")
}

func (p proof) sign(draft *audit.Draft) *audit.Draft {
	return withLifted(draft.With(gate.DecidedBy, p.by), p.lifted)
}

func withLifted(draft *audit.Draft, lifted []gate.Guard) *audit.Draft {
	var names []string
	for _, guard := range lifted {
		names = append(names, fmt.Sprintf("%s (%s)", guard, gate.Switches[guard]))
	}
	return draft.Maybe("Guard Lifted", strings.Join(names, ", "))
}
