package record

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/rules/history"
)

func newFacts(t *testing.T) *Record {
	r := create(t)
	must(t, r.Transact(nil, startPlan))
	return r
}

// firstReleaseFacts copies a record whose entries hold no hash of their facts. Only the files' names have the start of one.
func firstReleaseFacts(t *testing.T) *Record {
	project := t.TempDir()
	must(t, os.CopyFS(project, os.DirFS("../../e2e/testdata/records/edc0563/consent/project")))
	intent, err := Find(project, "")
	must(t, err)
	return open(t, intent)
}

func firstWithFact(t *testing.T, r *Record) audit.Entry {
	shards, err := r.Shards()
	must(t, err)
	for _, entry := range audit.Merge(shards) {
		if entry.Get(audit.FactField) != "" {
			return entry
		}
	}
	t.Fatal("the record has no fact")
	return audit.Entry{}
}

func replaceIn(old, with string) func(file string) error {
	return func(file string) error {
		data, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		return os.WriteFile(file, bytes.ReplaceAll(data, []byte(old), []byte(with)), 0o644)
	}
}

func TestVerifyChecksFacts(t *testing.T) {
	records := []struct {
		name     string
		make     func(*testing.T) *Record
		logsHash bool
	}{
		{"this release", newFacts, true},
		{"first release", firstReleaseFacts, false},
	}
	changes := []struct {
		name  string
		apply func(file string) error
		want  string
	}{
		{"untouched", func(string) error { return nil }, ""},
		{"line ends became CRLF", replaceIn("\n", "\r\n"), ""},
		{"edited", replaceIn(`"version"`, `"unit":"other","version"`), "was edited"},
		{"missing", os.Remove, "is gone"},
	}
	for _, record := range records {
		for _, change := range changes {
			t.Run(record.name+"/"+change.name, func(t *testing.T) {
				r := record.make(t)
				entry := firstWithFact(t, r)
				if logsHash := entry.Get(audit.FactHashField) != ""; logsHash != record.logsHash {
					t.Fatalf("the entry is of another release:%s", entry)
				}
				fact := entry.Get(audit.FactField)
				file, _, _ := history.PlaceOfFact(fact)
				must(t, change.apply(filepath.Join(r.Abs(r.Dir()), file)))

				breaks, err := open(t, r.Intent).Verify()
				must(t, err)
				want := ""
				if change.want != "" {
					want = fact + ": the fact of " + string(entry.Event) + " " + change.want
				}
				if got := strings.Join(breaks, "\n"); got != want {
					t.Errorf("the breaks are %q, want %q", got, want)
				}
			})
		}
	}
}
