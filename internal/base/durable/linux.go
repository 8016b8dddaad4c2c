//go:build linux

package durable

import (
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// SyncContent is [os.File.Sync] without the file's times, which would cost a second write to the disk.
func SyncContent(f *os.File) error {
	return os.NewSyscallError("fdatasync", unix.Fdatasync(int(f.Fd())))
}

// Boot differs after each start of the machine. As long as it does not, no write has been lost.
var Boot = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // Nothing runs without /proc.
	return strings.TrimSpace(string(id))
})

// BootTime is when the machine started.
func BootTime() time.Time {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // It fails only for a bad pointer.
	return time.Now().Add(-time.Duration(info.Uptime) * time.Second)
}
