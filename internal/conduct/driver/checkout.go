package driver

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/agent/view"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/conduct/grant"
)

// A Checkout is a view of the open gate's work for a person. No worker makes it, and nothing comes back from it.
type Checkout struct {
	// Dir is the project's folder in it, and Setup the project's command for making that fit to run.
	Dir, Setup string
	// Barred are the variables that the agents' code must not get.
	Barred []string

	home string
	view *view.View
}

// CheckOut makes one of all the work, or of one unit's.
func CheckOut(ctx context.Context, e *engine.Engine, unit string) (c *Checkout, err error) {
	home, err := os.MkdirTemp("", "conductor-try-")
	if err != nil {
		return nil, err
	}
	c = &Checkout{home: home}
	job, err := e.Checkout(unit, filepath.Join(home, "source"))
	if err == nil {
		c.view, err = view.NewStore(home).Open(ctx, &job.Delegation, nearby{job})
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	c.Dir, c.Setup, c.Barred = c.view.Dir, job.Setup, job.Barred
	return c, nil
}

// Close removes it, with all that the person has changed there.
func (c *Checkout) Close() {
	if c.view != nil {
		c.view.Discard()
	}
	_ = os.RemoveAll(c.home) // It is in the folder for temporary files.
}

// nearby answers a view's requests from a job of this very process.
type nearby struct{ job *grant.Job }

func (n nearby) Blobs(_ context.Context, hashes []string) (blobs map[string][]byte, err error) {
	if len(hashes) == 0 {
		return nil, nil // To want no file is to want the source.
	}
	payload, err := n.job.Serve(bus.Want{Hashes: hashes})
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(payload, &blobs)
	return blobs, err
}

func (n nearby) Source(_ context.Context, has []string) ([]byte, error) {
	return n.job.Serve(bus.Want{Has: has})
}

func (n nearby) WholeSource(_ context.Context, has []string) ([]byte, error) {
	return n.job.Serve(bus.Want{Checkout: true, Has: has})
}

func (n nearby) Part(_ context.Context, hash string, offset int64) ([]byte, error) {
	return n.job.Serve(bus.Want{Large: hash, Offset: offset})
}
