package record

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/rules/history"
)

// A stepsIndex knows where the facts are in a file that holds one a line, as far as that has been read.
type stepsIndex struct {
	lines map[string]span
	end   int64
}

type span struct{ offset, size int64 }

// addStep puts a fact at the end of its file.
func (tx *Tx) addStep(file, line string) {
	steps := &tx.journal.Steps
	if at := slices.IndexFunc(*steps, func(w write) bool { return w.Path == file }); at >= 0 {
		(*steps)[at].content += line
		return
	}
	size, endsLine := endOf(tx.Abs(file))
	if !endsLine {
		line = "\n" + line
	}
	*steps = append(*steps, write{Path: file, Offset: size, content: line})
}

func endOf(file string) (size int64, endsLine bool) {
	f, err := os.Open(file)
	if err != nil {
		return 0, true
	}
	defer f.Close()
	size, _ = f.Seek(0, io.SeekEnd)
	last := []byte("\n")
	_, _ = f.ReadAt(last, size-1) // An empty file leaves that as it is.
	return size, last[0] == '\n'
}

// readStep returns the line of the fact with an id.
func (r *Record) readStep(file, id string) ([]byte, error) {
	if r.root == nil {
		return nil, fs.ErrNotExist
	}
	f, err := r.root.OpenFile(strings.TrimPrefix(file, layout.Root+"/"), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	defer f.Close()
	// The file usually has only grown since it was last read. If not, it is read anew.
	for _, index := range []*stepsIndex{r.steps[file], {lines: map[string]span{}}} {
		if index == nil {
			continue
		}
		r.steps[file] = index
		if index.lines[id] == (span{}) {
			index.readOn(f)
		}
		at := index.lines[id]
		line := make([]byte, at.size)
		if _, err := f.ReadAt(line, at.offset); err == nil && history.IDOfFact(line) == id {
			return line, nil
		}
	}
	return nil, fmt.Errorf("%s has no line for the fact %s", file, id)
}

func (index *stepsIndex) readOn(f *os.File) {
	in := bufio.NewReader(io.NewSectionReader(f, index.end, math.MaxInt64-index.end))
	for {
		part, err := in.ReadSlice('\n')
		id, line := history.IDOfFact(part), span{index.end, int64(len(part))}
		for ; errors.Is(err, bufio.ErrBufferFull); line.size += int64(len(part)) {
			part, err = in.ReadSlice('\n')
		}
		if id != "" {
			index.lines[id] = line
		}
		if err != nil {
			return // A last line that has no end may still grow.
		}
		index.end += line.size
	}
}
