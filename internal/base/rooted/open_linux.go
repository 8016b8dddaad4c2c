package rooted

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// OpenFile does what [os.Root.OpenFile] does, in one system call.
// If the kernel refuses, or has no openat2, it falls back on that method, whose errors say more.
func (d *Dir) OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error) {
	how := unix.OpenHow{
		Flags:   uint64(flag | unix.O_CLOEXEC),
		Mode:    uint64(perm),
		Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_MAGICLINKS,
	}
	fd, err := unix.Openat2(int(d.self.Fd()), name, &how)
	switch {
	case err == nil:
		return os.NewFile(uintptr(fd), name), nil
	case errors.Is(err, unix.ENOENT):
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return d.Root.OpenFile(name, flag, perm)
}
