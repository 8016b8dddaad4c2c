package record

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"

	"github.com/sourcegraph/conc/iter"

	"github.com/conductor/conductor/internal/base/durable"
	"github.com/conductor/conductor/internal/format/layout"
)

// overFile lists the intents that were found to be over, each with the stamps that its files had then. It only saves reading them again.
const overFile = layout.Root + "/.aidlc-over"

// IsOver reports whether the intent is archived, or is complete with nothing to ship or to follow.
func (i Intent) IsOver() bool {
	if i.readJournal(position{}) != nil { // Its files may not say all that has happened.
		return false
	}
	file, err := i.plan()
	if err != nil || file.Archived() || !file.Finished() {
		return err == nil && file.Archived()
	}
	s, err := i.Shipping()
	return err == nil && !s.Due && len(s.OpenPulls()) == 0
}

// Sift is [List], split by [Intent.IsOver]. It reads only the intents that have changed since its last call in any process.
func Sift(project string) (open, over []Intent) {
	stored, _ := os.ReadFile(filepath.Join(project, overFile)) // Without it, all are read.
	known := map[string]bool{}
	boot := durable.Boot() + "\n" // After a loss of power, a stamp says nothing of the journal.
	if listed, isOfThisBoot := strings.CutPrefix(string(stored), boot); isOfThisBoot {
		for line := range strings.Lines(listed) {
			known[line] = true
		}
	}
	all, now := folders(project), append(make([]byte, 0, len(stored)), boot...)
	lines := iter.Map(all, func(intent *Intent) string {
		files := intent.Stamp()
		if line := intent.Space + "/" + intent.Name + " " + files[0].String() + " " + files[1].String() + "\n"; known[line] || intent.IsOver() {
			return line
		}
		return ""
	})
	for i, intent := range all {
		if lines[i] != "" {
			over, now = append(over, intent), append(now, lines[i]...)
		} else if intent.exists() {
			open = append(open, intent)
		}
	}
	if over != nil && !bytes.Equal(now, stored) {
		_ = WritePrivate(project, overFile, now) // The next call reads them again.
	}
	return open, over
}

// NotOver lists the intents that are not over.
func NotOver(project string) []Intent {
	open, _ := Sift(project)
	return open
}
