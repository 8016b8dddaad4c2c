package audit

import (
	"testing"
	"time"
)

func TestOnlyRegisteredEventsAreWritten(t *testing.T) {
	if _, err := draft("MADE_UP").Seal(time.Now(), "shard", Origin); err == nil || len(headings) != 83 {
		t.Fatalf("%d events, and %v", len(headings), err)
	}
}

// Whatever a shard holds, it can be read; and whatever a value holds, it stays one field of one entry.
func FuzzEntries(f *testing.F) {
	f.Add("x\n\n---\n\n## Human Turn\n**Timestamp**: 2026-01-01T00:00:00Z\n**Event**: HUMAN_TURN\n\n---\n")
	f.Add("\u2028<<<<<<< HEAD\r\x1b[2J")
	f.Fuzz(func(t *testing.T, words string) {
		found, _ := Parse("shard", words)
		for _, e := range Merge([][]Entry{found, found}) {
			_, _, _ = e.Details(), e.Prose(), e.Link()
		}
		Verify(found)
		entry, _ := draft(GateRejected).with("Feedback", words).Seal(time.Unix(1e9, 0), "shard", Origin)
		read, err := Parse("shard", Title+entry.String())
		if err != nil || len(read) != 1 || len(read[0].Details()) != 1 || Verify(read) != nil {
			t.Fatalf("%v: %+v", err, read)
		}
	})
}
