package pack

import (
	"io/fs"
	"os"
	"path/filepath"
)

// A notedFS is a folder that notes each path that is asked for, as it was then. A missing one is nil.
type notedFS struct {
	dir   string
	found map[string]fs.FileInfo
}

func (n *notedFS) Open(name string) (fs.File, error) {
	n.found[name], _ = os.Stat(filepath.Join(n.dir, name))
	return os.DirFS(n.dir).Open(name)
}

// IsCurrent reports whether reading the pack again would give the same.
func (p *Pack) IsCurrent() bool {
	if p.read == nil {
		return true
	}
	for name, then := range p.read.found {
		now, _ := os.Stat(filepath.Join(p.read.dir, name))
		if (now == nil) != (then == nil) || now != nil && (!os.SameFile(now, then) || !now.ModTime().Equal(then.ModTime()) || now.Size() != then.Size()) {
			return false
		}
	}
	return true
}
