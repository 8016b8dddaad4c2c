package record

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/rules/history"
)

// History reads the whole audit in order, and folds every visit that it names.
func (r *Record) History() ([]audit.Entry, []*history.Visit, error) {
	shards, err := r.Shards()
	if err != nil {
		return nil, nil, err
	}
	entries := audit.Merge(shards)
	visits, err := r.Snapshot().EveryVisit(entries)
	return entries, visits, err
}

// Slug is the words in an intent's name, without its date and its digits.
func (i Intent) Slug() string { return distinguishing().ReplaceAllString(i.label(), "") }

// ShippingFile is the machine's path of the file that says how far the intent's code has been shipped.
func (i Intent) ShippingFile() string { return i.Abs(i.Dir() + "/" + pull.ShippingFile) }

// Shipping reads that file without opening the record.
func (i Intent) Shipping() (pull.Shipping, error) {
	data, err := os.ReadFile(i.ShippingFile())
	if errors.Is(err, fs.ErrNotExist) {
		return pull.Shipping{}, nil
	}
	if err != nil {
		return pull.Shipping{}, err
	}
	return pull.Parse(i.Paths, text.Decode(data))
}

// UsesForge reports whether any intent of a project has had to do with a forge. In doubt, one has.
func UsesForge(project string) bool {
	return slices.ContainsFunc(List(project), func(i Intent) bool {
		s, err := i.Shipping()
		return err != nil || s.UsesForge()
	})
}

// CountMerged counts the intents of a project whose pull requests are known to be merged.
func CountMerged(project string) (count int) {
	for _, intent := range List(project) {
		if s, _ := intent.Shipping(); s.IsMerged() { // Its own commands name a file that cannot be read.
			count++
		}
	}
	return count
}
