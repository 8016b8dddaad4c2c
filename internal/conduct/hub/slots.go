package hub

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"
	"github.com/conductor/conductor/internal/format/layout"
)

// slotsDir holds a lock for each job that runs on this machine for a project, in whichever process.
const slotsDir = layout.Root + "/.aidlc-slots"

// awaitSlot returns once fewer jobs of the project run than the settings allow. say is told if that takes a while.
func (h *Hub) awaitSlot(ctx context.Context, say func(string)) (release func(), err error) {
	dir := filepath.Join(h.Project, slotsDir)
	if err := os.Mkdir(dir, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return func() {}, nil //nolint:nilerr // A project with no record has no other process at work.
	}
	// Only the holder of the turn looks for a slot, so a process that has just freed one cannot take it again before those who wait.
	turn := flock.New(filepath.Join(dir, "turn"))
	defer turn.Close()
	defer time.AfterFunc(time.Second, func() { say("waits, since other processes of this project use all of its workers") }).Stop()
	const pause = 5 * time.Millisecond
	if _, err := turn.TryLockContext(ctx, pause); err != nil {
		return nil, err
	}
	for ticks := time.Tick(4 * pause); ; {
		for n := max(h.Settings.Workers, h.ProjectWorkers); n > 0; n-- {
			slot := flock.New(filepath.Join(dir, strconv.Itoa(n)))
			if isFree, err := slot.TryLock(); isFree || err != nil {
				return func() { _ = slot.Close() }, err
			}
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
