package record

import (
	"fmt"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/format/audit"
)

// Verify describes each break in the audit's hash chains, and each fact that is not as its entry says.
func (r *Record) Verify() (breaks []string, err error) {
	// The head is read first, so a conductor at work cannot make it newer than the shards.
	name, head, _ := strings.Cut(readLine(r.Local(headFile)), " ")
	if _, err := r.Refresh(); err != nil {
		return nil, err
	}
	shards, err := r.Shards()
	isHead := func(e audit.Entry) bool { return e.Ours() && e.Link() == head }
	headFound := head == ""
	for _, entries := range shards {
		for _, broken := range audit.Verify(entries) {
			breaks = append(breaks, "audit/"+broken)
		}
		breaks = append(breaks, r.verifyFacts(entries)...)
		headFound = headFound || slices.ContainsFunc(entries, isHead)
	}
	if !headFound {
		breaks = append(breaks, "audit/"+name+": the last entry that this clone wrote is gone")
	}
	return breaks, err
}

func (r *Record) verifyFacts(entries []audit.Entry) (breaks []string) {
	for _, entry := range entries {
		name := entry.Get(audit.FactField)
		if name == "" || !entry.Ours() {
			continue
		}
		if content, readable := r.Read(r.Dir() + "/" + name); !readable {
			breaks = append(breaks, fmt.Sprintf("%s: the fact of %s is gone", name, entry.Event))
		} else if !entry.Vouches(content) {
			breaks = append(breaks, fmt.Sprintf("%s: the fact of %s was edited", name, entry.Event))
		}
	}
	return breaks
}
