package audit

import (
	"fmt"
	"strings"
	"time"

	"github.com/conductor/conductor/internal/base/text"
)

// Origin is the link that the first entry of a shard names.
const Origin = "none"

// Link is what the next entry of the shard names as its previous hash.
func (e Entry) Link() string {
	if e.Ours() {
		return e.Get(hashField)
	}
	return digest(e.body)
}

func digest(body string) string { return text.Digest(strings.TrimSpace(body)) }

// Verify describes each break in one shard's chain. The original's entries carry no hash, and
// are covered only by an entry of ours that follows them.
func Verify(entries []Entry) []string {
	var breaks []string
	previous := Origin
	for i, entry := range entries {
		where := fmt.Sprintf("%s: entry %d (%s at %s)", entry.Shard, i+1, entry.Event, entry.Time.Format(time.RFC3339))
		named := entry.Get(previousField)
		switch {
		case named == "" && entry.Get(hashField) == "":
		case !entry.Ours() || entry.Link() != digest(entry.body[:strings.LastIndexByte(entry.body, '\n')]):
			breaks = append(breaks, where+" was edited")
		case named != previous:
			breaks = append(breaks, where+" does not follow the entry above it: one was edited, added, removed or moved")
		}
		previous = entry.Link()
	}
	return breaks
}
