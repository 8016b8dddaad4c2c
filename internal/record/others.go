package record

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/rules/history"
)

// LandingStampFile is a file that changes with each landing in a project's working tree.
func LandingStampFile(project string) string {
	return filepath.Join(project, layout.Root, ".aidlc-landed")
}

// OthersLandings returns what the project's other intents have landed or undone since a time, oldest first.
// It reads their audits without their locks, so a caller that holds the project's lock cannot deadlock.
func (i Intent) OthersLandings(since time.Time) (landings []history.Landing) {
	for _, other := range List(i.Project) {
		if other == i {
			continue
		}
		shards, _ := filepath.Glob(filepath.Join(other.Abs(other.Dir()), "audit", "*.md"))
		for _, file := range shards {
			landings = append(landings, landingsIn(file, since)...)
		}
	}
	slices.SortStableFunc(landings, func(a, b history.Landing) int { return cmp.Compare(a.At, b.At) })
	return landings
}

func landingsIn(shard string, since time.Time) (landings []history.Landing) {
	if info, err := os.Stat(shard); err != nil || info.ModTime().Before(since) {
		return nil
	}
	data, _ := os.ReadFile(shard) // The intent's own commands name a shard that cannot be read.
	if !bytes.Contains(data, []byte(audit.KeptAsField)) {
		return nil
	}
	entries, _ := audit.Parse(filepath.Base(shard), text.Decode(data))
	for _, entry := range entries {
		if landing, changed := history.LandingOf(entry); changed && !entry.Time.Before(since) {
			landings = append(landings, landing)
		}
	}
	return landings
}
