package powercut

import (
	"errors"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
)

// sector is the most that a disk writes as a whole.
const sector = 512

// A Cut is one way in which the power fails.
type Cut struct {
	Moment int
	// Loss is the chance that a change which is not safe is lost. At 0 the cut is no worse than the death of every process.
	Loss float64
	Seed uint64
}

// Restore makes a folder that holds what the disk does after a cut. Each file's content goes through edit.
func (d *Disk) Restore(cut Cut, dir string, edit func([]byte) []byte) error {
	r := restorer{Cut: cut, random: rand.New(rand.NewPCG(cut.Seed, uint64(cut.Moment))), edit: edit}
	return r.restore(d.root, dir)
}

type restorer struct {
	Cut
	random *rand.Rand
	edit   func([]byte) []byte
}

func (r restorer) restore(n *node, path string) error {
	switch n.kind {
	case link:
		return os.Symlink(n.target, path)
	case file:
		content, mode := r.content(n)
		return os.WriteFile(path, r.edit(content), fs.FileMode(mode).Perm())
	}
	entries := map[string]*node{}
	for _, c := range n.changes {
		if c.kind == rename && r.keeps(c) {
			entries[c.name] = c.node
		}
	}
	err := os.MkdirAll(path, 0o755)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if entries[name] != nil {
			err = errors.Join(err, r.restore(entries[name], filepath.Join(path, name)))
		}
	}
	return err
}

func (r restorer) keeps(c *change) bool {
	return c.made <= r.Moment && (c.safe <= r.Moment || r.random.Float64() >= r.Loss)
}

func (r restorer) content(n *node) (content []byte, mode int) {
	mode = n.mode
	for _, c := range n.changes {
		switch {
		case c.kind == write:
			content = r.write(content, c)
		case c.kind == truncate && r.keeps(c):
			content = grown(content, c.size)[:c.size]
		case c.kind == chmod && r.keeps(c):
			mode = c.size
		}
	}
	return content, mode
}

// write keeps or loses the new size and each sector apart. What is lost inside a file that has grown reads as zeros.
func (r restorer) write(content []byte, c *change) []byte {
	end := c.offset + len(c.data)
	if r.keeps(c) {
		content = grown(content, end)
	}
	for from := c.offset; from < end; from = (from/sector + 1) * sector {
		if to := min((from/sector+1)*sector, end); r.keeps(c) {
			content = grown(content, to)
			copy(content[from:], c.data[from-c.offset:to-c.offset])
		}
	}
	return content
}

func grown(content []byte, size int) []byte {
	return append(content, make([]byte, max(size-len(content), 0))...)
}
