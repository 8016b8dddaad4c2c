package unfinished

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/agent/setups"
	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/base/rooted"
	"github.com/conductor/conductor/internal/base/secret"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/code"
)

// Workplace is where an agent works. Its relative paths are relative to Top.
type Workplace struct {
	// Home holds the view, and marks the attempt's processes. Top is the view.
	Home, Top string
	// Outputs has the hash of each file that the step owes as it was granted, or "" if it did not exist.
	Outputs map[string]string
	// GitDir, Index, Excludes and Commit tell git what the source was. They are empty if the step may not change it.
	GitDir, Index, Excludes, Commit string
	// Given are the paths that the worker has made or changed for the agent. They count only if they are written after Began.
	Given []string
	Began time.Time
	// State is the folder of the agent's CLI, and Sessions are the globs of its conversations there.
	// Only an attempt with the same Conversant goes on with one.
	Conversant, State string
	Sessions          []string
	// Secrets tell those that nothing kept may hold. No change is kept of the Decrypted files.
	Secrets   []secret.Print
	Decrypted []string
}

// A change is one file as an attempt has left it. Base is the blob, or the hash, of what the attempt was given there.
type change struct {
	File wire.File
	Base string
	// Original is the content of a source file that the attempt has edited.
	Original []byte
}

func (w Workplace) git() git.Repo {
	return git.Isolated(w.GitDir).WithWorkTree(w.Top, w.Index, w.Excludes)
}

// bases returns what the agent was given at each path of the source, and at each output.
func (w Workplace) bases() (map[string]string, error) {
	bases := maps.Clone(w.Outputs)
	if w.GitDir == "" {
		return bases, nil
	}
	entries, err := w.git().Paths(nil, "ls-files", "-z", "--stage")
	for _, entry := range entries {
		version, file, _ := strings.Cut(entry, "\t")
		bases[file] = version
	}
	return bases, err
}

// changes reads what the agent has changed of its outputs and of the source, as far as a result could hold it.
func (w Workplace) changes() (changes []change, err error) {
	top, err := rooted.Open(w.Top)
	if err != nil {
		return nil, err
	}
	defer top.Close()
	bases, err := w.bases()
	if err != nil {
		return nil, err
	}
	names := slices.Collect(maps.Keys(w.Outputs))
	if w.GitDir != "" {
		source, err := w.git().Paths(nil, "ls-files", "-z", "--modified", "--others", "--exclude-standard")
		if err != nil {
			return nil, err
		}
		names = append(names, source...)
	}
	budget, reader := wire.MaxResult, git.Isolated(w.GitDir).NewReader()
	defer reader.Close()
	for _, name := range text.SortedSet(names) {
		file, isAgents := w.read(top, name)
		asGranted := file.Deleted && bases[name] == "" || !file.Deleted && text.Hash(file.Data) == bases[name]
		if isAgents && !asGranted && len(file.Data) <= budget && !slices.Contains(w.Decrypted, name) {
			budget -= len(file.Data)
			c := change{file, bases[name], original(reader, file, bases[name])}
			if _, isOutput := w.Outputs[name]; isOutput {
				c.File.Data = w.redact(file.Data)
			} else if w.holdsSecret(file.Data) && !w.holdsSecret(c.Original) {
				continue
			}
			changes = append(changes, c)
		}
	}
	return changes, nil
}

// read returns a file, and reports whether that is the agent's own and can be kept.
func (w Workplace) read(top *rooted.Dir, name string) (file wire.File, isAgents bool) {
	file.Path = name
	given := slices.ContainsFunc(w.Given, func(path string) bool { return code.Within(name, path) })
	info, err := top.Lstat(name)
	switch {
	case err != nil:
		file.Deleted = true
		return file, !given
	case given && !info.ModTime().After(w.Began):
		return file, false
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := top.Readlink(name)
		file.Link = true
		file.Data = []byte(target)
		return file, err == nil
	case !info.Mode().IsRegular() || info.Size() > wire.MaxFile:
		return file, false
	}
	file.Executable = info.Mode()&0o100 != 0
	file.Data, err = top.Read(name, wire.MaxFile)
	return file, err == nil
}

// salvage moves what the attempt has done from its workplace into its folder. If the workplace is gone, what was kept before stays.
func (a *Attempt) salvage() {
	w, running := a.workplace()
	if !running {
		return
	}
	defer os.Remove(a.path(workplaceFile))
	process.KillWithin(w.Home)
	changes, err := w.changes()
	if err != nil {
		return
	}
	_ = os.Remove(a.path(changesFile))
	if changes != nil {
		data, _ := json.Marshal(changes)                   // It holds nothing that JSON cannot.
		_ = os.WriteFile(a.path(changesFile), data, 0o600) // Half of it is no JSON, and is passed over.
	}
	_ = process.RemoveAll(a.path(stashFolder))
	if w.Commit != "" && w.Decrypted == nil && stamp.Of(w.Top+"/.git/refs/stash").Exists() {
		_ = copyMatching(w.Top+"/.git", a.path(stashFolder+"/"+w.Commit), stashFiles) // Git passes over half of one.
	}
	_ = process.RemoveAll(a.path(stateFolder))
	if stamp.Of(a.path(sessionFile)).Exists() && !w.keepConversation(a.path(stateFolder)) {
		_ = os.Remove(a.path(sessionFile))
		_ = process.RemoveAll(a.path(stateFolder))
	}
}

func (w Workplace) holdsSecret(content []byte) bool {
	return secret.Recognize(w.Secrets, content).Holds(string(content))
}

func (w Workplace) redact(content []byte) []byte {
	return []byte(secret.Recognize(w.Secrets, content).Redact(string(content)))
}

// keepConversation copies the CLI's sessions without their secrets. It reports false if that cannot be done, as in a database.
func (w Workplace) keepConversation(to string) bool {
	if w.Decrypted != nil || copyMatching(w.State, to, w.Sessions) != nil {
		return false
	}
	return filepath.WalkDir(to, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(file)
		switch clean := w.redact(content); {
		case err != nil || bytes.Equal(clean, content):
			return err
		case bytes.IndexByte(content, 0) >= 0:
			return errors.ErrUnsupported
		default:
			return os.WriteFile(file, clean, 0o600)
		}
	}) == nil
}

func copyMatching(from, to string, globs []string) error {
	if len(globs) == 0 || !stamp.Of(from).Folder() {
		return fs.ErrNotExist
	}
	for _, glob := range globs {
		names, _ := fs.Glob(os.DirFS(from), glob) // The globs are well formed.
		for _, name := range names {
			if err := setups.CopyOne(from, to, name); err != nil {
				return err
			}
		}
	}
	return nil
}

// original returns what an edited file of the source held, given its entry in the index.
func original(reader *git.Reader, file wire.File, entry string) []byte {
	fields := strings.Fields(entry)
	if file.Deleted || file.Link || len(fields) != 3 {
		return nil
	}
	_, content, _ := reader.Read(fields[1]) // Without it, the change is kept only for the same file.
	return content
}
