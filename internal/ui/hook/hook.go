// Package hook lets a person drive Conductor from a chat in Kiro or Claude Code, whose agent still cannot decide for them.
// Every hook fails open.
package hook

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/presence"
)

const (
	// ownWords starts every prompt that Conductor sends to a chat.
	ownWords = "[conductor]"
	askTool  = "AskUserQuestion"
	// Marks of the chat's current turn, among the intent's local files.
	usedTool = "chat-used-a-tool"
	nudged   = "chat-was-nudged"
)

// Reply is a hook's word to its host.
type Reply struct {
	// Block is the reason to stop the host, and Say is for the chat's context.
	Block, Say string
	Trouble    error
}

type call struct {
	Input
	*engine.Engine
	settings configs.Settings
	reply    Reply
}

var hooks = map[string]func(*call) error{
	"session-start": (*call).sessionStart, "record-human-turn": (*call).recordTurn, "enforce-approval-gate": (*call).enforceGate,
	"write-audit-log": (*call).logWrite, "log-subagent": (*call).logSubagent, "continue-workflow": (*call).nudge, "validate-state": (*call).beforeCompaction,
	"sync-workflow-state": func(c *call) error { return c.Log() },
	"rebuild-stage-graph": func(c *call) error { return c.LoadPack() },
	"session-end": func(c *call) error {
		return c.Log(audit.NewSessionEnded(cmp.Or(c.Reason, "the chat stopped")))
	},
}

// Names lists the hooks.
func Names() []string { return slices.Sorted(maps.Keys(hooks)) }

// Run runs a hook. Inside a delegation, and where there is no workflow, it does nothing.
func Run(name, project, intentName string, input []byte) Reply {
	intent, err := record.Find(project, intentName)
	if err != nil || os.Getenv(process.Marker) != "" {
		return Reply{}
	}
	c := &call{Input: Parse(input)}
	c.settings, _ = configs.Load(project) // A typing error there must not lose a person's turn.
	if c.Engine, err = engine.Attach(intent, c.settings); err != nil {
		return Reply{Trouble: err}
	}
	defer c.Close()
	c.reply.Trouble = hooks[name](c)
	return c.reply
}

func (c *call) sessionStart() error {
	s, err := status.Read(c)
	if err != nil {
		return err
	}
	c.reply.Say = fmt.Sprintf("Conductor: the intent %s is %s", s.ID(), s.Status)
	if s.Stage != "" {
		c.reply.Say += "; " + cmp.Or(s.Need(), "the stage is "+s.Stage)
	}
	c.reply.Say += ". `conductor status` has the details."
	if c.Source == "compact" {
		return nil
	}
	entries := []*audit.Draft{audit.NewSessionStarted(cmp.Or(c.Source, "startup"))}
	if c.Source == "resume" {
		entries[0] = audit.NewSessionResumed(c.Source)
	}
	err = c.Read(func(r *record.Record) error {
		if r.Ledger.Compacted {
			c.reply.Say += " The last chat was compacted. Offer the person a choice: go on with `conductor run`, or do the stage again with `conductor jump " + s.Stage + "`."
			entries = append(entries, audit.NewRecoveryCompleted("Offered to go on or to redo", s.Stage, ""))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return c.Log(entries...)
}

// recordTurn keeps nothing of the prompt, and looks at its opening only to rule out those that programs send.
func (c *call) recordTurn() error {
	opening := text.Clip(c.Prompt, 60)
	if c.Tool != "" && c.Tool != askTool || strings.Contains(opening, ownWords) || strings.HasPrefix(opening, "<task-notification") {
		return nil
	}
	_, _ = os.Remove(c.Local(usedTool)), os.Remove(c.Local(nudged))
	return errors.Join(c.Log(audit.NewHumanTurn("chat")), c.NoteSpokenTo())
}

var forgery = regexp.MustCompile(`hook\W+record-human-turn|` + presence.Switch + `=`)

func (c *call) enforceGate() error {
	if forgery.MatchString(c.Call.Command) {
		c.reply.Block = ownWords + " Only the person's own message is a turn. Ask them, and wait for their reply."
		return nil
	}
	return c.Read(func(r *record.Record) error {
		row, _ := r.State.Current()
		autonomous := row.Phase == "construction" && strings.EqualFold(r.State.Get(history.AutonomyField), history.Autonomous)
		if row.Mark == state.Awaiting && !autonomous && c.Tool != askTool && !r.Ledger.Turns.Proven(c.settings.Presence == "strict") {
			c.reply.Block = ownWords + " The gate of " + row.Slug + " is open, and the person has not spoken since the last decision. Show them the gate, end your turn, and wait for their reply."
		} else if c.MakeLocal() == nil {
			_ = os.WriteFile(c.Local(usedTool), nil, 0o600)
		}
		return nil
	})
}

func (c *call) logWrite() error {
	file, created := c.Written()
	if filepath.IsAbs(file) {
		file, _ = filepath.Rel(c.Project, file)
	}
	file = path.Clean(file)
	if !strings.HasPrefix(file, c.Dir()+"/") || strings.HasPrefix(file, c.Dir()+"/audit/") {
		return nil
	}
	return c.NoteWrite(file, cmp.Or(c.Tool, "chat"), created)
}

func (c *call) logSubagent() error {
	return c.Log(audit.NewChatSubagentCompleted(cmp.Or(c.AgentType, c.Call.Subagent, "unknown"), c.AgentID))
}

func (c *call) nudge() error {
	s, err := status.Read(c)
	if err != nil || s.Status != status.Running || c.Continued || c.Driven() || !stamp.Of(c.Local(usedTool)).Exists() || stamp.Of(c.Local(nudged)).Exists() {
		return err
	}
	if !slices.ContainsFunc(s.Stages, func(stage status.Stage) bool { return stage.State == state.Revising.String() }) {
		c.reply.Block = ownWords + " Work remains in " + s.Stage + ". If the person wants the workflow to go on, run `conductor run`."
		err = os.WriteFile(c.Local(nudged), nil, 0o600)
	}
	return err
}

func (c *call) beforeCompaction() error {
	s, err := status.Read(c)
	if err != nil {
		return err
	}
	validity := "valid"
	if err := record.Examine(c.Intent); err != nil {
		validity = err.Error()
	}
	note := fmt.Sprintf("# Recovery\n\n- **Current Stage**: %s\n- **Status**: %s\n- **State Validity**: %s\n\nGo on with `conductor run`.\n", s.Stage, s.Status, text.Squeeze(validity))
	return errors.Join(os.WriteFile(c.Abs(c.Dir()+"/.aidlc-recovery.md"), []byte(note), 0o644),
		c.Log(audit.NewSessionCompacted(s.Stage, validity)))
}
