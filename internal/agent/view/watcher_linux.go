package view

import (
	"encoding/binary"
	"errors"
	"fmt"
	"path"
	"sync"

	"golang.org/x/sys/unix"
)

// A watcher is an inotify instance that is read on demand, so it has every event of a process that has ended.
// A nil or broken one names nothing, and the tracker looks at everything.
type watcher struct {
	fd     int
	events uint32
	dirs   map[int]string
	byPath map[string]int
	broken bool
	missed bool // Whether something may have happened that no event names.
	buffer []byte
}

// What a watcher can watch for.
const (
	modifications = unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE
	openings      = unix.IN_OPEN
)

// overlaysNotify reports whether a folder has events for what is done to it through an overlay, as since Linux 6.5.
var overlaysNotify = sync.OnceValue(func() bool {
	var system unix.Utsname
	var major, minor int
	_ = unix.Uname(&system)
	_, _ = fmt.Sscanf(unix.ByteSliceToString(system.Release[:]), "%d.%d", &major, &minor)
	return major > 6 || major == 6 && minor >= 5
})

func newWatcher(events uint32) *watcher {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	return &watcher{fd: fd, events: events, dirs: map[int]string{}, byPath: map[string]int{}, broken: err != nil, buffer: make([]byte, 8192)}
}

func (w *watcher) add(root, dir string) {
	if w == nil || w.broken {
		return
	}
	watch, err := unix.InotifyAddWatch(w.fd, root+"/"+dir, w.events|unix.IN_DONT_FOLLOW)
	w.broken = err != nil
	w.dirs[watch] = dir
	w.byPath[dir] = watch
}

func (w *watcher) watches(dir string) bool { return w != nil && w.dirs[w.byPath[dir]] == dir }

// hints returns the paths that events have named, and whether no event was lost.
func (w *watcher) hints() (paths []string, complete bool) {
	if w == nil || w.broken {
		return nil, false
	}
	events, complete := w.readEvents()
	complete = complete && !w.missed
	w.missed = false
	for _, e := range events {
		// A moved folder takes its watches along, under their old names.
		folderMoved := e.has(unix.IN_ISDIR) && e.has(unix.IN_MOVE)
		switch {
		case e.has(unix.IN_Q_OVERFLOW), folderMoved:
			complete = false
		case e.has(unix.IN_IGNORED):
			w.forget(e.watch)
		case e.name != "":
			paths = append(paths, path.Join(w.dirs[e.watch], e.name))
		}
	}
	return paths, complete
}

// distrust makes the next hints incomplete.
func (w *watcher) distrust() {
	if w != nil {
		w.missed = true
	}
}

// opened returns the files and folders that events have named, and whether no event was lost.
func (w *watcher) opened() (paths []string, complete bool) {
	if w == nil || w.broken {
		return nil, false
	}
	events, complete := w.readEvents()
	for _, e := range events {
		complete = complete && !e.has(unix.IN_Q_OVERFLOW)
		if e.has(unix.IN_OPEN) {
			paths = append(paths, path.Join(w.dirs[e.watch], e.name))
		}
	}
	return paths, complete
}

func (w *watcher) forget(watch int) {
	// The path may have a newer watch by now.
	if dir := w.dirs[watch]; w.byPath[dir] == watch {
		delete(w.byPath, dir)
	}
	delete(w.dirs, watch)
}

type event struct {
	watch int
	mask  uint32
	name  string
}

func (e event) has(bits uint32) bool { return e.mask&bits != 0 }

// readEvents returns the events that wait, and whether it could read them all.
func (w *watcher) readEvents() (events []event, all bool) {
	for {
		n, err := unix.Read(w.fd, w.buffer)
		if err != nil {
			return events, errors.Is(err, unix.EAGAIN)
		}
		// Each is a struct inotify_event, which the name follows.
		for data := w.buffer[:n]; len(data) > 0; {
			nameSize := int(binary.NativeEndian.Uint32(data[12:]))
			end := unix.SizeofInotifyEvent + nameSize
			events = append(events, event{
				watch: int(binary.NativeEndian.Uint32(data)),
				mask:  binary.NativeEndian.Uint32(data[4:]),
				name:  unix.ByteSliceToString(data[unix.SizeofInotifyEvent:end]),
			})
			data = data[end:]
		}
	}
}

func (w *watcher) close() {
	if w != nil && w.fd >= 0 {
		_ = unix.Close(w.fd)
	}
}
