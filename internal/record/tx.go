package record

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/rules/history"
)

// Tx is one atomic change to a record. What it does shows in the Record at once, and reaches the disk at the end.
type Tx struct {
	*Record
	// Now is never earlier than the latest entry, so a clone with a fast clock locks nobody out.
	Now time.Time

	journal journal
	link    string
	err     error
}

// Log appends an entry, and moves the checkbox that it speaks of.
func (tx *Tx) Log(draft *audit.Draft) {
	name := tx.ownShard()
	if tx.link == "" {
		s := cmp.Or(tx.shards[name], &shard{link: audit.Origin})
		tx.link, tx.journal.Shard, tx.journal.Offset = s.link, name, s.end
		// A tie between shards proves no order.
		if latest := tx.Ledger.Latest; latest.Shard != name && !tx.Now.After(latest.Time) {
			tx.Now = latest.Time.Add(time.Second)
		}
	}
	entry, err := draft.Seal(tx.Now, name, tx.link)
	if err != nil {
		tx.err = err
		return
	}
	tx.link = entry.Link()
	tx.journal.Entries += entry.String()
	for _, slug := range tx.Ledger.Note(entry) {
		tx.State.SetMark(slug, tx.Ledger.Stage(slug).Mark)
	}
}

// Note logs an entry about a stage, together with the fact that it stands for.
func (tx *Tx) Note(stage string, draft *audit.Draft, fact history.Fact) {
	fact.Version = history.FactVersion
	var data strings.Builder
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	tx.err = cmp.Or(tx.err, encoder.Encode(fact))
	row, _ := tx.State.Row(stage)
	// The hash keeps two clones from giving different facts the same name.
	name := fmt.Sprintf("%s/%s/steps/%05d-%s.json", row.Phase, stage, tx.Ledger.Entries+1, text.Digest(data.String())[:6])
	tx.pending[tx.Dir()+"/"+name] = data.String()
	tx.journal.Facts = append(tx.journal.Facts, write{Path: tx.Dir() + "/" + name, Data: []byte(data.String())})
	if !slices.ContainsFunc(draft.Fields, func(f audit.Field) bool { return f.Name == "Stage" }) {
		draft.With("Stage", stage)
	}
	tx.Log(draft.With(history.FactField, name))
	// Callers hold the visit, and expect it to be up to date.
	if tx.visits[stage] != nil {
		_, err := tx.Visit(stage)
		tx.err = cmp.Or(tx.err, err)
	}
}

// Write replaces a file under aidlc/, unless a person changes it before the transaction ends.
func (tx *Tx) Write(file, content string) {
	if !filepath.IsLocal(file) || !strings.HasPrefix(path.Clean(file), Root+"/") {
		tx.err = fmt.Errorf("%s names the path %q, which is outside %s/; restore the record from git", tx.Dir(), file, Root)
		return
	}
	tx.pending[file] = content
	if at := slices.IndexFunc(tx.journal.Files, func(w write) bool { return w.Path == file }); at >= 0 {
		tx.journal.Files[at].Data = []byte(content)
		return
	}
	tx.journal.Files = append(tx.journal.Files, write{Path: file, Before: tx.hashOnDisk(file), Data: []byte(content)})
}

// SetRef moves a git ref or, with an empty commit, deletes it.
func (tx *Tx) SetRef(ref, commit string) {
	if tx.journal.Refs == nil {
		tx.journal.Refs = map[string]string{}
	}
	tx.journal.Refs[ref] = commit
}

// Ref returns the commit that this transaction has set a ref to, or "".
func (tx *Tx) Ref(ref string) string { return tx.journal.Refs[ref] }

// Land merges the change between two trees into the working tree.
func (tx *Tx) Land(from, to string) { tx.journal.Landing = &history.Merge{From: from, To: to} }
