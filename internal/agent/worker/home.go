package worker

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prometheus/procfs"

	"github.com/conductor/conductor/internal/agent/sandbox"
	"github.com/conductor/conductor/internal/agent/setups"
	"github.com/conductor/conductor/internal/agent/toolchain"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
)

// furnishings is the folder of the files that every sandboxed job finds in its home.
func (w *Worker) furnishings() string { return filepath.Join(w.dir, "home") }

// emptyFolder is the layer of an overlay that has nothing to show.
func (w *Worker) emptyFolder() string { return filepath.Join(w.dir, "empty") }

// furnishHome copies the tools' settings. One that holds a credential stays out of reach, unless the settings give it.
func (w *Worker) furnishHome() error {
	listed := sandbox.Policy{Read: w.listed}
	files := map[string]string{".gitconfig": toolchain.GitConfig(w.Project)}
	for _, file := range toolchain.FindSettings(w.home) {
		switch {
		case len(sandbox.Outside([]string{file.Path}, w.forbidden)) == 0:
		case file.Secret && listed.Access(file.Path) < sandbox.Readable:
			w.confinement.Withheld = append(w.confinement.Withheld, file.Path)
			w.base.Hidden = append(w.base.Hidden, file.Path)
		case file.Name == "":
			w.base.Read = append(w.base.Read, file.Path)
		case listed.Access(filepath.Join(w.home, file.Name)) < sandbox.Readable:
			data, _ := os.ReadFile(file.Path) // It has just been read.
			files[file.Name] = string(data)
		}
	}
	if listed.Access(w.home+"/.gitconfig") >= sandbox.Readable && stamp.Of(w.home+"/.gitconfig").Exists() {
		delete(files, ".gitconfig")
	}
	w.confinement.Withheld = text.SortedSet(w.confinement.Withheld)
	var digests []string
	for name, content := range files {
		digests = append(digests, text.Digest(name, content))
	}
	w.homeFiles, w.furnished = files, text.Digest(text.SortedSet(digests)...)
	return w.writeFurnishings()
}

func (w *Worker) writeFurnishings() error {
	for _, dir := range []string{w.emptyFolder(), w.furnishings()} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	for name, content := range w.homeFiles {
		file := filepath.Join(w.furnishings(), name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// enclosedHome is where a job in namespaces has its home: where the user has theirs, if they have one.
func (w *Worker) enclosedHome() string {
	if !filepath.IsAbs(w.home) || w.home == "/" {
		return "/home/agent"
	}
	return w.home
}

// toolPolicy gives a job in namespaces its home, and the user's tools and caches under overlays.
func (w *Worker) toolPolicy() sandbox.Policy {
	p := sandbox.Policy{Mounts: []sandbox.Mount{{At: w.enclosedHome(), Layers: []string{w.furnishings()}}}}
	mounted, _ := procfs.GetMounts() // Without the list, a folder that holds a mount fails to be overlaid, and says so.
	holdsMount := func(dir string) bool {
		return slices.ContainsFunc(mounted, func(m *procfs.MountInfo) bool { return m.MountPoint != dir && sandbox.Within(m.MountPoint, dir) })
	}
	var shown []string
	outerFirst := slices.SortedStableFunc(slices.Values(w.tools), func(a, b toolchain.Folder) int { return cmp.Compare(a.At, b.At) })
	for _, f := range outerFirst {
		from, at := sandbox.Resolve(f.Path), sandbox.Resolve(f.At)
		mayWrite := f.Cache || sandbox.Within(f.At, w.enclosedHome())
		switch {
		case sandbox.WithinAny(at, w.base.Write):
		case f.Path == "":
			p.Mounts = append(p.Mounts, sandbox.Mount{At: f.At, Layers: []string{w.emptyFolder()}})
		case from == at && sandbox.WithinAny(at, shown):
			if at != f.At { // Only the links that lead there are missing.
				p.Read = append(p.Read, f.At)
			}
		case !mayWrite || !stamp.Of(from).Folder() || holdsMount(from):
			p.Read = append(p.Read, f.Path)
		default:
			p.Mounts = append(p.Mounts, sandbox.Mount{At: f.At, Layers: []string{from}})
			if from == at {
				shown = append(shown, at)
			}
		}
	}
	return p
}

// furnishPrivate makes the private folder of a job under Landlock its home. Granted paths below the user's are linked there.
func (w *Worker) furnishPrivate(private string, granted []string) error {
	if err := setups.Copy(w.furnishings(), private); err != nil {
		return err
	}
	links := map[string]string{}
	for _, f := range w.tools {
		if !f.Cache && f.Linked {
			links[f.At] = f.Path
		}
	}
	for _, path := range granted {
		links[path] = path
	}
	for _, at := range text.SortedSet(slices.Collect(maps.Keys(links))) {
		rest, belowHome := strings.CutPrefix(at, w.home+"/")
		link := filepath.Join(private, rest)
		throughLink := sandbox.Resolve(link) != link
		if belowHome && !throughLink && os.MkdirAll(filepath.Dir(link), 0o700) == nil {
			_ = os.Symlink(links[at], link) // A folder of furnishings may be there.
		}
	}
	return nil
}
