package view

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/rules/ignored"
)

// Collect fills a result with the outputs that exist, the changes to the source, and the changes that the step does not own.
func (v *View) Collect(d *wire.Delegation, changed []string, result *wire.Result) (err error) {
	budget := wire.MaxResult
	outputs := v.allFromProject(d.Task.Outputs)
	if result.Files, err = v.readOutputs(outputs, &budget); err != nil {
		return err
	}
	changed, copies := v.withoutProjectCopies(changed)
	touched, dropped := v.classify(changed, outputs)
	dropped = append(dropped, copies...)
	inSubmodules := v.inSubmodules(touched)
	differing, err := v.differingPaths(touched)
	if err != nil {
		return err
	}
	var own []string
	for _, file := range differing {
		if d.Writable && v.inProject(file) && !v.isCopyOfGiven(file) {
			own = append(own, file)
		} else {
			dropped = append(dropped, file)
		}
	}
	for _, file := range slices.Concat(dropped, inSubmodules) {
		result.Dropped = append(result.Dropped, v.ToProject(file))
	}
	if !d.Writable {
		return nil
	}
	result.Ignored = v.ignoredAmong(touched, text.SortedSet(slices.Concat(differing, inSubmodules)))
	result.Source, err = v.readSource(own, &budget)
	return err
}

// Modified returns the files of the source that differ from the view's commit.
// A new file is among them only if it looks like more generated code: it lies in a subfolder, beside a tracked file of its type.
func (v *View) Modified() ([]wire.File, error) {
	if v.commit == "" {
		return nil, nil
	}
	listed, err := v.git().Paths(nil, "ls-files", "-z", "-t", "--cached", "--modified", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	typeOf := func(file string) string { return path.Dir(file) + "/*" + path.Ext(file) }
	byTag, trackedTypes := map[string][]string{}, map[string]bool{}
	for _, entry := range listed {
		tag, file, _ := strings.Cut(entry, " ")
		byTag[tag] = append(byTag[tag], file)
	}
	const cached, modified, other = "H", "C", "?"
	for _, file := range byTag[cached] {
		trackedTypes[typeOf(file)] = path.Dir(v.ToProject(file)) != "." && path.Ext(file) != ""
	}
	generated := slices.DeleteFunc(byTag[other], func(file string) bool { return !trackedTypes[typeOf(file)] || v.given[file] != "" })
	return v.readSource(text.SortedSet(append(generated, byTag[modified]...)), new(wire.MaxResult))
}

// ignoredAmong describes the project's new files that only an ignore rule has kept off a sorted list.
func (v *View) ignoredAmong(touched, listed []string) []wire.File {
	var unlisted []string
	for _, file := range touched {
		_, isListed := slices.BinarySearch(listed, file)
		if !isListed && v.inProject(file) && v.tracker.isFile(file) && ignored.Name(v.ToProject(file)) != "" {
			unlisted = append(unlisted, "./"+file) // Git would read a leading colon as magic.
		}
	}
	if unlisted == nil {
		return nil
	}
	files, _ := v.git().Paths(git.Input(unlisted), "check-ignore", "-z", "--stdin") // It fails when there are none.
	for i, file := range files {
		files[i] = v.ToProject(file)
	}
	return ignored.Report(files, func(file string, limit int) ([]byte, bool) {
		data, err := v.root.Read(v.fromProject(file), int64(limit))
		return data, err == nil
	})
}

// readOutputs returns the outputs that exist.
func (v *View) readOutputs(outputs []string, budget *int) ([]wire.File, error) {
	var files []wire.File
	for _, output := range outputs {
		file, err := v.read(output, budget)
		if err != nil {
			return nil, err
		}
		if file.Link {
			return nil, fmt.Errorf("%s is a symbolic link; write the content there as a plain file", output)
		}
		if !file.Deleted {
			files = append(files, file)
		}
	}
	return files, nil
}

// classify splits the changed paths, other than outputs, into those of the source and those that the step does not own.
func (v *View) classify(changed, outputs []string) (source, dropped []string) {
	for _, file := range changed {
		if inGitDir(file) || slices.Contains(outputs, file) {
			continue
		}
		switch {
		case v.written[file] != "":
			if !v.isAsGranted(file) {
				dropped = append(dropped, file)
			}
		case !v.inRecord(file) && v.commit != "":
			source = append(source, file)
		case !v.tracker.isFolder(file) && stamp.Of(filepath.Join(v.Top, file)).Exists():
			dropped = append(dropped, file)
		}
	}
	return source, dropped
}

func (v *View) isAsGranted(name string) bool {
	file, err := v.read(name, new(wire.MaxFile))
	return err == nil && text.Hash(file.Data) == v.written[name]
}

func (v *View) readSource(names []string, budget *int) ([]wire.File, error) {
	written := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !v.tracker.isFile(name) })
	if err := wire.TooManyFiles(len(written), len(names)-len(written)); err != nil {
		return nil, fmt.Errorf("%w; add generated files such as %s to .gitignore", err, written[len(written)/2])
	}
	var files []wire.File
	for _, name := range names {
		file, err := v.read(name, budget)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

// inSubmodules picks the new files that git does not look at, since they lie in a submodule.
func (v *View) inSubmodules(changed []string) (files []string) {
	if len(changed) == 0 || !stamp.Of(v.Top+"/.gitmodules").Exists() {
		return nil
	}
	entries, _ := v.git().Paths(nil, "ls-files", "-z", "--stage") // The listing that follows reports a failure.
	for _, entry := range entries {
		if !strings.HasPrefix(entry, git.Submodule) {
			continue
		}
		_, submodule, _ := strings.Cut(entry, "\t")
		for _, file := range changed {
			if strings.HasPrefix(file, submodule+"/") && !v.tracker.isFolder(file) {
				files = append(files, file)
			}
		}
	}
	return files
}

// differingPaths keeps the paths, of a sorted list, that differ from the source and are not ignored.
func (v *View) differingPaths(changed []string) ([]string, error) {
	if len(changed) == 0 {
		return nil, nil
	}
	// A scaffolder's own repository would hide its files from git.
	for _, file := range changed {
		if path.Base(file) == ".git" {
			_ = v.root.RemoveAll(file)
		}
	}
	const mostNamed = 64 // Git holds each file against each of these, and otherwise looks at all files.
	list := []string{"--literal-pathspecs", "ls-files", "-z", "--modified", "--others", "--exclude-standard", "--"}
	if len(changed) <= mostNamed {
		list = append(list, changed...)
	}
	listed, err := v.git().Paths(nil, list...)
	if err != nil {
		return nil, err
	}
	listed = slices.AppendSeq(listed, maps.Keys(v.large))
	listed = slices.DeleteFunc(listed, func(file string) bool {
		_, found := slices.BinarySearch(changed, file)
		return !found
	})
	return text.SortedSet(listed), nil
}

// read returns a file of the view, and takes its size off the budget.
// It follows no link out of the view, and waits on no pipe.
func (v *View) read(name string, budget *int) (wire.File, error) {
	file := wire.File{Path: v.ToProject(name)}
	info, err := v.root.Lstat(name)
	// Source whose folder has become a link is gone, as git sees it.
	beyondLink := !v.inRecord(name) && !v.tracker.isFolder(path.Dir(name))
	missing := beyondLink || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
	switch {
	case missing, err == nil && info.IsDir():
		file.Deleted = true
		return file, nil
	case err != nil:
		return file, fmt.Errorf("%s cannot be read, or leads out of the view through a symbolic link; write it as a plain file", name)
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := v.root.Readlink(name)
		file.Link = true
		file.Data = []byte(target)
		return file, err
	case !info.Mode().IsRegular():
		return file, fmt.Errorf("%s is no plain file; write it as one", name)
	case v.largeHash(info) != "":
		file.Hash = v.largeHash(info)
		file.Executable = info.Mode()&0o100 != 0
		return file, nil
	case info.Size() > wire.MaxFile:
		return file, fmt.Errorf("%s is larger than the limit of %d MB for one file; make it smaller, or add it to .gitignore",
			name, wire.MaxFile>>20)
	}
	*budget -= int(info.Size())
	if *budget < 0 {
		return file, fmt.Errorf("the step's files are larger than the limit of %d MB in all; add generated files to .gitignore",
			wire.MaxResult>>20)
	}
	file.Executable = info.Mode()&0o100 != 0
	file.Data, err = v.root.Read(name, wire.MaxFile)
	return file, err
}

// TakeNamed reads those of the changed source files that are named, even if they are ignored, or that lie in a named folder.
// It returns the other changed paths too. The names are relative to the project.
func (v *View) TakeNamed(changed, named []string) (files []wire.File, rest []string, err error) {
	if len(named) == 0 {
		return nil, changed, nil
	}
	named = v.allFromProject(named)
	source, _ := v.classify(changed, nil)
	differing, err := v.differingPaths(source)
	if err != nil {
		return nil, nil, err
	}
	taken := slices.DeleteFunc(source, func(file string) bool {
		inFolder := slices.ContainsFunc(named, func(folder string) bool { return within(file, folder) }) && slices.Contains(differing, file)
		return !v.inProject(file) || !inFolder && (!slices.Contains(named, file) || !v.tracker.isFile(file))
	})
	files, err = v.readSource(taken, new(wire.MaxResult))
	return files, slices.DeleteFunc(changed, func(file string) bool { return slices.Contains(taken, file) }), err
}
