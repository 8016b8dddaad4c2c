package unfinished

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"syscall"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/base/git"
)

// restore puts into a workplace the kept files that fit its source, the stash, and the conversation if it is that of the same conversant.
func (a *Attempt) restore(w Workplace) (earlier Earlier, err error) {
	var kept session
	data, _ := os.ReadFile(a.path(sessionFile))
	if json.Unmarshal(data, &kept) == nil && kept.Conversant == w.Conversant && copyMatching(a.path(stateFolder), w.State, w.Sessions) == nil {
		earlier.Conversation = kept.Conversation
	}
	earlier.Stash = w.Commit != "" && copyMatching(a.path(stashFolder+"/"+w.Commit), w.Top+"/.git", stashFiles) == nil
	var changes []change
	if data, _ := os.ReadFile(a.path(changesFile)); json.Unmarshal(data, &changes) != nil {
		return earlier, nil //nolint:nilerr // Nothing was kept.
	}
	bases, err := w.bases()
	if err != nil {
		return earlier, err
	}
	top, err := os.OpenRoot(w.Top)
	if err != nil {
		return earlier, err
	}
	defer top.Close()
	for _, c := range changes {
		if (bases[c.File.Path] == c.Base || a.rebase(&c, top)) && put(top, c.File) == nil {
			earlier.Restored = append(earlier.Restored, c.File.Path)
		} else {
			earlier.Outdated = append(earlier.Outdated, c.File.Path)
		}
	}
	return earlier, nil
}

// stashFiles are the globs of a view's stash in its repository, whose own objects are all the agent's.
var stashFiles = []string{"objects/??", "logs/refs/stash", "refs/stash"}

// rebase merges a change into the file that now stands in its place, and reports whether they fit together.
func (a *Attempt) rebase(c *change, top *os.Root) bool {
	now, err := top.ReadFile(c.File.Path)
	if err != nil || c.Original == nil {
		return false
	}
	args := []string{"merge-file", "--stdout"}
	for i, version := range [][]byte{c.File.Data, c.Original, now} {
		args = append(args, a.path(fmt.Sprint("version", i)))
		if os.WriteFile(args[len(args)-1], version, 0o600) != nil {
			return false
		}
	}
	c.File.Data, err = git.Repo{Dir: a.dir}.Pipe(nil, args...)
	return err == nil
}

func put(top *os.Root, file wire.File) error {
	if err := top.RemoveAll(file.Path); file.Deleted && errors.Is(err, syscall.ENOTDIR) {
		return nil // A file has taken its folder's place.
	} else if err != nil || file.Deleted {
		return err
	}
	if err := top.MkdirAll(path.Dir(file.Path), 0o755); err != nil {
		return err
	}
	switch {
	case file.Link:
		return top.Symlink(string(file.Data), file.Path)
	case file.Executable:
		return top.WriteFile(file.Path, file.Data, 0o755)
	}
	return top.WriteFile(file.Path, file.Data, 0o644)
}
