package source

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/conductor/conductor/internal/base/durable"
	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/code"
)

// hashesFile says, in git's folder, as which blob each large uncommitted file was last stored. To learn that, git would write it again.
const hashesFile = "conductor-hashes.json"

const worthRemembering = 4 << 20

type storedFile struct {
	Stamp string
	Entry git.Entry
}

// knownFiles holds them by their paths in the repository.
type knownFiles map[string]storedFile

func (r *Repo) hashesPath() string { return filepath.Join(r.gitDir, hashesFile) }

// recallStored splits some files into the large ones whose blobs the repository has, as they are now, and the rest.
// settled holds the stamps of all large ones that are too old to change again within the same tick of the clock.
func (r *Repo) recallStored(files []string) (known, settled knownFiles, rest []string) {
	known, settled = knownFiles{}, knownFiles{}
	var stored knownFiles
	data, _ := os.ReadFile(r.hashesPath()) // Without it, the files are stored again.
	_ = json.Unmarshal(data, &stored)
	for _, file := range files {
		info, err := os.Lstat(filepath.Join(r.top, file))
		if err == nil && info.Size() >= worthRemembering && time.Since(info.ModTime()) > time.Second {
			attributes, _ := r.Git.Run("check-attr", "--all", "--", file) // A filter changes the blob. Storing the file meets any error.
			settled[file] = storedFile{Stamp: text.Digest(r.OnDisk(file).String(), attributes)}
		}
		if was, isKnown := stored[file]; isKnown && was.Stamp == settled[file].Stamp && r.Resolve(was.Entry.ID) != "" {
			known[file] = was
		} else {
			rest = append(rest, file)
		}
	}
	return known, settled, rest
}

// rememberStored notes the blobs that a tree of the whole repository has for some files.
func (r *Repo) rememberStored(files knownFiles, whole code.Tree) {
	for file, f := range files {
		files[file] = storedFile{f.Stamp, r.Entry(whole, file)}
	}
	data, _ := json.Marshal(files)                   // It holds only strings.
	_ = durable.Replace(r.hashesPath(), data, 0o600) // Without it, the files are stored again.
}

// indexInfo is the files as `git update-index -z --index-info` takes them.
func (files knownFiles) indexInfo() (info []byte) {
	for file, f := range files {
		info = fmt.Appendf(info, "%s %s\t%s\x00", f.Entry.Mode, f.Entry.ID, file)
	}
	return info
}
