package rulestest

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"strings"
	"testing"

	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/transcript"
	"github.com/conductor/conductor/internal/format/pack"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/rules/gate"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/lifecycle"
	"github.com/conductor/conductor/internal/rules/moves"
	"github.com/conductor/conductor/internal/rules/writes"
)

// Script is the state of one transcript, and the line that it has reached.
type Script struct {
	*Record
	*transcript.Line
	Pack *pack.Pack
	// Slots is how many tracks may be under way, and Hints are for the questions.
	Slots int
	Hints moves.Hints

	// conflicts are those that the next rebase meets.
	conflicts history.Conflicts
	quiet     bool
}

// Commands are what a transcript can say, by name.
type Commands map[string]func(*Script)

// Run runs a package's transcripts. They have the commands of this package, and their own.
// With the argument "writes", any command prints what it puts into the record.
func Run(t *testing.T, own Commands) {
	all := Commands{
		"stage": (*Script).Begin, "policy": policy, "fact": fact, "file": file, "remove": remove, "original": original, "clone": clone,
		"done": done, "fails": fails, "check": check, "sensed": sensed, "conflict": conflict, "play": (*Script).Play,
		"answer": answer, "approve": approve, "reject": reject, "due": (*Script).Settle,
	}
	maps.Copy(all, own)
	transcript.Walk(t, func(*testing.T) transcript.Commands {
		s, commands := &Script{}, transcript.Commands{}
		for name, command := range all {
			commands[name] = func(l *transcript.Line) {
				s.Line = l
				command(s)
			}
		}
		return commands
	})
}

// Text returns the value of one of the line's arguments.
func (s *Script) Text(name string) string { return s.Line.Text(name) }

// List returns the values of one of the line's arguments.
func (s *Script) List(name string) []string { return s.Line.List(name) }

// Printf adds to the output, with paths as short as a transcript writes them.
func (s *Script) Printf(format string, args ...any) {
	words := fmt.Sprintf(format, args...)
	if s.Record != nil {
		words = strings.ReplaceAll(words, s.Dir()+"/", "")
	}
	if !s.quiet {
		s.Line.Printf("%s", words)
	}
}

// Quietly does something that the transcript is not about.
func (s *Script) Quietly(do func()) {
	s.quiet = true
	do()
	s.quiet = false
}

// PrintJSON prints a value as a program would get it.
func (s *Script) PrintJSON(value any) {
	data, err := json.Marshal(value)
	s.Must(err)
	s.Printf("%s", data)
}

// Failed prints an error with its kind, and reports whether there was one.
func (s *Script) Failed(err error) bool {
	switch {
	case refusal.Is(err):
		s.Printf("refused: %v", err)
	case refusal.IsMisuse(err):
		s.Printf("misuse: %v", err)
	case err != nil:
		s.Printf("error: %v", err)
	}
	return err != nil
}

// Write puts a rule's writes into the record.
func (s *Script) Write(l writes.List) {
	described, err := s.Apply(l)
	s.Must(err)
	if s.Has("writes") {
		for _, line := range described {
			s.Printf("%s", line)
		}
	}
}

// Path returns the whole path of a file that a transcript names from the intent's folder.
func (s *Script) Path(file string) string { return path.Join(s.Dir(), file) }

// Current returns the stage that is under way, and its visit.
func (s *Script) Current() (state.Row, *history.Visit) {
	row, _ := s.Plan.Current()
	v, err := s.Visit(row.Slug)
	s.Must(err)
	return row, v
}

// Gate is that of the stage under way.
func (s *Script) Gate() gate.Gate {
	row, v := s.Current()
	return gate.Of(s.Snapshot, row, v)
}

// Workflow is the record with the script's pack.
func (s *Script) Workflow() lifecycle.Workflow {
	return lifecycle.Workflow{Snapshot: s.Snapshot, Pack: s.Pack}
}

// Moves are those of the stage under way.
func (s *Script) Moves() moves.Stage {
	_, v := s.Current()
	return moves.Stage{Record: s.Snapshot, Visit: v}
}
