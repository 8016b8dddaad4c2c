package limits

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/conductor/conductor/internal/agent/process"
)

func machine() (info unix.Sysinfo_t) {
	_ = unix.Sysinfo(&info) // It fails only for a bad address.
	return info
}

// machineMemory is a container's limit, where that is less than the machine has.
var machineMemory = sync.OnceValue(func() int64 {
	bytes := int64(machine().Totalram) * int64(machine().Unit)
	for _, file := range []string{"memory.max", "memory/memory.limit_in_bytes"} {
		if limit, err := strconv.ParseInt(read("/sys/fs/cgroup", file), 10, 64); err == nil {
			bytes = min(bytes, limit)
		}
	}
	return bytes
})

func changed(stat *syscall.Stat_t) time.Time { return time.Unix(stat.Ctim.Unix()) }

// ownMemory counts only once what the processes share.
func ownMemory(family []process.Member) (bytes int64) {
	for _, m := range family {
		if proc, err := procfs.NewProc(m.PID); err == nil {
			shares, err := proc.ProcSMapsRollup()
			bytes += int64(shares.Pss)
			if err != nil {
				bytes += m.Resident
			}
		}
	}
	return bytes
}

// filesInMemory looks at some folders through the root of the youngest process.
func filesInMemory(family []process.Member, folders []string) (bytes int64) {
	for _, folder := range folders {
		const withKeeper = 2
		if len(family) >= withKeeper {
			used, _ := space(fmt.Sprintf("/proc/%d/root%s", family[len(family)-1].PID, folder))
			bytes += used
		}
	}
	return bytes
}

// unnamedFiles adds up the removed files that the processes still hold open on the disk of a folder.
func unnamedFiles(family []process.Member, dir string) (bytes int64) {
	var disk, file unix.Stat_t
	_ = unix.Stat(dir, &disk) // Without it, no file matches.
	counted := map[uint64]bool{}
	for _, m := range family {
		open, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", m.PID))
		for _, path := range open {
			if unix.Stat(path, &file) == nil && file.Nlink == 0 && file.Dev == disk.Dev && !counted[file.Ino] {
				bytes += file.Blocks * blockSize
				counted[file.Ino] = true
			}
		}
	}
	return bytes
}

// Enter puts the calling thread, and all that it starts, under the kernel's part of the limits. What the machine refuses is left to the watch.
func Enter(l Limits, entrances []*os.File) {
	for _, entrance := range entrances {
		_, _ = entrance.WriteString("0")
	}
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	// This counts all threads of the user's, and is well above the limit, so that the watch can tell why a step has failed.
	var now unix.Rlimit
	if most := uint64(machine().Procs) + 2*uint64(l.Processes); unix.Getrlimit(unix.RLIMIT_NPROC, &now) == nil && most < now.Cur {
		_ = unix.Setrlimit(unix.RLIMIT_NPROC, &unix.Rlimit{Cur: most, Max: most})
	}
}
