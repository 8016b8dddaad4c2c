// Package live is how a running conductor shows its work to other processes: small files that stay out of git.
package live

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/record"
)

const (
	boardFile   = "live.json"
	workersFile = layout.Root + "/.aidlc-workers.json"
)

// Board is what an intent's conductor is doing now.
type Board struct {
	Delegations []Delegation
	Workers     []wire.Worker
}

// Delegation is one job that is due or running.
type Delegation struct {
	ID, Key, Actor    string
	Stage, Unit, Step string
	// Ticket is set where the jobs of several tickets are shown together.
	Ticket string `json:"-"`
	// Worker and Since are empty until a worker has started the job.
	Worker   string
	Since    time.Time
	Activity string
	// Waits says why the job cannot start, if that is for more than a free slot.
	Waits string
	// Sees are the files that it is granted beyond the approved work, and Writes those that it owns.
	Sees, Writes []string
}

// Title names the job in a few words.
func (d Delegation) Title() string {
	who := text.ShortName(d.Actor) + " " + d.Step
	if strings.HasPrefix(d.Actor, "(") {
		who = strings.Trim(d.Actor, "()")
	}
	if d.Unit != "" {
		who = d.Unit + ": " + who
	}
	return strings.TrimSpace(d.Ticket + " " + who)
}

// Write replaces an intent's board.
func Write(intent record.Intent, board Board) { write(intent.Local(boardFile), board) }

// WriteWorkers shows the workers of a conductor that serves a whole project, and may have no intent to drive.
func WriteWorkers(project string, workers []wire.Worker) {
	write(filepath.Join(project, workersFile), Board{Workers: workers})
}

// ReadWorkers returns what WriteWorkers last wrote.
func ReadWorkers(project string) []wire.Worker {
	return read(filepath.Join(project, workersFile)).Workers
}

// A board is only for show, so nothing waits for the disk.
func write(file string, board Board) {
	data, _ := json.Marshal(board)
	if os.WriteFile(file+".next", data, 0o600) == nil {
		_ = os.Rename(file+".next", file)
	}
}

func read(file string) (board Board) {
	data, _ := os.ReadFile(file)
	_ = json.Unmarshal(data, &board) // A conductor that has just started has none.
	return board
}

// Clear removes an intent's board.
func Clear(intent record.Intent) { _ = os.Remove(intent.Local(boardFile)) }

// Read returns an intent's board, and whether a conductor is running the intent.
func Read(intent record.Intent) (board Board, driven bool) {
	if !intent.Driven() {
		return board, false
	}
	return read(intent.Local(boardFile)), true
}

// DelegationsWithPrefix returns an intent's delegations whose id starts with prefix, and whether a conductor is running the intent.
func DelegationsWithPrefix(intent record.Intent, prefix string) (found []Delegation, driven bool) {
	board, driven := Read(intent)
	return slices.DeleteFunc(board.Delegations, func(d Delegation) bool { return !strings.HasPrefix(d.ID, prefix) }), driven
}
