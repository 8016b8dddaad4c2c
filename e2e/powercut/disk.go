package powercut

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Disk holds a folder, and every change that was made to it.
//
// It promises no more than POSIX does. A change to a file is safe once that file is synced, and a change to a name
// once its folder is. Until then each may be lost, whatever became of the others: even one half of a rename.
type Disk struct {
	dir  string
	root *node
	// now counts changes and syncs. A moment is such a count.
	now  int
	said []int
}

type nodeKind int

const (
	file nodeKind = iota
	folder
	link
)

type node struct {
	kind    nodeKind
	mode    int
	target  string
	changes []*change

	// These are as a running program sees them.
	size    int
	entries map[string]*node
}

type changeKind int

const (
	write changeKind = iota
	truncate
	chmod
	rename
)

type change struct {
	kind changeKind
	// made and safe are moments. safe is never if no sync has followed.
	made, safe int

	offset int
	data   string
	// size is the new size, or the new mode.
	size int
	// name now stands for node, which is nil if the name was removed.
	name string
	node *node
}

const never = 1 << 62

// New returns a disk that holds a folder safely, as it is now.
func New(dir string) (*Disk, error) {
	d := &Disk{dir: dir, root: &node{kind: folder}}
	nodes := []*node{d.root}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == dir {
			return err
		}
		n, err := read(path, entry)
		d.name(path, n)
		nodes = append(nodes, n)
		return err
	})
	for _, n := range nodes {
		for _, c := range n.changes {
			c.made = 0
			c.safe = 0
		}
	}
	d.now = 0
	return d, err
}

func read(path string, entry fs.DirEntry) (*node, error) {
	info, err := entry.Info()
	switch {
	case err != nil || entry.IsDir():
		return &node{kind: folder}, err
	case entry.Type() == fs.ModeSymlink:
		target, err := os.Readlink(path)
		return &node{kind: link, target: target}, err
	}
	data, err := os.ReadFile(path)
	return &node{mode: int(info.Mode().Perm()), size: len(data), changes: []*change{{kind: write, data: string(data)}}}, err
}

// Moments is how many changes and syncs there have been.
func (d *Disk) Moments() int { return d.now }

// LastSaid returns the latest moment, up to a given one, at which a person was told something.
func (d *Disk) LastSaid(moment int) int {
	told, _ := slices.BinarySearch(d.said, moment+1)
	if told == 0 {
		return 0
	}
	return d.said[told-1]
}

func (d *Disk) holds(path string) bool { return strings.HasPrefix(path+"/", d.dir+"/") }

func (d *Disk) find(path string) *node {
	if !d.holds(path) {
		return nil
	}
	found := d.root
	for name := range strings.FieldsFuncSeq(path[len(d.dir):], func(r rune) bool { return r == '/' }) {
		found = found.entries[name]
		if found == nil {
			return nil
		}
	}
	return found
}

func (d *Disk) name(path string, n *node) {
	d.change(d.find(filepath.Dir(path)), change{kind: rename, name: filepath.Base(path), node: n})
}

func (d *Disk) change(n *node, c change) {
	if n == nil {
		return
	}
	d.now++
	c.made = d.now
	c.safe = never
	n.changes = append(n.changes, &c)
	switch c.kind {
	case write:
		n.size = max(n.size, c.offset+len(c.data))
	case truncate:
		n.size = c.size
	case rename:
		if n.entries == nil {
			n.entries = map[string]*node{}
		}
		n.entries[c.name] = c.node
	}
}

func (d *Disk) sync(n *node) {
	d.now++
	for _, c := range n.changes {
		c.safe = min(c.safe, d.now)
	}
}
