//go:build darwin

package durable

import (
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// SyncContent is [os.File.Sync].
func SyncContent(f *os.File) error { return f.Sync() }

// Boot differs after each start of the machine. As long as it does not, no write has been lost.
var Boot = sync.OnceValue(func() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid") // Every macOS has it.
	return id
})

// BootTime is when the machine started.
func BootTime() time.Time {
	started, err := unix.SysctlTimeval("kern.boottime")
	if err != nil {
		return time.Time{}
	}
	return time.Unix(started.Unix())
}
