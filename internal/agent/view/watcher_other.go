//go:build !linux

package view

// Without inotify nothing is watched, and the tracker looks at everything.
type watcher struct{}

const modifications, openings = 0, 0

func overlaysNotify() bool { return false }

func newWatcher(uint32) *watcher { return nil }

func (*watcher) distrust() {}

func (*watcher) opened() ([]string, bool) { return nil, false }

func (*watcher) add(_, _ string) {}

func (*watcher) watches(string) bool { return false }

func (*watcher) hints() ([]string, bool) { return nil, false }

func (*watcher) close() {}
