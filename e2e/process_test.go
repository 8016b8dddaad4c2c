package e2e

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"

	"github.com/conductor/conductor/internal/agent/process"
)

// A child is a program that a test started.
type child struct {
	*exec.Cmd
	p    *project
	done chan struct{}

	mu  sync.Mutex
	out bytes.Buffer
}

func (c *child) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.out.Write(data)
}

func (c *child) output() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.out.String()
}

func (p *project) command(program string, args ...string) *child {
	if program == "conductor" || program == "worker" {
		program = p.programs + "/" + program
	}
	c := &child{Cmd: exec.Command(program, args...), p: p, done: make(chan struct{})}
	c.Dir, c.Env, c.Stdout, c.Stderr, c.WaitDelay = p.dir, p.env, c, c, time.Second
	return c
}

func (c *child) start() *child {
	if c.p.account != nil {
		c.p.handOver()
		c.SysProcAttr = cmp.Or(c.SysProcAttr, &syscall.SysProcAttr{})
		c.SysProcAttr.Credential = c.p.account
	}
	must(c.p.T, c.Start())
	go func() {
		_ = c.Wait()
		close(c.done)
	}()
	c.p.Cleanup(func() {
		c.kill()
		if strings.Contains(c.output(), "DATA RACE") {
			c.p.Error(c.output())
		}
	})
	return c
}

func (c *child) ended() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

func (c *child) kill() {
	_ = c.Process.Kill()
	<-c.done
}

// interrupt is Ctrl-C.
func (c *child) interrupt() {
	c.p.Helper()
	must(c.p.T, c.Process.Signal(os.Interrupt))
	c.code()
}

func (c *child) code() int {
	c.p.Helper()
	select {
	case <-c.done:
	case <-time.After(3 * time.Minute):
		_ = c.Process.Signal(syscall.SIGQUIT) // A Go program then prints its stacks.
		defer time.AfterFunc(5*time.Second, c.kill).Stop()
		<-c.done
		c.p.Fatalf("%v hangs:\n%s", c.Args, c.output())
	}
	return c.ProcessState.ExitCode()
}

func (c *child) want(code int) string {
	c.p.Helper()
	if got := c.code(); got != code {
		c.p.Fatalf("%v exits %d, not %d:\n%s", c.Args[1:], got, code, c.output())
	}
	return c.output()
}

func (c *child) await(words string) {
	c.p.Helper()
	until(c.p.T, words, func() bool { return c.ended() || strings.Contains(c.output(), words) })
	has(c.p.T, c.output(), words)
}

// startedAs is the id of the first delegation that a command has shown.
func startedAs(c *child) string {
	return regexp.MustCompile(`started as (\w+)`).FindStringSubmatch(c.output())[1]
}

func (p *project) start(args ...string) *child { return p.command("conductor", args...).start() }

// want runs conductor with no terminal, and returns all that it printed.
func (p *project) want(code int, args ...string) string {
	p.Helper()
	return p.start(args...).want(code)
}

// begin starts an intent, and runs it until a person is needed.
func (p *project) begin(args ...string) string {
	p.Helper()
	return p.want(3, append([]string{"run", "make a shop"}, args...)...)
}

// terminal runs conductor with a terminal on stdin, and returns the keyboard.
func (p *project) terminal(args ...string) (*child, *os.File) {
	keyboard, tty, err := pty.Open()
	must(p.T, err)
	defer tty.Close()
	p.Cleanup(func() { _ = keyboard.Close() })
	c := p.command("conductor", args...)
	c.Stdin, c.SysProcAttr = tty, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	return c.start(), keyboard
}

// person runs a command as a person at a terminal does.
func (p *project) person(code int, args ...string) string {
	p.Helper()
	c, _ := p.terminal(args...)
	return c.want(code)
}

// decide makes a decision, and runs on until a person is needed again.
func (p *project) decide(args ...string) string {
	p.Helper()
	p.person(0, args...)
	return p.want(3, "run")
}

func (p *project) hook(code int, name, input string) string {
	p.Helper()
	c := p.command("conductor", "hook", name)
	c.Stdin = strings.NewReader(input)
	return c.start().want(code)
}

func (p *project) sh(script string) string {
	p.Helper()
	identity := p.with("GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@localhost", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@localhost")
	return strings.TrimSpace(identity.command("sh", "-ec", script).start().want(0))
}

// worker starts a worker in a folder of its own, on the bus that the project's conductor has opened.
func (p *project) worker(args ...string) *child {
	until(p.T, "the bus's URL", func() bool { return p.exists("aidlc/.aidlc-bus-url") })
	return p.in(p.TempDir()).with("CONDUCTOR_NATS="+strings.TrimSpace(p.read("aidlc/.aidlc-bus-url"))).command("worker", args...).start()
}

// strays lists the processes that still run for one of this user's delegations. It needs Linux's /proc.
func (p *project) strays() (found []string) {
	files, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, file := range files {
		if strings.Contains(p.read(file), process.Marker+"="+p.home) {
			found = append(found, file)
		}
	}
	return found
}
