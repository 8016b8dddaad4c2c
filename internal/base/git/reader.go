package git

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
)

// ErrMissing means that the repository has no such object.
var ErrMissing = errors.New("no such git object")

// Reader reads objects through one long-lived git process.
type Reader struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

// NewReader starts the process.
func (r Repo) NewReader() (*Reader, error) {
	cmd := r.Command("cat-file", "--batch")
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &Reader{cmd, in, bufio.NewReader(out)}, cmd.Start()
}

// Read returns the id and the body of the object that a revision names.
func (r *Reader) Read(revision string) (id string, body []byte, err error) {
	if _, err := fmt.Fprintln(r.in, strings.ReplaceAll(revision, "\n", " ")); err != nil {
		return "", nil, fmt.Errorf("git cat-file: %w", err)
	}
	line, err := r.out.ReadString('\n')
	if err != nil {
		return "", nil, fmt.Errorf("git cat-file: %w", err)
	}
	var kind string
	var size int
	if _, err := fmt.Sscan(line, &id, &kind, &size); err != nil {
		return "", nil, fmt.Errorf("%w: %s", ErrMissing, revision)
	}
	body = make([]byte, size+1)
	_, err = io.ReadFull(r.out, body)
	return id, body[:size], err
}

// Close ends the process.
func (r *Reader) Close() {
	_ = r.in.Close()
	_ = r.cmd.Wait()
}
