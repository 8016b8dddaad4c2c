package git

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/conductor/conductor/internal/base/notice"
)

// ErrMissing means that the repository has no such object.
var ErrMissing = errors.New("no such git object")

// Reader reads objects through one long-lived git process, which it starts when it needs one, and ends when that is idle.
// It never fetches what a partial clone lacks.
//
// A revision is an id or a ref, with an optional suffix such as ^{tree}. It is never a path: git echoes a revision
// that it cannot find, and a file's name can look like any answer.
type Reader struct {
	repo Repo

	mu   sync.Mutex
	idle *time.Timer
	cmd  *exec.Cmd
	in   io.WriteCloser
	out  *bufio.Reader
}

// idleTime spares a server one process for each intent that waits.
const idleTime = 3 * time.Second

// Info describes an object. That of a missing one has no id.
type Info struct {
	ID   string
	Size int64
}

// NewReader returns a reader, which must be closed.
func (r Repo) NewReader() *Reader {
	return &Reader{repo: r.With("GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none")}
}

// Read returns the id and the body of an object.
func (r *Reader) Read(revision string) (id string, body []byte, err error) {
	defer notice.IfSlow("git to read " + revision)()
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.ask("contents", revision); err != nil {
		return "", nil, err
	}
	info, err := r.answer()
	if err != nil {
		return "", nil, err
	}
	if info.ID == "" {
		return "", nil, fmt.Errorf("%w: %s", ErrMissing, revision)
	}
	body = make([]byte, info.Size+1) // A line end follows.
	if _, err := io.ReadFull(r.out, body); err != nil {
		return "", nil, r.fail(err)
	}
	return info.ID, body[:info.Size], nil
}

// Describe returns what is known of each object, without reading it.
func (r *Reader) Describe(revisions ...string) ([]Info, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	infos := make([]Info, 0, len(revisions))
	// So few questions and their answers fit into a pipe, so neither side waits for the other to read.
	for batch := range slices.Chunk(revisions, 64) {
		if err := r.ask("info", batch...); err != nil {
			return nil, err
		}
		for range batch {
			info, err := r.answer()
			if err != nil {
				return nil, err
			}
			infos = append(infos, info)
		}
	}
	return infos, nil
}

func (r *Reader) ask(command string, revisions ...string) error {
	var questions []byte
	for _, revision := range revisions {
		if revision == "" || strings.ContainsAny(revision, " \r\n\x00") {
			return fmt.Errorf("%w: %q", ErrMissing, revision)
		}
		questions = fmt.Appendf(questions, "%s %s\n", command, revision)
	}
	if err := r.start(); err != nil {
		return err
	}
	if _, err := r.in.Write(questions); err != nil {
		return r.fail(err)
	}
	return nil
}

// answer reads "ID TYPE SIZE", or the revision and a word such as "missing".
func (r *Reader) answer() (Info, error) {
	line, err := r.out.ReadString('\n')
	if err != nil {
		return Info{}, r.fail(err)
	}
	words := strings.Fields(line)
	if len(words) != 3 {
		return Info{}, nil
	}
	size, err := strconv.ParseInt(words[2], 10, 64)
	return Info{ID: words[0], Size: size}, err
}

func (r *Reader) start() (err error) {
	if r.cmd != nil {
		r.idle.Reset(idleTime)
		return nil
	}
	cmd := r.repo.Command("cat-file", "--batch-command")
	if r.in, err = cmd.StdinPipe(); err != nil {
		return err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	r.cmd, r.out, r.idle = cmd, bufio.NewReader(out), time.AfterFunc(idleTime, r.Close)
	return nil
}

// fail ends a process that has stopped answering, so that the next question starts another.
func (r *Reader) fail(err error) error {
	r.stop()
	return fmt.Errorf("git cat-file: %w; `git fsck` finds what is damaged or missing", err)
}

// Close ends the process.
func (r *Reader) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stop()
}

func (r *Reader) stop() {
	if r.cmd != nil {
		r.idle.Stop()
		_ = r.in.Close()
		_ = r.cmd.Wait()
		r.cmd = nil
	}
}
