// Package stamp tells whether a file has changed without reading it.
package stamp

import (
	"strconv"

	"golang.org/x/sys/unix"
)

// Stamp changes whenever its file does. A missing file has the zero stamp.
type Stamp struct {
	mode              uint32
	inode             uint64
	size              int64
	modified, changed int64
}

// Of returns the stamp of a file, or of a link itself. A folder's stamp ignores what the folder holds.
func Of(file string) Stamp { return In(unix.AT_FDCWD, file) }

// In is [Of] for an entry of an open folder, which spares the kernel the way there.
func In(folder int, name string) Stamp {
	var s unix.Stat_t
	if unix.Fstatat(folder, name, &s, unix.AT_SYMLINK_NOFOLLOW) != nil {
		return Stamp{}
	}
	stamp := Stamp{mode: uint32(s.Mode), inode: s.Ino} //nolint:unconvert // The mode has 16 bits on macOS.
	if !stamp.Folder() {
		stamp.size = s.Size
		stamp.modified = s.Mtim.Nano()
		stamp.changed = s.Ctim.Nano()
	}
	return stamp
}

// Exists reports whether there is such a file.
func (s Stamp) Exists() bool { return s.mode != 0 }

// Size is the size in bytes of a file, or of a link itself.
func (s Stamp) Size() int64 { return s.size }

// Folder reports whether the file is a folder.
func (s Stamp) Folder() bool { return s.mode&unix.S_IFMT == unix.S_IFDIR }

// Link reports whether the file is a symbolic link.
func (s Stamp) Link() bool { return s.mode&unix.S_IFMT == unix.S_IFLNK }

// Executable reports whether the file's owner may run it.
func (s Stamp) Executable() bool { return s.mode&0o100 != 0 }

func (s Stamp) String() string {
	written := strconv.AppendUint(make([]byte, 0, 80), s.inode, 36)
	for _, part := range []int64{int64(s.mode), s.size, s.modified, s.changed} {
		written = strconv.AppendInt(append(written, ' '), part, 36)
	}
	return string(written)
}
