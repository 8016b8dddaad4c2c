package verdict

import (
	"maps"
	"slices"
	"strings"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/base/secret"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/history"
)

// keepSourceEdits puts back the person's own lines of the source that a step has overlooked, and notes each one that it has changed.
// Code cannot hold two versions of a line as prose can, so a line that does not merge back cleanly is only noted.
func (c Case) keepSourceEdits(a *history.Accepted, changed []wire.File) (err error) {
	if changed == nil || !c.Visit.HasEditsByHand() {
		return nil
	}
	before, byPath := c.Track.Work.To, map[string]wire.File{}
	var inNewFiles strings.Builder
	for _, file := range changed {
		byPath[file.Path] = file
		if !c.Git.Has(before, file.Path) {
			inNewFiles.WriteString("\n" + string(file.Data))
		}
	}
	isChanged := func(file string) bool { return byPath[file].Path != "" && !byPath[file].Link }
	mended := map[string]string{}
	for _, edit := range slices.Backward(c.Visit.EditsByHand(c.Git, isChanged)) {
		written, isMended := mended[edit.Path]
		if !isMended {
			written = c.Git.Read(a.Tree, edit.Path)
		}
		if kept, err := c.keepSourceEdit(a, edit, written, inNewFiles.String()); err != nil {
			return err
		} else if kept != written {
			mended[edit.Path] = kept
		}
	}
	if len(mended) == 0 {
		return nil
	}
	for file, kept := range mended {
		if byPath[file].Deleted && kept == c.Git.Read(before, file) {
			delete(byPath, file) // It keeps its mode too.
		} else {
			byPath[file] = wire.File{Path: file, Data: []byte(kept), Executable: byPath[file].Executable, Deleted: kept == ""}
		}
	}
	files := slices.SortedFunc(maps.Values(byPath), func(a, b wire.File) int { return strings.Compare(a.Path, b.Path) })
	if a.Tree, err = c.store(files); a.Tree == before {
		a.Tree = ""
	}
	return err
}

// keepSourceEdit passes over the lines that the step has only moved into a new file.
func (c Case) keepSourceEdit(a *history.Accepted, edit edits.Edit, content, inNewFiles string) (kept string, err error) {
	given := c.Git.Read(c.Track.Work.To, edit.Path)
	for _, part := range edit.Undone(given, content) {
		if part.Survives(given, content+inNewFiles) {
			continue
		}
		losses := part.Losses(given, content)
		noted := &a.Overruled
		if !claimsToOverrule(a, edit.Path) && !part.Yields(losses) {
			merged, isClean, err := c.MergeText(part.Before, part.After, content, false)
			if err != nil {
				return "", err
			}
			if isClean && part.Survives(given, merged) {
				content, noted = merged, &a.PutBack
			}
		}
		for _, loss := range losses {
			loss.Theirs, loss.Agents = secret.Redact(loss.Theirs), secret.Redact(loss.Agents)
			*noted = append(*noted, loss)
		}
	}
	return content, nil
}
