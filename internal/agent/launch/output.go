package launch

import (
	"bytes"

	"github.com/charmbracelet/x/ansi"

	"github.com/conductor/conductor/internal/base/secret"
)

const (
	maxLine = 8 << 20
	maxTail = 1500
)

// lines hands what is written to it on, line by line. It cuts a line that is longer than any event.
type lines struct {
	take    func(line []byte)
	partial []byte
}

func (l *lines) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		if len(l.partial) < maxLine {
			l.partial = append(l.partial, part...)
		}
		if part[len(part)-1] == '\n' {
			l.flush()
		}
	}
	return len(p), nil
}

func (l *lines) flush() {
	if line := bytes.TrimSpace(l.partial); len(line) > 0 {
		l.take(line)
	}
	l.partial = l.partial[:0]
}

// tail keeps the end of what is written to it, with enough before that to tell a secret.
type tail struct {
	redactor *secret.Redactor
	kept     []byte
}

func (a *Agent) newTail() *tail { return &tail{redactor: a.Redactor} }

func (t *tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept[max(len(t.kept)-4*maxTail, 0):], p...)
	return len(p), nil
}

func (t *tail) String() string { return t.redactor.Tail(ansi.Strip(string(t.kept)), maxTail) }
