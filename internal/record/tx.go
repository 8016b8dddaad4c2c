package record

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/writes"
)

// Tx is one atomic change to a record. What it does shows in the Record at once, and reaches the disk at the end.
type Tx struct {
	*Record
	// Now is never earlier than the latest entry, so a clone with a fast clock locks nobody out.
	Now time.Time

	journal transaction
	link    string
}

// Apply adds a rule's writes to the transaction.
func (tx *Tx) Apply(l writes.List) error {
	for _, entry := range l.Entries {
		if err := tx.log(entry); err != nil {
			return err
		}
	}
	for _, file := range l.Files {
		// Some paths come from facts, which anyone can edit.
		if !filepath.IsLocal(file.Path) || !strings.HasPrefix(path.Clean(file.Path), layout.Root+"/") {
			return fmt.Errorf("%s names the path %q, which is outside %s/; restore the record from git",
				tx.Dir(), file.Path, layout.Root)
		}
		tx.write(file.Path, file.Content)
	}
	l.EditPlan(tx.State)
	for _, registered := range l.Registered {
		if err := tx.setRegistered(registered.Key, registered.Value); err != nil {
			return err
		}
	}
	for _, ref := range l.Refs {
		if tx.journal.Refs == nil {
			tx.journal.Refs = map[string]string{}
		}
		tx.journal.Refs[ref.Name] = ref.Commit
	}
	if !l.Landing.Empty() {
		tx.journal.Landing = &l.Landing
		tx.journal.LandsIn = l.LandsIn
	}
	return nil
}

// HasFacts reports whether the transaction has added any.
func (tx *Tx) HasFacts() bool { return len(tx.journal.Steps) > 0 }

// Refs are the git refs that the transaction has set. The caller must not change them.
func (tx *Tx) Refs() map[string]string { return tx.journal.Refs }

// Landing is the change that the transaction makes to the working tree, or an empty one.
func (tx *Tx) Landing() code.Change { return *cmp.Or(tx.journal.Landing, &code.Change{}) }

// log appends an entry, with its fact if it has one, and moves the checkbox that it speaks of.
func (tx *Tx) log(e writes.Entry) error {
	if tx.link == "" {
		tx.openShard()
	}
	draft := e.Draft
	if e.Fact != nil {
		name, content, err := tx.Snapshot().NextFact(e.Stage, *e.Fact)
		if err != nil {
			return err
		}
		file := tx.Dir() + "/" + name
		tx.pending[file] = content
		steps, _, _ := history.PlaceOfFact(file)
		tx.addStep(steps, content)
		draft = draft.Naming(e.Stage, name, content)
	}
	entry, err := draft.Seal(tx.Now, tx.journal.Shard, tx.link)
	if err != nil {
		return err
	}
	tx.link = entry.Link()
	tx.journal.Entries += entry.String()
	for _, slug := range tx.Ledger.Note(entry) {
		tx.State.SetMark(slug, tx.Ledger.Stage(slug).Mark)
	}
	return nil
}

// openShard finds where the transaction's first entry goes.
func (tx *Tx) openShard() {
	name := tx.ownShard()
	s := cmp.Or(tx.shards[name], &shard{link: audit.Origin})
	tx.link = s.link
	tx.journal.Shard = name
	tx.journal.Offset = s.end
	// A tie between shards proves no order.
	if latest := tx.Ledger.Latest; latest.Shard != name && !tx.Now.After(latest.Time) {
		tx.Now = latest.Time.Add(time.Second)
	}
}

// write replaces a file under aidlc/, unless a person changes it before the transaction ends.
func (tx *Tx) write(file, content string) {
	tx.pending[file] = content
	if at := slices.IndexFunc(tx.journal.Files, func(w write) bool { return w.Path == file }); at >= 0 {
		tx.journal.Files[at].content = content
		return
	}
	w := write{Path: file, Before: tx.hashOnDisk(file), content: content}
	if tx.isShared(file) {
		w.Base, _ = os.ReadFile(tx.Abs(file)) // There may be none yet.
	}
	tx.journal.Files = append(tx.journal.Files, w)
}

// ownShard names this clone's shard.
func (tx *Tx) ownShard() string {
	if tx.shard != "" {
		return tx.shard
	}
	id := tx.cloneID()
	if _, exists := tx.Read(layout.Root + "/.gitignore"); !exists {
		tx.write(layout.Root+"/.gitignore", ignoreRules)
	}
	host, _ := os.Hostname()
	tx.shard = Label(host) + "-" + id + ".md"
	return tx.shard
}

// cloneID makes the clone's id if there is none. People commit the id, so two clones can share it.
// Its second half is therefore a check on the folder in which it was made.
func (tx *Tx) cloneID() string {
	const idFile = layout.Root + "/.aidlc-clone-id"
	withCheck := func(seed string) string { return seed + text.Digest(seed, tx.Project)[:6] }
	id := readLine(tx.Abs(idFile))
	if id == "" {
		id = withCheck(text.Digest(rand.Text())[:6])
		tx.write(idFile, id+"\n")
		return id
	}
	if madeHere := len(id) == 12 && withCheck(id[:6]) == id; madeHere {
		return id
	}
	return text.Digest(id, tx.Project)[:12]
}
