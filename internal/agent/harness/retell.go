package harness

import (
	"encoding/json"
	"strings"

	"github.com/conductor/conductor/internal/agent/fault"
	"github.com/conductor/conductor/internal/base/lazy"
)

// The kinds of things that a transcript holds.
const (
	Said   = "said"
	Called = "called"
	Failed = "failed"
	// Printed is a run of lines that are no events.
	Printed = "printed"
)

// A Happening is one thing that an agent has said or done.
type Happening struct{ Kind, Text string }

// eventOrPart matches an event, or a part of one that another stream or the limit of a transcript has cut. A part says nothing.
var eventOrPart = lazy.MustCompile(`^\{"|"\w+":["{\[]`)

// Retell reads what an agent has printed as its words and its calls of tools, and leaves its other events out. A transcript does
// not say which program wrote it, but no two write the same events.
func Retell(transcript string) []Happening {
	t := &teller{calls: map[string]int{}}
	readers := []func([]byte, Session){t.readUpdate}
	for _, cli := range Known {
		if cli.Read != nil {
			readers = append(readers, cli.Read)
		}
	}
	for line := range strings.Lines(transcript) {
		event := []byte(line)
		if !eventOrPart().Match(event) {
			t.add(Printed, line, true)
			continue
		}
		t.isPiece = strings.Contains(line, `"delta":true`) || strings.Contains(line, `"agent_message_chunk"`)
		for before, i := t.added, 0; i < len(readers) && t.added == before; i++ {
			readers[i](event, t)
		}
	}
	var all []Happening
	for _, h := range t.all {
		if words := strings.Trim(strings.Join(h.pieces, ""), "\n"); strings.TrimSpace(words) != "" {
			all = append(all, Happening{h.kind, words})
		}
	}
	return all
}

// readUpdate reads a message of an agent that speaks ACP.
func (t *teller) readUpdate(line []byte, s Session) {
	var message struct {
		Params struct {
			Update struct {
				SessionUpdate, Title, ToolCallID string
				RawInput                         toolInput
				Content                          struct{ Text string }
			}
		}
		Error struct{ Message string }
	}
	_ = json.Unmarshal(line, &message) // Fields of other shapes stay empty.
	switch update := message.Params.Update; {
	case update.SessionUpdate == "agent_message_chunk":
		s.Doing(update.Content.Text)
	case update.SessionUpdate == "tool_call":
		s.Using(update.Title)
		if len(t.all) > 0 && t.all[len(t.all)-1].kind == Called {
			t.calls[update.ToolCallID] = len(t.all) - 1
		}
	case message.Error.Message != "":
		s.Fail(fault.Report{Message: message.Error.Message})
	}
	about := message.Params.Update.RawInput.String()
	if at, isKnown := t.calls[message.Params.Update.ToolCallID]; isKnown && !strings.Contains(strings.Join(t.all[at].pieces, ""), about) {
		t.all[at].pieces = append(t.all[at].pieces, " "+about)
	}
}

// A teller is a [Session] that only keeps what a person would read.
type teller struct {
	all []told
	// added counts all that was heard, and isPiece is true while an event is read that holds only a part of a message.
	added   int
	isPiece bool
	// calls holds the place of each call that an ACP agent may yet say more of, by its id.
	calls map[string]int
}

type told struct {
	kind   string
	pieces []string
}

func (t *teller) add(kind, words string, continues bool) {
	if words == "" {
		return
	}
	t.added++
	last := len(t.all) - 1
	switch isSameKind := last >= 0 && t.all[last].kind == kind; {
	case isSameKind && continues:
		t.all[last].pieces = append(t.all[last].pieces, words)
	case !isSameKind || len(t.all[last].pieces) > 1 || t.all[last].pieces[0] != words: // Some tell of a call as it starts, and again as it ends.
		t.all = append(t.all, told{kind, []string{words}})
	}
}

func (t *teller) Doing(words ...string) { t.add(Said, strings.Join(words, " "), t.isPiece) }
func (t *teller) Using(words ...string) {
	t.add(Called, strings.TrimSpace(strings.Join(words, " ")), false)
}
func (t *teller) Fail(r fault.Report)  { t.add(Failed, r.Message, false) }
func (t *teller) Abort(r fault.Report) { t.Fail(r) }
func (*teller) Opened(string)          {}
func (*teller) Lacks(...string)        {}
func (*teller) Count(Usage)            {}
func (*teller) Total(Usage)            {}
func (*teller) Finish()                {}
func (*teller) Suspect(fault.Report)   {}
func (*teller) Retrying(fault.Report)  {}
