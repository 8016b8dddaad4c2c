package record

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/audit"
)

// shard is how far one audit file has been read.
type shard struct {
	info os.FileInfo
	end  int64 // Where its last whole entry ends.
	link string
}

// rewritten reports whether the file was replaced, or changed other than by growing, since it was read.
func (s *shard) rewritten(now os.FileInfo) bool {
	if s.info == nil {
		return false
	}
	editedInPlace := now.Size() <= s.end && !now.ModTime().Equal(s.info.ModTime())
	return editedInPlace || !os.SameFile(s.info, now)
}

func (r *Record) shardPath(name string) string { return r.Abs(r.Dir() + "/audit/" + name) }

// readAudit notes new entries. If they do not simply follow those read so far, it starts again.
func (r *Record) readAudit() (changed bool, err error) {
	files, _ := os.ReadDir(r.shardPath("")) // A record may have no audit yet.
	var added [][]audit.Entry
	seen := 0
	for _, file := range files {
		info, err := file.Info()
		if err != nil || !strings.HasSuffix(file.Name(), ".md") {
			continue
		}
		s := cmp.Or(r.shards[file.Name()], &shard{link: audit.Origin})
		r.shards[file.Name()] = s
		seen++
		if s.rewritten(info) {
			return r.rereadAudit()
		}
		s.info = info
		if info.Size() > s.end {
			entries, err := r.readShard(file.Name(), s)
			if err != nil {
				return false, err
			}
			added = append(added, entries)
		}
	}
	entries := audit.Merge(added)
	shardGone := seen < len(r.shards)
	outOfOrder := len(entries) > 0 && entries[0].Time.Before(r.Ledger.Latest.Time)
	if shardGone || outOfOrder {
		return r.rereadAudit()
	}
	for _, entry := range entries {
		r.Ledger.Note(entry)
	}
	return len(entries) > 0, nil
}

func (r *Record) rereadAudit() (bool, error) {
	r.forget()
	_, err := r.readAudit()
	return true, err
}

func (r *Record) readShard(name string, s *shard) ([]audit.Entry, error) {
	f, err := os.Open(r.shardPath(name))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data := make([]byte, s.info.Size()-s.end)
	n, err := f.ReadAt(data, s.end)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	content := string(data[:n])
	whole := wholeEntries(content)
	unusualStart := s.end == 0 && !strings.HasPrefix(content, audit.Title)
	if unusualStart || strings.Contains(content, "\r") {
		content = "\n" + text.Decode(data[:n])
	} else if s.end > 0 {
		content = "\n" + content
	}
	entries, err := audit.Parse(name, content)
	if err != nil {
		return nil, fmt.Errorf("%s/audit/%s: %w; keep the entries of both sides and delete the marker lines", r.Dir(), name, err)
	}
	if len(entries) > 0 {
		s.end += int64(whole)
		s.link = strings.Clone(entries[len(entries)-1].Link())
	}
	return entries, nil
}

// wholeEntries is the length of content up to the end of its last closing rule.
func wholeEntries(content string) int {
	at := strings.LastIndex(content, "\n---")
	if at < 0 {
		return 0
	}
	return len(content) - len(strings.TrimLeft(content[at+1:], "- \r\n"))
}

// Shards reads every audit entry, shard by shard.
func (r *Record) Shards() ([][]audit.Entry, error) {
	var all [][]audit.Entry
	for _, name := range slices.Sorted(maps.Keys(r.shards)) {
		entries, err := r.readShard(name, &shard{info: r.shards[name].info})
		if err != nil {
			return nil, err
		}
		all = append(all, entries)
	}
	return all, nil
}
