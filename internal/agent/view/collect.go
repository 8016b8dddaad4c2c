package view

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
)

// Collect fills a result with the outputs that exist, the changes to the source, and the changes that the step does not own.
func (v *View) Collect(d *bus.Delegation, changed []string, result *bus.Result) error {
	budget := bus.MaxResult
	for _, output := range d.Task.Outputs {
		file, err := v.read(output, &budget)
		if err == nil && file.Link {
			err = fmt.Errorf("%s is a symbolic link; write the content there as a plain file", output)
		}
		if err != nil {
			return err
		}
		if !file.Deleted {
			result.Files = append(result.Files, file)
		}
	}
	var source []string
	for _, file := range changed {
		switch {
		case file == ".git" || strings.HasPrefix(file, ".git/") || slices.Contains(d.Task.Outputs, file):
		case v.placed[file] != "":
			if now, err := v.read(file, new(bus.MaxFile)); err != nil || text.Hash(now.Data) != v.placed[file] {
				result.Dropped = append(result.Dropped, file)
			}
		case !InRecord(file) && v.commit != "":
			source = append(source, file)
		case v.tracker.folders[file] == nil && stamp.Of(filepath.Join(v.Dir, file)).Exists():
			result.Dropped = append(result.Dropped, file)
		}
	}
	result.Dropped = append(result.Dropped, v.inSubmodules(source)...)
	source, err := v.differing(source)
	if !d.Writable || err != nil {
		result.Dropped = append(result.Dropped, source...)
		return err
	}
	if len(source) > bus.MaxFiles {
		return fmt.Errorf("the step changed %d files, past the limit of %d; add generated files such as %s to .gitignore", len(source), bus.MaxFiles, source[len(source)/2])
	}
	for _, name := range source {
		file, err := v.read(name, &budget)
		if err != nil {
			return err
		}
		result.Source = append(result.Source, file)
	}
	return nil
}

// inSubmodules picks the new files that git does not look at, since they lie in a submodule.
func (v *View) inSubmodules(changed []string) (files []string) {
	if len(changed) == 0 || !stamp.Of(v.Dir+"/.gitmodules").Exists() {
		return nil
	}
	entries, _ := v.git().Paths(nil, "ls-files", "-z", "--stage") // The listing that follows reports a failure.
	for _, entry := range entries {
		if _, folder, _ := strings.Cut(entry, "\t"); strings.HasPrefix(entry, git.Submodule) {
			files = append(files, slices.DeleteFunc(slices.Clone(changed), func(file string) bool {
				return !strings.HasPrefix(file, folder+"/") || v.tracker.folders[file] != nil
			})...)
		}
	}
	return files
}

// differing keeps the paths, of a sorted list, that differ from the source and are not ignored.
func (v *View) differing(changed []string) ([]string, error) {
	if len(changed) == 0 {
		return nil, nil
	}
	// A scaffolder's own repository would hide its files from git.
	for _, file := range changed {
		if path.Base(file) == ".git" {
			_ = v.root.RemoveAll(file)
		}
	}
	listed, err := v.git().Paths(nil, "ls-files", "-z", "--modified", "--others", "--exclude-standard")
	return slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(listed, func(file string) bool {
		_, found := slices.BinarySearch(changed, file)
		return !found
	})))), err
}

// read returns a file of the view. It follows no link out of the view, and waits on no pipe.
func (v *View) read(name string, budget *int) (bus.File, error) {
	file := bus.File{Path: name}
	info, err := v.root.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || err == nil && info.IsDir():
		file.Deleted = true
		return file, nil
	case err != nil:
		return file, fmt.Errorf("%s cannot be read, or leads out of the view through a symbolic link; write it as a plain file", name)
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := v.root.Readlink(name)
		file.Link, file.Data = true, []byte(target)
		return file, err
	case !info.Mode().IsRegular():
		return file, fmt.Errorf("%s is no plain file; write it as one", name)
	case info.Size() > bus.MaxFile:
		return file, fmt.Errorf("%s is larger than the limit of %d MB for one file; make it smaller, or add it to .gitignore", name, bus.MaxFile>>20)
	}
	if *budget -= int(info.Size()); *budget < 0 {
		return file, fmt.Errorf("the step's files are larger than the limit of %d MB in all; add generated files to .gitignore", bus.MaxResult>>20)
	}
	file.Executable = info.Mode()&0o100 != 0
	file.Data, err = v.root.Read(name, bus.MaxFile)
	return file, err
}
