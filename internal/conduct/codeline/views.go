package codeline

import (
	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/format/code"
)

// RefreshViews has later views follow the checkout as it is now, and returns the person's own ignore rules for them.
// What they check out is kept in a folder that nothing else may use. The repository must be open.
func (c *Code) RefreshViews(dir string) (excludes string, err error) {
	if c.views == nil {
		c.views, err = c.repo.NewViews(dir)
	} else {
		err = c.views.Refresh()
	}
	return c.repo.Excludes(), err
}

// ViewOf returns the source that a view of some work holds. [Code.RefreshViews] must have been called.
func (c *Code) ViewOf(branches code.Branches, work code.Change, mayChange bool) (source.Source, error) {
	if mayChange {
		if err := c.need(branches, work.From, work.To); err != nil {
			return source.Source{}, err
		}
	}
	if c.repo.Resolve(string(work.To)) == "" {
		// Another clone began the stage. It changes no source, so this clone's own will do.
		own, err := c.repo.Snapshot()
		if err != nil {
			return source.Source{}, err
		}
		work = code.Change{From: own, To: own}
	}
	return c.views.Of(work)
}

// Pack returns the objects of a view's commit, without those of the commits that a worker has. It may be called concurrently.
func (c *Code) Pack(commit string, has []string) ([]byte, error) { return c.views.Pack(commit, has) }

// ReadLarge returns a part of a view's large file. It may be called concurrently.
func (c *Code) ReadLarge(id string, offset int64) ([]byte, error) {
	return c.views.ReadLarge(id, offset, bus.MaxPart)
}
