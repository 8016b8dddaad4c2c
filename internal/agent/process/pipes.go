package process

import (
	"io"
	"os"
	"time"

	"github.com/sourcegraph/conc"
)

// drainTimeout bounds the wait for output, in case a process that escaped the sweep holds a pipe open.
const drainTimeout = 2 * time.Second

type pipe struct{ read, write *os.File }

// pipes are a program's standard streams.
// With the pipes that os/exec makes, Wait would not return while a child of the program held one open.
type pipes struct{ stdin, stdout, stderr pipe }

func openPipes() (*pipes, error) {
	p := &pipes{}
	for _, stream := range []*pipe{&p.stdin, &p.stdout, &p.stderr} {
		var err error
		if stream.read, stream.write, err = os.Pipe(); err != nil {
			p.closeOurEnds()
			p.closeProgramEnds()
			return nil, err
		}
	}
	return p, nil
}

func (p *pipes) closeOurEnds() { closeAll(p.stdin.write, p.stdout.read, p.stderr.read) }

func (p *pipes) closeProgramEnds() { closeAll(p.stdin.read, p.stdout.write, p.stderr.write) }

func (p *pipes) streams(ownStderr bool) Streams {
	if ownStderr {
		return Streams{p.stdin.read, p.stdout.write, p.stderr.write}
	}
	return Streams{p.stdin.read, p.stdout.write, p.stdout.write}
}

// discardTheRest reads the output until its last writer has ended, and closes the pipes.
func (p *pipes) discardTheRest() {
	defer p.closeOurEnds()
	var copies conc.WaitGroup
	for _, output := range []*os.File{p.stdout.read, p.stderr.read} {
		_ = output.SetReadDeadline(time.Time{})
		copies.Go(func() { drain(io.Discard, output) })
	}
	copies.Wait()
}

// copy feeds the program its input and passes on its output. finish waits so long for the rest of the output.
func (p *pipes) copy(spec Spec) (finish func(time.Duration)) {
	go func() {
		if spec.Stdin != nil {
			_, _ = io.Copy(p.stdin.write, spec.Stdin) // A program need not read its input.
		}
		_ = p.stdin.write.Close()
	}()
	var copies conc.WaitGroup
	copies.Go(func() { drain(spec.Stdout, p.stdout.read) })
	if spec.Stderr != nil {
		copies.Go(func() { drain(spec.Stderr, p.stderr.read) })
	}
	return func(timeout time.Duration) {
		deadline := time.Now().Add(timeout)
		_ = p.stdout.read.SetReadDeadline(deadline)
		_ = p.stderr.read.SetReadDeadline(deadline)
		copies.Wait()
	}
}

func drain(to io.Writer, from *os.File) {
	// Hiding the file's WriteTo method makes the copy use this buffer, and not one of 32 KB.
	plain := struct{ io.Reader }{from}
	_, _ = io.CopyBuffer(to, plain, make([]byte, 4096))
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
