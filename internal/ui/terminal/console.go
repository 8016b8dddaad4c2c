package terminal

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// A Console is the streams of a program that is not trusted with the person's terminal, where it could type for them.
// Each stream that is a terminal is replaced by a new one, which the person's is joined to.
type Console struct {
	Streams [3]*os.File
	// Terminals lists the streams that have been replaced.
	Terminals []int

	ours, theirs *os.File
	resized      chan os.Signal
	shown        chan struct{}
	restore      func()
}

// Lend makes one of this process's streams.
func Lend() (c *Console, err error) {
	c = &Console{Streams: [3]*os.File{os.Stdin, os.Stdout, os.Stderr}, restore: func() {}}
	var screen *os.File
	for i, stream := range c.Streams {
		if term.IsTerminal(int(stream.Fd())) {
			c.Terminals = append(c.Terminals, i)
			screen = stream
		}
	}
	if screen == nil {
		return c, nil
	}
	if c.ours, c.theirs, err = pty.Open(); err != nil {
		return nil, fmt.Errorf("make a terminal: %w", err)
	}
	for _, i := range c.Terminals {
		c.Streams[i] = c.theirs
	}
	c.resized = make(chan os.Signal, 1)
	c.shown = make(chan struct{})
	_ = pty.InheritSize(screen, c.ours) // Some terminals have no size.
	signal.Notify(c.resized, syscall.SIGWINCH)
	go func() {
		for range c.resized {
			_ = pty.InheritSize(screen, c.ours)
		}
	}()
	go func() {
		defer close(c.shown)
		_, _ = io.Copy(screen, c.ours) // It ends with an error once nobody holds the other side.
	}()
	if c.Terminals[0] == syscall.Stdin && inForeground() {
		c.takeKeys()
	}
	return c, nil
}

// inForeground reports false for a job of the background, which its shell would stop for touching the keyboard.
func inForeground() bool {
	group, err := unix.IoctlGetInt(syscall.Stdin, unix.TIOCGPGRP)
	return err != nil || int(int32(group)) == syscall.Getpgrp()
}

// takeKeys passes each key on as it is typed. In a pipeline, the person's terminal stays as the other programs need it.
func (c *Console) takeKeys() {
	if slices.Contains(c.Terminals, syscall.Stdout) {
		if before, err := term.MakeRaw(syscall.Stdin); err == nil {
			c.restore = func() { _ = term.Restore(syscall.Stdin, before) }
		}
	}
	go func() {
		if _, err := io.Copy(c.ours, os.Stdin); err == nil {
			const endOfInput = "\x04"
			_, _ = c.ours.WriteString(endOfInput)
		}
	}()
}

// Ask reads one line from the person, once all programs have ended. It is empty if their input is no terminal.
func (c *Console) Ask(prompt string) string {
	if !slices.Contains(c.Terminals, syscall.Stdin) {
		return ""
	}
	_, _ = c.Streams[syscall.Stderr].WriteString(prompt)
	line, _ := bufio.NewReader(c.theirs).ReadString('\n') // The end of the input is an empty line.
	return strings.TrimSpace(line)
}

// Close shows the rest of the output, and gives the person their terminal back. All programs on it must have ended.
func (c *Console) Close() {
	if c.ours == nil {
		return
	}
	signal.Stop(c.resized)
	close(c.resized)
	_ = c.theirs.Close()
	<-c.shown
	c.restore()
	_ = c.ours.Close()
}
