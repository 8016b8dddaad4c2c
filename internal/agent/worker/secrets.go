package worker

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/conductor/conductor/internal/agent/sandbox"
	"github.com/conductor/conductor/internal/agent/toolchain"
	"github.com/conductor/conductor/internal/base/secret"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
)

// maxSecretFiles bounds the files that one step reads for secrets. Those nearest the top come first.
const maxSecretFiles = 2000

// learnSecrets teaches the step's redactor all that it is known to have within reach, and all that it is refused.
func (s *step) learnSecrets() {
	w := s.worker
	given := secret.InVariables(s.variables.passed)
	for _, file := range s.filesOfSecrets() {
		if found := stamp.Of(sandbox.Resolve(file.path)); found.Size() <= secret.MaxFile {
			content, _ := os.ReadFile(file.path) // What cannot be read is given to nobody.
			held := secret.InFile(file.name, content)
			if given = append(given, held...); held != nil && sandbox.WithinAny(file.name, s.Extras) {
				s.secretExtras = append(s.secretExtras, file.name)
			}
			if slices.Contains(s.Decrypted, file.name) && len(content) > 0 {
				s.decryptedSums = append(s.decryptedSums, text.Hash(content))
			}
		}
	}
	s.hasSecrets = given != nil || s.Decrypted != nil
	s.learn(slices.Concat(given, w.secrets)...)
}

// learn leaves out the ordinary words that the source has too, such as a password that is the project's name.
func (s *step) learn(secrets ...secret.Secret) {
	for _, found := range secrets {
		if !found.IsWord() || !s.isPublic(found) {
			s.redactor.Learn(found)
		}
	}
}

// isPublic reports whether the source, as git stores it, already holds a secret's value.
func (s *step) isPublic(found secret.Secret) bool {
	if s.Commit == "" {
		return false
	}
	key := [2]string{cmp.Or(s.Start, s.Commit), found.Value}
	public, known := s.worker.public.Load(key)
	if !known {
		public = s.view.Holds(found.Value, s.Decrypted)
		s.worker.public.Store(key, public)
	}
	return public.(bool)
}

type namedFile struct{ name, path string }

// filesOfSecrets lists what a step is given that git does not store in the clear. Installed packages are passed over.
func (s *step) filesOfSecrets() (files []namedFile) {
	var next []namedFile
	add := func(folder string, names []string) {
		for _, name := range names {
			next = append(next, namedFile{name, filepath.Join(folder, name)})
		}
	}
	add(s.view.Top, s.Decrypted)
	add(s.view.Dir, s.Extras)
	add(s.worker.Project, s.Lent)
	add("", slices.Concat(s.worker.secretFiles, s.effectPaths(), slices.DeleteFunc(slices.Clone(s.worker.listed), isFolder)))
	for ; len(next) > 0 && len(files) < maxSecretFiles; next = next[1:] {
		switch info, err := os.Stat(next[0].path); {
		case err != nil:
		case info.Mode().IsRegular():
			files = append(files, next[0])
		case info.IsDir() && !stamp.Of(next[0].path).Link() && !toolchain.IsEnvironment(next[0].path):
			entries, _ := os.ReadDir(next[0].path)
			for _, entry := range entries {
				next = append(next, namedFile{filepath.Join(next[0].name, entry.Name()), filepath.Join(next[0].path, entry.Name())})
			}
		}
	}
	return files
}

func isFolder(path string) bool { return stamp.Of(path).Folder() }

// checkSource refuses changes that would put a known secret into git. To redact code would break it unseen.
func (s *step) checkSource() error {
	for _, file := range s.result.Source {
		for _, found := range s.redactor.Find(file.Path + "\n" + string(file.Data)) {
			if !s.view.IsAmong(file.Path, s.Decrypted) && !s.isPublic(found) {
				s.result.Source = nil
				return fmt.Errorf("%s holds the value of %s, which must not go into git; take it out, and have the code read it when it runs", file.Path, found.Name)
			}
		}
	}
	return nil
}

// holdsSecret reports whether a file that would outlast the step has one. A word could be there by chance.
func (s *step) holdsSecret(path string, entry fs.DirEntry, since time.Time) bool {
	const largest = 4 << 20
	info, err := entry.Info()
	if err != nil || !info.Mode().IsRegular() || info.Size() > largest || info.ModTime().Before(since) {
		return false
	}
	content, _ := os.ReadFile(path) // What cannot be read holds nothing for anyone.
	return slices.Contains(s.decryptedSums, text.Hash(content)) ||
		slices.ContainsFunc(s.redactor.Find(string(content)), func(found secret.Secret) bool { return !found.IsWord() })
}

// anyHoldsSecret reports whether a file below some paths does, in a step that was given any.
func (s *step) anyHoldsSecret(paths ...string) (found bool) {
	for _, path := range paths {
		_ = filepath.WalkDir(path, func(file string, entry fs.DirEntry, err error) error {
			if found = found || err == nil && s.hasSecrets && s.holdsSecret(file, entry, time.Time{}); found || !s.hasSecrets {
				return fs.SkipAll
			}
			return nil
		})
	}
	return found
}

// scrubCache removes from a tools' cache the files with a secret that the step has written, such as logs.
// Those that are read-only stay, since they are downloads, whose loss would break the cache.
func (s *step) scrubCache(dir string) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return
	}
	defer root.Close()
	_ = filepath.WalkDir(dir, func(file string, entry fs.DirEntry, err error) error {
		if !s.hasSecrets {
			return fs.SkipAll
		}
		if err != nil {
			return nil //nolint:nilerr // It has just been removed.
		}
		if info, err := entry.Info(); err == nil && info.Mode()&0o200 == 0 && entry.IsDir() {
			return fs.SkipDir
		}
		if s.holdsSecret(file, entry, s.began) {
			_ = root.Remove(strings.TrimPrefix(file, dir+"/"))
		}
		return nil
	})
}
