package rooted

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// OpenFile is [os.Root.OpenFile], which it leaves to explain any refusal, that of a kernel without openat2 too.
func (d *Dir) OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error) {
	how := unix.OpenHow{Flags: uint64(flag | unix.O_CLOEXEC), Mode: uint64(perm), Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_MAGICLINKS}
	switch fd, err := unix.Openat2(int(d.self.Fd()), name, &how); {
	case err == nil:
		return os.NewFile(uintptr(fd), name), nil
	case errors.Is(err, unix.ENOENT):
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return d.Root.OpenFile(name, flag, perm)
}
