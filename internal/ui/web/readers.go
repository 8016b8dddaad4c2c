package web

import (
	"slices"
	"sync"

	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/record"
)

// maxIdleReaders intents stay open between requests. Each holds its record in memory, and may hold a git process.
const maxIdleReaders = 8

// readers keeps the intents that were shown last open, since their next request then reads only what is new.
type readers struct {
	mu sync.Mutex
	// open has the one that was asked for last at its end.
	open []*reader
}

type reader struct {
	*app.Intent
	users int
}

// with calls show with an intent. It loads no pack, so that any record can be read.
func (rs *readers) with(project app.Project, intent record.Intent, show func(*app.Intent) error) error {
	r, err := rs.take(project, intent)
	if err != nil {
		return err
	}
	defer rs.giveBack(r)
	r.Heed(project.Settings)
	return show(r.Intent)
}

func (rs *readers) take(project app.Project, intent record.Intent) (r *reader, err error) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if at := slices.IndexFunc(rs.open, func(r *reader) bool { return r.Intent.Intent == intent }); at >= 0 {
		r = rs.open[at]
		rs.open = slices.Delete(rs.open, at, at+1)
	} else {
		r = &reader{}
		if r.Intent, err = project.OpenWithoutPack(intent); err != nil {
			return nil, err
		}
	}
	r.users++
	rs.open = append(rs.open, r)
	return r, nil
}

func (rs *readers) giveBack(r *reader) {
	rs.mu.Lock()
	r.users--
	rs.mu.Unlock()
	rs.closeIdle(maxIdleReaders)
}

// closeIdle closes the oldest readers that nobody uses, until so many are left.
func (rs *readers) closeIdle(keep int) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	extra := len(rs.open) - keep
	rs.open = slices.DeleteFunc(rs.open, func(r *reader) bool {
		if extra <= 0 || r.users > 0 {
			return false
		}
		extra--
		r.Close()
		return true
	})
}
