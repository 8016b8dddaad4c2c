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

// Vouches reports whether the content of a fact is what it was when its entry was written.
// The first release logged no hash, and for its facts the start of one in the file's name must do.
func (e Entry) Vouches(content string) bool {
	hash := text.Digest(content)
	if logged := e.Get(FactHashField); logged != "" {
		return logged == hash
	}
	return strings.HasSuffix(e.Get(FactField), "-"+hash[:6]+".json")
}
