package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/conductor/conductor/internal/agent/process"
)

// The keeper is the first process of an [Enclosure]. It starts the step's programs, so that they share one set of
// namespaces. It exits when the worker closes their channel, or dies; the kernel then kills all that is left.

const (
	channelFD = 3
	selfFD    = 4
)

var keeperArgv = []string{"/proc/self/fd/4", "__keep"}

// Any program that can make an Enclosure, a test too, must be able to be its keeper. So this is not left to main.
func init() {
	if len(os.Args) != 2 || os.Args[1] != keeperArgv[1] {
		return
	}
	if err := keep(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		syscall.Exit(1)
	}
	syscall.Exit(0)
}

type keeper struct {
	// reports holds, by process id, the pipe that gets each program's exit status.
	reports map[int]*os.File
}

type received struct {
	request
	files []*os.File
}

// keep runs on the main thread, as all initialization does, so every program inherits that thread's restrictions.
func keep() error {
	if os.Getpid() != 1 {
		return errors.New("only a worker may start a keeper") // Anywhere else, clearing would kill all of the user's processes.
	}
	Seal()
	_ = unix.Close(selfFD)
	worker, err := channelOn(channelFD)
	if err != nil {
		return err
	}
	requests := make(chan received)
	go func() {
		defer close(requests)
		for {
			var r request
			files, err := worker.receive(&r)
			if err != nil {
				return
			}
			requests <- received{r, files}
		}
	}()
	// Any signal only prompts a look at the children, so a careless `pkill` in the room cannot end it.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, unix.SIGCHLD, unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGQUIT, unix.SIGABRT)
	k := keeper{reports: map[int]*os.File{}}
	for {
		select {
		case <-signals:
			k.reap(unix.WNOHANG)
		case r, open := <-requests:
			if !open {
				return nil
			}
			if err := k.answer(worker, r); err != nil {
				return err
			}
		}
	}
}

func (k keeper) answer(worker channel, r received) error {
	var err error
	var files []*os.File
	switch {
	case r.Enter != nil && r.Enter.LimitSockets:
		err = limitSockets(r.Enter.Sockets)
	case r.Start != nil:
		err = k.start(*r.Start, r.files)
	case r.Listen != "":
		files, err = listen(r.Listen)
		defer closeAll(files)
	case r.Interrupt:
		for pid := range k.reports {
			_ = unix.Kill(pid, unix.SIGINT) // It may have ended.
		}
	case r.Clear:
		_ = unix.Kill(-1, unix.SIGKILL) // That is every other process of the namespace.
		k.reap(0)
	}
	answer := reply{Occupied: k.reap(unix.WNOHANG)}
	if err != nil {
		answer.Error = err.Error()
		answer.Errno, _ = errors.AsType[syscall.Errno](err)
	}
	return worker.send(answer, files...)
}

func (k keeper) start(p process.Program, files []*os.File) error {
	streams, report := files[:3], files[3]
	defer closeAll(streams)
	pid, err := syscall.ForkExec(p.Argv[0], p.Argv, &syscall.ProcAttr{
		Dir: p.Dir, Env: p.Env, Files: []uintptr{streams[0].Fd(), streams[1].Fd(), streams[2].Fd()},
		Sys: &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		_ = report.Close()
		return err
	}
	k.reports[pid] = report
	return nil
}

// reap takes the status of each child that has ended, orphans too, and reports whether any is left.
func (k keeper) reap(options int) (left bool) {
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, options, nil)
		if pid <= 0 && !errors.Is(err, unix.EINTR) {
			return err == nil
		}
		if report := k.reports[pid]; report != nil {
			fmt.Fprintln(report, uint32(status))
			_ = report.Close()
			delete(k.reports, pid)
		}
	}
}

func listen(address string) ([]*os.File, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	file, err := listener.(*net.TCPListener).File()
	if err != nil {
		return nil, err
	}
	return []*os.File{file}, nil
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
