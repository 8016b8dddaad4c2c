package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/ui/hook"
)

// chatMarks are variables that chat agents set in the shells that they start.
var chatMarks = []string{"CLAUDECODE", "CODEX_THREAD_ID", "CODEX_SANDBOX", "GEMINI_CLI", "OPENCODE", "CURSOR_AGENT", process.Marker}

// person is present only at a terminal that no chat agent has opened.
func (a *app) person() engine.Person {
	inChat := slices.ContainsFunc(chatMarks, func(name string) bool { return os.Getenv(name) != "" })
	if inChat || !term.IsTerminal(int(os.Stdin.Fd())) {
		return engine.Person{}
	}
	// With hooks installed a person's turns are recorded, so a terminal inside the chat's program needs no trust.
	if hook.Installed(a.project) && (os.Getenv("TERM_PROGRAM") == "kiro" || startedByChat()) {
		return engine.Person{}
	}
	return engine.Person{Via: "terminal"}
}

// startedByChat looks among this process's ancestors, which a cleared environment does not hide. It needs Linux's /proc.
func startedByChat() bool {
	pid := os.Getppid()
	for {
		ancestor, err := procfs.NewProc(pid)
		if err != nil {
			return false // The first process has the parent 0, which does not exist.
		}
		stat, err := ancestor.Stat()
		if err != nil {
			return false
		}
		if strings.HasPrefix(stat.Comm, "claude") || strings.HasPrefix(stat.Comm, "kiro") {
			return true
		}
		pid = stat.PPID
	}
}

// inForeground reports whether this process may read its terminal. One in the background would be stopped for it.
func inForeground() bool {
	group, err := unix.IoctlGetInt(int(os.Stdin.Fd()), unix.TIOCGPGRP)
	return err != nil || group == unix.Getpgrp()
}
