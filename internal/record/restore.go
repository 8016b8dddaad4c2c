package record

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/durable"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
)

// onceAfterBoot is what the first holder of the lock does after each start of the machine, when any write that was not synced
// may be lost or torn. It leaves the record as if only the journal's last transaction had been interrupted.
func (r *Record) onceAfterBoot() error {
	if _, thisBoot := r.readDone(); thisBoot {
		return nil
	}
	if err := r.MakeLocal(); err != nil {
		return err
	}
	all := r.readJournal(position{})
	if len(all) == 0 || r.wentBack(all) {
		if err := r.emptyJournal(2 * maxJournal); err != nil {
			return err
		}
		if err := durable.Sync(durable.Folders(r.Project, r.Dir()+"/"+localDir+"/"+journalFile)...); err != nil {
			return err
		}
		return r.writeDone(position{})
	}
	if err := errors.Join(r.restoreEntries(all), r.restoreFiles(all)); err != nil {
		return err
	}
	return r.writeDone(all[len(all)-1].from)
}

// wentBack reports whether the audit lacks what was durable before the journal began. Only git does that, as on another branch.
func (r *Record) wentBack(all []transaction) bool {
	first := slices.IndexFunc(all, func(t transaction) bool { return t.Entries != "" })
	return first >= 0 && stamp.Of(r.shardPath(all[first].Shard)).Size() < all[first].Offset
}

func (r *Record) restoreEntries(all []transaction) error {
	for _, t := range all {
		// Blocks that never reached the disk read as zeros.
		if offset, tail, _ := readTail(r.shardPath(t.Shard), t.Offset); t.Entries != "" && strings.Contains(tail, "\x00") {
			if err := os.Truncate(r.shardPath(t.Shard), offset+int64(strings.IndexByte(tail, 0))); err != nil {
				return err
			}
		}
		if err := r.commitEntries(t); err != nil {
			return err
		}
	}
	return nil
}

// restoreFiles gives each of the intent's own files its last content, unless it holds a person's edit.
func (r *Record) restoreFiles(all []transaction) error {
	versions := map[string][]write{}
	for _, t := range all {
		for _, w := range t.Files {
			if r.owns(w.Path) {
				versions[w.Path] = append(versions[w.Path], w)
			}
		}
	}
	for file, written := range versions {
		found, _ := os.ReadFile(r.Abs(file)) // One that is gone is an empty part of any version.
		hash := text.Hash(found)
		if !slices.ContainsFunc(written, func(w write) bool { return w.Before == hash || isTornFrom(found, w.content) }) {
			continue
		}
		temp, err := r.writeTemp(written[len(written)-1])
		if err == nil {
			err = r.putInPlace(temp, file)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isTornFrom reports whether a file is some content, or what a disk may have kept of that: its start, with any parts as zeros.
func isTornFrom(found []byte, content string) bool {
	if len(found) > len(content) {
		return false
	}
	for i, b := range found {
		if b != 0 && b != content[i] {
			return false
		}
	}
	return true
}
