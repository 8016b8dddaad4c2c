package limits

import (
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/conductor/conductor/internal/agent/process"
)

func machineMemory() int64 {
	bytes, _ := unix.SysctlUint64("hw.memsize") // Every Mac has it.
	return int64(bytes)
}

func changed(stat *syscall.Stat_t) time.Time { return time.Unix(stat.Ctimespec.Unix()) }

func ownMemory(family []process.Member) (bytes int64) {
	for _, m := range family {
		bytes += m.Resident
	}
	return bytes
}

func filesInMemory([]process.Member, []string) int64 { return 0 }

// Enter does nothing here, where the watch alone holds a step.
func Enter(Limits, []*os.File) {}

func unnamedFiles([]process.Member, string) int64 { return 0 }
