package codeline

import (
	"errors"
	"slices"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/format/code"
)

// RefreshViews has later views follow the checkout as it is now, and returns the person's own ignore rules for them.
// What they check out is kept in a folder that nothing else may use. The repository must be open.
func (c *Code) RefreshViews(dir string) (excludes string, err error) {
	views := c.views.Load()
	if views == nil {
		views, err = c.own.NewViews(dir, c.all.Members())
		c.views.Store(views)
	} else {
		err = views.Refresh()
	}
	return c.own.Excludes(), err
}

// ForgetDecrypted removes what views check out, if that holds a decrypted file, and reports whether it has.
func (c *Code) ForgetDecrypted() bool {
	views := c.views.Load()
	if views == nil || !views.HoldsDecrypted() {
		return false
	}
	c.views.Store(nil)
	views.Close()
	return true
}

var errNoViews = errors.New("the step has been given up")

// View is the source of a view. Shows is as much of the work's trail as its commits hold.
type View struct {
	source.Source
	Shows code.Trail
}

// ViewOf returns the source that a view of some work holds. [Code.RefreshViews] must have been called.
func (c *Code) ViewOf(branches code.Branches, trail code.Trail, mayChange bool) (View, error) {
	if mayChange {
		if err := c.requireTrees(branches, trail.Work.From, trail.Work.To); err != nil {
			return View{}, err
		}
	}
	if c.own.Resolve(string(trail.Work.To)) == "" {
		// Another clone began the stage. It changes no source, so this clone's own will do.
		own, err := c.all.Snapshot()
		if err != nil {
			return View{}, err
		}
		trail = code.At(own)
	}
	trail = c.known(trail)
	work, err := c.statesOf(trail)
	if err != nil {
		return View{}, err
	}
	views := c.views.Load()
	if views == nil {
		return View{}, errNoViews
	}
	made, err := views.Of(work)
	return View{made, trail}, err
}

// known leaves out the parts of a trail whose trees this clone lacks. The work can go on without them.
func (c *Code) known(trail code.Trail) code.Trail {
	lacks := func(change code.Change) bool { return !c.all.Recover(change.From) || !c.all.Recover(change.To) }
	if slices.ContainsFunc(trail.Merged, lacks) {
		return code.Trail{Work: trail.Work}
	}
	if slices.ContainsFunc(trail.Revision, lacks) {
		trail.Revision = nil
	}
	return trail
}

func (c *Code) statesOf(trail code.Trail) (work source.Work, err error) {
	work.Now = trail.Work.To
	if work.Began, err = c.all.Without(trail.Work.From, trail.Merged); err != nil || len(trail.Revision) == 0 {
		return work, err
	}
	work.Unrevised, err = c.all.Without(trail.Work.To, trail.Revision)
	return work, err
}

// Pack returns the objects of a view's commit and refs, without those of the commits that a worker has. It may be called concurrently.
func (c *Code) Pack(commit string, refs []wire.Ref, has []string) ([]byte, error) {
	if views := c.views.Load(); views != nil {
		return views.Pack(commit, refs, has)
	}
	return nil, errNoViews
}

// ReadLarge returns a part of a view's large file. It may be called concurrently.
func (c *Code) ReadLarge(id string, offset int64) ([]byte, error) {
	if views := c.views.Load(); views != nil {
		return views.ReadLarge(id, offset, wire.MaxPart)
	}
	return nil, errNoViews
}
