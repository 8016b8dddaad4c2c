package audit

import (
	"errors"
	"slices"
	"strings"
	"time"
)

// ErrConflict reports a shard that git left half merged.
var ErrConflict = errors.New("it holds merge-conflict markers")

// Parse reads the entries of a shard, or of a part of one that starts between entries.
// It leaves out a last entry that has no closing rule, since that write was torn or is still under way.
// The input has LF line ends.
func Parse(shard, content string) ([]Entry, error) {
	// The first search is for speed: "<" is rare, and "\n" is not.
	if strings.Contains(content, "<<<<<<< ") && strings.Contains(content, "\n<<<<<<< ") {
		return nil, ErrConflict
	}
	entries := make([]Entry, 0, len(content)/200)
	var latest time.Time
	for at := nextHeading(content); at >= 0; {
		content = content[at:]
		block := content
		at = nextHeading(content)
		if at >= 0 {
			block = content[:at]
		}
		body, closed := strings.CutSuffix(strings.TrimRight(block, " \n"), "\n---")
		if !closed && at < 0 {
			break
		}
		entry := Entry{Shard: shard, body: strings.TrimRight(body, " \n")}
		entry.Event = Event(entry.Get("Event"))
		if stamp, err := time.Parse(time.RFC3339, entry.Get("Timestamp")); err == nil {
			latest = stamp
		}
		entry.Time = latest
		entries = append(entries, entry)
	}
	return entries, nil
}

// nextHeading finds the next line that starts with "## ". Searching for the rare "#" is much faster than for "\n".
func nextHeading(s string) int {
	for from := 1; from < len(s); {
		at := strings.IndexByte(s[from:], '#')
		if at < 0 {
			break
		}
		at += from
		if s[at-1] == '\n' && strings.HasPrefix(s[at:], "## ") {
			return at
		}
		from = at + 1
	}
	return -1
}

// Merge puts the entries of all shards in time order, and keeps the order within each.
func Merge(shards [][]Entry) []Entry {
	shards = slices.DeleteFunc(slices.Clone(shards), func(entries []Entry) bool { return len(entries) == 0 })
	var merged []Entry
	for len(shards) > 1 {
		first := 0
		for i, entries := range shards {
			if entries[0].Time.Before(shards[first][0].Time) {
				first = i
			}
		}
		merged = append(merged, shards[first][0])
		shards[first] = shards[first][1:]
		if len(shards[first]) == 0 {
			shards = slices.Delete(shards, first, first+1)
		}
	}
	if len(shards) == 0 {
		return merged
	}
	if merged == nil {
		return shards[0]
	}
	return append(merged, shards[0]...)
}
