package sandbox

import (
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"sync"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

const (
	readAccess = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSReadDir
	// abi3Access is every right that ABI 3 knows, of which truncating is the highest bit.
	abi3Access = ll.AccessFSTruncate<<1 - 1
	// fileAccess holds the rights that can be given on something other than a folder.
	fileAccess = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSWriteFile |
		ll.AccessFSTruncate | ll.AccessFSIoctlDev | ll.AccessFSResolveUnix
)

var abi = sync.OnceValue(func() int {
	version, _ := ll.LandlockGetABIVersion()
	return version
})

// Available returns what confines agents here, or an error that says why nothing does.
func Available() (string, error) {
	// Before ABI 3, any file can be truncated and no file moved between folders.
	if abi() < 3 {
		return "", errors.New("this kernel has no Landlock of ABI 3 or later, which came with Linux 6.2")
	}
	return fmt.Sprintf("Landlock, ABI %d", abi()), nil
}

// Seal keeps this process's memory and environment from other processes of the same user.
func Seal() { _ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }

// Start starts a command under a policy.
//
// Landlock binds a thread and its children. So a thread of this process takes the policy, starts the command
// and ends, which spares each step a helper program.
func Start(cmd *exec.Cmd, policy Policy) error {
	done := make(chan error, 1)
	onDisposableThread(func() {
		if err := restrict(policy); err != nil {
			done <- fmt.Errorf("enter the sandbox: %w", err)
			return
		}
		done <- cmd.Start()
	})
	return <-done
}

// onDisposableThread starts do on a thread that runs nothing else, and ends with it.
func onDisposableThread(do func()) {
	locked := make(chan struct{})
	go func() {
		runtime.LockOSThread() // A goroutine that ends locked takes its thread with it.
		close(locked)
		if unix.Gettid() != unix.Getpid() {
			do()
			return
		}
		// The main thread cannot end. While this goroutine holds it, the next gets another.
		onDisposableThread(do)
		runtime.UnlockOSThread()
	}()
	<-locked
}

func restrict(policy Policy) error {
	attr := ll.RulesetAttr{HandledAccessFS: abi3Access}
	if abi() >= 5 {
		attr.HandledAccessFS |= ll.AccessFSIoctlDev
	}
	if abi() >= 6 {
		attr.Scoped = ll.ScopeAbstractUnixSocket | ll.ScopeSignal
	}
	if abi() >= 9 {
		attr.HandledAccessFS |= ll.AccessFSResolveUnix
	}
	ruleset, err := ll.LandlockCreateRuleset(&attr, 0)
	if err != nil {
		return err
	}
	defer unix.Close(ruleset)
	for _, path := range policy.Read {
		if err := allow(ruleset, path, readAccess); err != nil {
			return err
		}
	}
	writeAccess := attr.HandledAccessFS &^ (ll.AccessFSMakeChar | ll.AccessFSMakeBlock)
	for _, path := range policy.Write {
		if err := allow(ruleset, path, writeAccess); err != nil {
			return err
		}
	}
	if err := dropPrivileges(); err != nil {
		return err
	}
	return ll.LandlockRestrictSelf(ruleset, 0)
}

func allow(ruleset int, path string, access uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil //nolint:nilerr // A path that is not there needs no rule.
	}
	defer unix.Close(fd)
	var info unix.Stat_t
	if unix.Fstat(fd, &info) == nil && info.Mode&unix.S_IFMT != unix.S_IFDIR {
		access &= fileAccess
	}
	return ll.LandlockAddPathBeneathRule(ruleset, &ll.PathBeneathAttr{AllowedAccess: access, ParentFd: fd}, 0)
}

// dropPrivileges leaves root only the powers that installing packages into a view needs.
func dropPrivileges() error {
	const kept = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_SETUID | 1<<unix.CAP_SETGID
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	sets = [2]unix.CapUserData{{Effective: sets[0].Effective & kept, Permitted: sets[0].Permitted & kept}}
	if err := unix.Capset(&header, &sets[0]); err != nil {
		return err
	}
	// With no new privileges, running a program as root does not bring the rest back.
	return unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
}
