//go:build !linux

package view

// Without inotify nothing is watched, and the tracker looks at everything.
type watcher struct{}

func newWatcher() *watcher { return nil }

func (*watcher) add(_, _ string) {}

func (*watcher) watches(string) bool { return false }

func (*watcher) hints() ([]string, bool) { return nil, false }

func (*watcher) close() {}
