// Package live is how a running conductor shows its work to other processes: one small file that stays out of git.
package live

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/text"
)

const boardFile = "live.json"

// Board is what an intent's conductor is doing now.
type Board struct {
	Delegations []Delegation
	Workers     []bus.Worker
}

// Delegation is one job in flight.
type Delegation struct {
	ID, Place               string
	Stage, Unit, Seat, Step string
	// Worker and Since are empty until a worker has started the job.
	Worker   string
	Since    time.Time
	Activity string
	// Sees are the files that it is granted beyond the approved work, and Writes those that it owns.
	Sees, Writes []string
}

// Title names the job in a few words.
func (d Delegation) Title() string {
	who := text.ShortName(d.Seat) + " " + d.Step
	if strings.HasPrefix(d.Seat, "(") {
		who = strings.Trim(d.Seat, "()")
	}
	if d.Unit != "" {
		return d.Unit + ": " + who
	}
	return who
}

// Write replaces an intent's board. It is only for show, so nothing waits for the disk.
func Write(intent record.Intent, board Board) {
	data, _ := json.Marshal(board)
	if next := intent.Local(boardFile + ".next"); os.WriteFile(next, data, 0o600) == nil {
		_ = os.Rename(next, intent.Local(boardFile))
	}
}

// Clear removes an intent's board.
func Clear(intent record.Intent) { _ = os.Remove(intent.Local(boardFile)) }

// Read returns an intent's board, and whether a conductor is running the intent.
func Read(intent record.Intent) (board Board, driven bool) {
	if !intent.Driven() {
		return board, false
	}
	data, _ := os.ReadFile(intent.Local(boardFile))
	_ = json.Unmarshal(data, &board) // A conductor that has just started has none.
	return board, true
}

// Transcript is the file that holds what a delegation printed.
func Transcript(intent record.Intent, id string) string {
	return intent.Local(filepath.Join("transcripts", bus.Token(id)+".log"))
}
