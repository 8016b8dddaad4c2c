package ship

import (
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/edits"
)

// fileHistories follows each file through the pieces that change it, by its path.
type fileHistories map[string]fileHistory

type fileHistory struct {
	// The first piece was made on madeOn, and applied to committed. What only madeOn has of the file is the person's.
	madeOn, committed code.Tree
	// latest is the result of the last piece, or empty if anything but the pieces has changed the file.
	latest code.Tree
}

// withoutPersonsLines mends a tree in which a change has put back lines of the person's that an earlier piece took out.
// Each piece then applies by itself, though no gate has shown those lines as new. Such a file gets what all its pieces change together.
func (files fileHistories) withoutPersonsLines(b builder, before, after code.Tree, change code.Change) (code.Tree, error) {
	changed, err := b.repo.ChangedPaths(change)
	if err != nil {
		return "", err
	}
	for _, file := range changed {
		h, again := files[file]
		switch {
		case !again:
			h = fileHistory{madeOn: change.From, committed: before, latest: change.To}
		case h.latest != "" && b.repo.Read(h.latest, file) == b.repo.Read(change.From, file):
			h.latest = change.To
		default:
			h.latest = ""
		}
		files[file] = h
		if !again || !edits.GainsLinesOf(b.repo.Read(h.committed, file), b.repo.Read(after, file), b.repo.Read(h.madeOn, file)) {
			continue
		}
		if after, err = h.applyWhole(b, after, file); err != nil {
			return "", err
		}
	}
	return after, nil
}

func (h fileHistory) applyWhole(b builder, tree code.Tree, file string) (code.Tree, error) {
	if h.latest == "" {
		return "", &conflictError{[]string{file}}
	}
	whole, err := b.repo.WithFilesOf(h.madeOn, h.latest, []string{file})
	if err != nil {
		return "", err
	}
	applied, err := b.applyChange(h.committed, code.Change{From: h.madeOn, To: whole})
	if err != nil {
		return "", err
	}
	return b.repo.WithFilesOf(tree, applied, []string{file})
}
