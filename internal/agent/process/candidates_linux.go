package process

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

const (
	initPID = 1
	zombie  = "Z"
)

// candidates lists the living processes, and notes which of them carry the mark. It may leave out those that began before an origin.
func candidates(mark string, since origin) []candidate {
	var found []candidate
	for _, proc := range startedSince(since) {
		if stat, living := statOf(proc); living {
			found = append(found, candidate{pid: proc.PID, parent: stat.PPID, session: stat.Session, marked: isMarked(proc, stat, mark)})
		}
	}
	return found
}

// Ids are given out in turn, and start again after 32,767 or more. In a short time that they do not, few need a look.
const (
	shortTime = 250 * time.Millisecond
	fewIDs    = 64
)

func startedSince(o origin) (procs procfs.Procs) {
	if time.Since(o.at) < shortTime {
		data, _ := os.ReadFile("/proc/sys/kernel/ns_last_pid")
		if last, err := strconv.Atoi(strings.TrimSpace(string(data))); err == nil && o.pid <= last && last-o.pid < fewIDs {
			for pid := o.pid; pid <= last; pid++ {
				if errors.Is(unix.Tgkill(pid, pid, 0), unix.ESRCH) { // It has ended, or is only a thread.
					continue
				}
				if proc, err := procfs.NewProc(pid); err == nil {
					procs = append(procs, proc)
				}
			}
			return procs
		}
	}
	procs, _ = procfs.AllProcs() // Without /proc there is nothing to find.
	return procs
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

func everyone() (all []Member) {
	for _, proc := range startedSince(origin{}) {
		if stat, living := statOf(proc); living {
			all = append(all, Member{PID: proc.PID, Parent: stat.PPID, Group: stat.PGRP, Threads: stat.NumThreads, Resident: int64(stat.ResidentMemory())})
		}
	}
	return all
}

// statOf reports false for a process that has ended, and for a thread of the kernel.
func statOf(proc procfs.Proc) (_ procfs.ProcStat, living bool) {
	// Threads of the kernel have no session. Asking costs far less than reading their files.
	if session, err := unix.Getsid(proc.PID); err == nil && session == 0 {
		return procfs.ProcStat{}, false
	}
	stat, err := proc.Stat()
	return stat, err == nil && (stat.State != zombie || stat.NumThreads > 1)
}
