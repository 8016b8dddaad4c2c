package history

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/state"
)

// Disagreement is a gate that two clones have decided differently. It is open again until a person decides for both.
type Disagreement struct {
	Bolt      string
	Decisions [2]Decided
}

// Decided is one clone's decision on a gate.
type Decided struct {
	Event                audit.Event
	Words, Shard, Person string
}

var verbs = map[audit.Event]string{audit.GateApproved: "approved", audit.GateRejected: "rejected", audit.StageSkipped: "skipped"}

func (d Decided) String() string {
	who := strings.TrimSuffix(d.Shard, ".md")
	if name, _, _ := strings.Cut(d.Person, " <"); name != "" {
		who = name + ", in " + who + ","
	}
	return fmt.Sprintf("%s %s it (%q)", who, verbs[d.Event], d.Words)
}

func (s *StageLedger) noteDecision(e audit.Entry) {
	if verbs[e.Event] == "" || e.Get(audit.GateField) == "" {
		return
	}
	gate := e.Get(audit.GateField)
	words := cmp.Or(e.Get(audit.FeedbackField), e.Get(audit.InputField), e.Get(audit.ReasonField))
	now := Decided{Event: e.Event, Words: strings.Clone(words), Shard: e.Shard, Person: strings.Clone(e.Get(audit.PersonField))}
	if earlier, decided := s.decided[gate]; decided && earlier.Event != now.Event && earlier.Shard != now.Shard {
		s.Disagreement = &Disagreement{Bolt: strings.Clone(e.Get(audit.BoltField)), Decisions: [2]Decided{earlier, now}}
	}
	if s.decided == nil {
		s.decided = map[string]Decided{}
	}
	s.decided[strings.Clone(gate)] = now
}

// holdDisagreed keeps the gate open, whatever either clone went on to log.
func (s *StageLedger) holdDisagreed() {
	if s.Disagreement != nil {
		s.Mark = state.Awaiting
		s.Ours = true
	}
}

func (l *Ledger) noteSettlement(e audit.Entry) {
	if slug := e.Get(audit.SettlesField); slug != "" {
		s := l.Stage(slug)
		s.Disagreement = nil
		s.decided = nil
	}
}
