package gate

import (
	"time"

	"github.com/conductor/conductor/internal/format/audit"
)

// DecidedBy is the audit field that marks a person's decision, and says where they made it.
const DecidedBy = "Decided By"

// Presence follows, shard by shard, whether a person has had a turn that no decision has spent.
type Presence struct {
	shards map[string]*turns
	count  int
}

type moment struct {
	time  time.Time
	order int
}

type turns struct{ turn, resolution, opening moment }

// Note takes the next audit entry.
func (p *Presence) Note(e audit.Entry) {
	p.count++
	now := moment{e.Time, p.count}
	switch e.Event {
	case audit.HumanTurn:
		p.of(e.Shard).turn = now
	case audit.GateApproved, audit.GateRejected, audit.QuestionAnswered:
		p.of(e.Shard).resolution = now
	case audit.StageSkipped, audit.StageJumped:
		if e.Get(DecidedBy) != "" {
			p.of(e.Shard).resolution = now
		}
	case audit.StageAwaitingApproval, audit.DecisionRecorded:
		if e.Get("Recovered") == "" {
			p.of(e.Shard).opening = now
		}
	}
}

func (p *Presence) of(shard string) *turns {
	if p.shards == nil {
		p.shards = map[string]*turns{}
	}
	if p.shards[shard] == nil {
		p.shards[shard] = &turns{}
	}
	return p.shards[shard]
}

// Proven reports whether a turn follows every resolution and, if strict, every opening.
// Within a shard the order decides; between shards a tie proves nothing.
func (p *Presence) Proven(strict bool) bool {
	for _, own := range p.shards {
		proven := own.turn.order > 0
		for _, other := range p.shards {
			follows := func(m moment) bool {
				return m.order == 0 || other == own && own.turn.order > m.order || other != own && own.turn.time.After(m.time)
			}
			proven = proven && follows(other.resolution) && (!strict || follows(other.opening))
		}
		if proven {
			return true
		}
	}
	return p.count == 0
}
