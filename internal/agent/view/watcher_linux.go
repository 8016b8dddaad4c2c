package view

import (
	"encoding/binary"
	"errors"
	"path"

	"golang.org/x/sys/unix"
)

// A watcher is an inotify instance that is read on demand, so it has every event of a process that has ended.
// A nil or broken one names nothing, and the tracker looks at everything.
type watcher struct {
	fd     int
	dirs   map[int]string
	byPath map[string]int
	broken bool
	buffer []byte
}

func newWatcher() *watcher {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	return &watcher{fd: fd, dirs: map[int]string{}, byPath: map[string]int{}, broken: err != nil, buffer: make([]byte, 8192)}
}

func (w *watcher) add(root, dir string) {
	const events = unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_DONT_FOLLOW
	if w == nil || w.broken {
		return
	}
	watch, err := unix.InotifyAddWatch(w.fd, root+"/"+dir, events)
	w.broken, w.dirs[watch], w.byPath[dir] = err != nil, dir, watch
}

func (w *watcher) watches(dir string) bool { return w != nil && w.dirs[w.byPath[dir]] == dir }

// hints returns the paths that events have named, and whether no event was lost.
func (w *watcher) hints() (paths []string, complete bool) {
	if w == nil || w.broken {
		return nil, false
	}
	for complete = true; ; {
		n, err := unix.Read(w.fd, w.buffer)
		if err != nil {
			return paths, complete && errors.Is(err, unix.EAGAIN)
		}
		for event := w.buffer[:n]; len(event) > 0; {
			watch, mask := int(binary.NativeEndian.Uint32(event)), binary.NativeEndian.Uint32(event[4:])
			end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(event[12:]))
			switch name := unix.ByteSliceToString(event[unix.SizeofInotifyEvent:end]); {
			case mask&unix.IN_Q_OVERFLOW != 0, mask&unix.IN_ISDIR != 0 && mask&unix.IN_MOVE != 0:
				complete = false // A moved folder takes its watches along, under their old names.
			case mask&unix.IN_IGNORED != 0:
				if w.byPath[w.dirs[watch]] == watch {
					delete(w.byPath, w.dirs[watch])
				}
				delete(w.dirs, watch)
			case name != "":
				paths = append(paths, path.Join(w.dirs[watch], name))
			}
			event = event[end:]
		}
	}
}

func (w *watcher) close() {
	if w != nil && w.fd >= 0 {
		_ = unix.Close(w.fd)
	}
}
