package live

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/record"
)

// A Note is a few words about an intent that are no part of its record. They are only for show, so no error is reported.
type Note string

// An AdviceNote is a [Note] that keeps the steps which its words advise.
type AdviceNote string

// Read returns the advice, which is empty if there is none.
func (n AdviceNote) Read() (advice next.Advice) {
	_ = json.Unmarshal([]byte(Note(n).String()), &advice) // A missing note holds no JSON.
	return advice
}

// Set replaces the advice or, if that is empty, removes the note.
func (n AdviceNote) Set(advice next.Advice) {
	var encoded []byte
	if advice.Text != "" {
		encoded, _ = json.Marshal(advice) // Strings always can be.
	}
	Note(n).Set(string(encoded))
}

// Stop says why the intent's last conductor gave it up.
func Stop(intent record.Intent) AdviceNote { return AdviceNote(intent.Local("stopped.json")) }

// News is what was said at the last look at the intent's pull request.
func News(intent record.Intent) AdviceNote { return AdviceNote(intent.Local("forge.json")) }

// Told names what a person was needed for when a summary last told them of the intent.
func Told(intent record.Intent) Note { return Note(intent.Local("told")) }

// Transcript is the file that holds what a delegation printed.
func Transcript(intent record.Intent, id string) string {
	return intent.Local(filepath.Join("transcripts", wire.Token(id)+".log"))
}

func (n Note) String() string {
	data, _ := os.ReadFile(string(n))
	return strings.TrimSpace(string(data))
}

// Set replaces the words or, with none, removes them.
func (n Note) Set(words string) {
	switch {
	case words == "":
		_ = os.Remove(string(n))
	case words != n.String() && os.MkdirAll(filepath.Dir(string(n)), 0o700) == nil:
		_ = os.WriteFile(string(n), []byte(words+"\n"), 0o600)
	}
}

// longestNote is the size at which one that grows starts again.
const longestNote = 2 << 20

// Add appends to the words.
func (n Note) Add(words string) {
	flags := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	if info, err := os.Stat(string(n)); err != nil {
		_ = os.MkdirAll(filepath.Dir(string(n)), 0o700)
	} else if info.Size() > longestNote {
		flags |= os.O_TRUNC
	}
	if f, err := os.OpenFile(string(n), flags, 0o600); err == nil {
		_, _ = f.WriteString(words)
		_ = f.Close()
	}
}
