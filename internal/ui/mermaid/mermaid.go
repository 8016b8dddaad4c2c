// Package mermaid finds and fetches the one version of Mermaid with which the page draws diagrams.
package mermaid

import (
	"archive/tar"
	"compress/gzip"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/conductor/conductor/internal/base/durable"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
)

// Command is how a person gets it.
const Command = "conductor diagrams"

// checksum is the SHA-256 of the script, so that no registry can hand out another.
const checksum = "bf855332d909c8a5ec994c173e012110dea009ff1fc5d562cd736a76d4971bc5"

//go:embed package.json
var manifest []byte

// Version is the pinned one.
func Version() string {
	var pinned struct{ Dependencies struct{ Mermaid string } }
	_ = json.Unmarshal(manifest, &pinned) // It is embedded.
	return pinned.Dependencies.Mermaid
}

func scriptIn(dir string) string { return filepath.Join(dir, "mermaid-"+Version()+".min.js") }

// Cache is the folder for a build from source.
func Cache() string {
	dir, _ := os.UserCacheDir() // Without a home, that is the working folder.
	return filepath.Join(dir, "conductor", "diagrams")
}

// Find returns the script's file, which archives and the image have beside the program, or "".
func Find() string {
	program, _ := os.Executable()
	program, _ = filepath.EvalSymlinks(program)
	for _, dir := range []string{filepath.Dir(program), Cache()} {
		if file := scriptIn(dir); filepath.IsAbs(file) && stamp.Of(file).Exists() {
			return file
		}
	}
	return ""
}

// Fetch has npm download the package, which runs none of its code, and puts the script and its licence into a folder.
func Fetch(ctx context.Context, dir string) error {
	scratch, err := os.MkdirTemp("", "conductor-mermaid-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	npm := exec.CommandContext(ctx, "npm", "pack", "--ignore-scripts", "--loglevel=error", "mermaid@"+Version())
	npm.Dir = scratch
	if said, err := npm.CombinedOutput(); errors.Is(err, exec.ErrNotFound) {
		return errors.New("fetching Mermaid needs npm; install Node.js, or use a release archive, which has it")
	} else if err != nil {
		return fmt.Errorf("npm could not fetch Mermaid: %s\nCheck the network and npm's registry, and try again", text.Tail(string(said), 600))
	}
	return unpack(filepath.Join(scratch, "mermaid-"+Version()+".tgz"), dir)
}

func unpack(archive, dir string) error {
	files, err := read(archive, "package/LICENSE", "package/dist/mermaid.min.js")
	if err != nil {
		return err
	}
	if text.Hash(files[1]) != checksum {
		return errors.New("what npm has fetched is not Mermaid " + Version() + " as it was published; check npm's registry")
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return errors.Join(durable.Replace(filepath.Join(dir, "mermaid-LICENSE"), files[0], 0o644), durable.Replace(scriptIn(dir), files[1], 0o644))
}

// read returns some files of an archive, and nil for those that it lacks.
func read(archive string, names ...string) ([][]byte, error) {
	f, err := os.Open(archive)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	unzipped, err := gzip.NewReader(f)
	if err != nil {
		return nil, err
	}
	files := make([][]byte, len(names))
	for entries := tar.NewReader(unzipped); ; {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err != nil {
			return nil, err
		}
		if at := slices.Index(names, entry.Name); at >= 0 {
			if files[at], err = io.ReadAll(entries); err != nil {
				return nil, err
			}
		}
	}
}
