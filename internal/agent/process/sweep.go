package process

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// A candidate is a process that may be one of ours.
type candidate struct {
	pid, parent, session int
	marked               bool
}

// sweep kills, each by its id, the processes that carry a mark, the session that leader began, and their descendants.
// A leader of 0 stands for none.
func sweep(mark string, leader int) {
	killed := map[int]bool{}
	// A process can fork between the look and the kill, so look until nothing is new.
	for found := true; found; {
		found = false
		all := candidates(mark, leader)
		for grew := true; grew; {
			grew = false
			for _, c := range all {
				if !killed[c.pid] && c.pid != os.Getpid() && (c.marked || leader > 0 && c.session == leader || killed[c.parent]) {
					_ = syscall.Kill(c.pid, syscall.SIGKILL)
					killed[c.pid], grew, found = true, true, true
				}
			}
		}
	}
}

// SweepArgument is the first argument that asks a program to call [Sweep] and exit.
const SweepArgument = "__sweep"

// Sweep ends every process that ran under a folder, and removes the folder.
func Sweep(dir string) error {
	sweep(dir, 0)
	return RemoveAll(dir)
}

// RemoveAll removes a folder, even one whose parts were made read-only.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// Guard sees to it that the folder is swept even if this process is killed. A shell waits on a pipe that only
// this process holds, and sweeps if the pipe closes without a word.
func Guard(dir string) (dismiss func(), err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command("/bin/sh", "-c", `read -r word || exec "$0" `+SweepArgument+` "$1"`, self, dir)
	cmd.SysProcAttr, cmd.Env, cmd.Dir = &syscall.SysProcAttr{Setsid: true}, []string{"PATH=/usr/bin:/bin"}, "/"
	pipe, err := cmd.StdinPipe()
	if err = cmp.Or(err, cmd.Start()); err != nil {
		return nil, err
	}
	return func() {
		_, _ = io.WriteString(pipe, "\n")
		_ = cmd.Wait()
	}, nil
}

func under(path, mark string) bool { return path == mark || strings.HasPrefix(path, mark+"/") }
