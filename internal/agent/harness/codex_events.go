package harness

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"github.com/conductor/conductor/internal/agent/fault"
)

type codexTokenCount struct {
	In        int `json:"input_tokens"`
	Cached    int `json:"cached_input_tokens"`
	Out       int `json:"output_tokens"`
	Reasoning int `json:"reasoning_output_tokens"`
}

func (t codexTokenCount) usage() Usage {
	return Usage{TokensIn: t.In, TokensCached: t.Cached, TokensOut: t.Out, TokensReasoning: t.Reasoning}
}

func readCodex(line []byte, s Session) {
	var event struct {
		Type   string
		Thread string `json:"thread_id"`
		Item   struct{ Type, Text, Command, Tool, Query string }
		Error  struct{ Message string }
		Usage  codexTokenCount
	}
	_ = json.Unmarshal(line, &event) // Fields of other shapes stay empty.
	switch item := event.Item; event.Type {
	case "thread.started":
		s.Opened(event.Thread)
	case "item.started", "item.completed":
		if item.Text != "" || item.Type == "error" {
			s.Doing(item.Text)
		} else {
			s.Using(cmp.Or(item.Command, item.Tool, item.Query, item.Type))
		}
	case "turn.completed":
		s.Total(event.Usage.usage())
		s.Finish()
	case "turn.failed":
		s.Fail(fault.Report{Message: event.Error.Message})
	}
}

// readCodexLog catches the failure of a server, whose words would pass for those of a model's outage or login.
func readCodexLog(line []byte, s Session) {
	if _, reason, found := strings.Cut(string(line), "required MCP servers failed to initialize: "); found {
		s.Fail(fault.Report{Kind: fault.NoServer, Message: "it needs the MCP server " + reason})
	}
}

// tallyCodex returns the last total in the journal of a session.
func tallyCodex(journal []byte) Usage {
	var entry struct {
		Payload struct {
			Info struct {
				Total codexTokenCount `json:"total_token_usage"`
			}
		}
	}
	for line := range bytes.Lines(journal) {
		_ = json.Unmarshal(line, &entry) // A line without a total leaves the one before.
	}
	return entry.Payload.Info.Total.usage()
}
