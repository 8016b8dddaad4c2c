package process

import (
	"strings"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

const (
	initPID = 1
	zombie  = "Z"
)

// candidates lists the living processes, and notes which of them carry the mark.
func candidates(mark string) []candidate {
	procs, _ := procfs.AllProcs() // Without /proc there is nothing to find.
	var found []candidate
	for _, proc := range procs {
		// Many processes are threads of the kernel, which have no session. Asking costs far less than reading their files.
		if session, err := unix.Getsid(proc.PID); err == nil && session == 0 {
			continue
		}
		stat, err := proc.Stat()
		if err != nil || stat.State == zombie {
			continue // It has ended.
		}
		found = append(found, candidate{pid: proc.PID, parent: stat.PPID, session: stat.Session, marked: isMarked(proc, stat, mark)})
	}
	return found
}

func isMarked(proc procfs.Proc, stat procfs.ProcStat, mark string) bool {
	env, _ := proc.Environ() // The process may be gone, or another user's.
	for _, pair := range env {
		if value, found := strings.CutPrefix(pair, Marker+"="); found {
			return under(value, mark)
		}
	}
	if stat.PPID != initPID {
		return false
	}
	// A daemon that dropped its environment is still an orphan that works in our folder.
	cwd, _ := proc.Cwd()
	return under(cwd, mark)
}
