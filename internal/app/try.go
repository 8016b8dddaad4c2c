package app

import (
	"context"
	"encoding/json"
	"path/filepath"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/worker"
	"github.com/conductor/conductor/internal/base/durable"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/grant"
	"github.com/conductor/conductor/internal/format/code"
)

// A Checkout is a view of the open gate's work for a person, in the sandbox of a step.
type Checkout struct {
	*worker.Visit
	worker *worker.Worker
	intent *Intent
	job    *grant.Job
}

// TryOptions say what a person wants to try, and how.
type TryOptions struct {
	// Unit, if set, asks for the code as it was when that unit merged.
	Unit               string
	NoSetup, NoSandbox bool
	// Say gets what is being done.
	Say func(string)
}

// Try makes a view of the open gate's code in a sandbox, and runs the project's setup there. With a unit, the code is as it was
// when that unit merged.
func (i *Intent) Try(ctx context.Context, o TryOptions) (*Checkout, error) {
	settings := i.project.Settings
	if o.NoSandbox {
		settings.Sandbox = configs.Sandbox{Mode: configs.SandboxOff, Env: []string{"*"}}
	}
	w, err := worker.New(worker.Options{Settings: settings, Project: i.Project, Warn: o.Say})
	if err != nil {
		return nil, err
	}
	i.engine.LendIf(func() bool { return w.Confinement().Overlays })
	c := &Checkout{worker: w, intent: i}
	if c.job, err = i.engine.Checkout(o.Unit, filepath.Join(w.Folder(), "source")); err == nil {
		c.Visit, err = w.Visit(ctx, o.applyTo(c.job.Delegation), localOrigin{c.job}, o.Say)
	}
	if err != nil {
		w.Close()
		return nil, err
	}
	return c, nil
}

func (o TryOptions) applyTo(d wire.Delegation) wire.Delegation {
	if o.NoSetup {
		d.Setup = ""
	}
	if o.NoSandbox {
		d.Confined = false
		d.Namespaces = false
		d.Network = nil
	}
	return d
}

// An Edit is what a person has changed in a checkout.
type Edit struct {
	code.Change
	// Message is that of the commits which they have made there, if any.
	Message string
	// LeftOut are the changed paths that no step may change either.
	LeftOut []string
}

// Edit stores what the person has changed so far, so that it outlasts the checkout.
func (c *Checkout) Edit(ctx context.Context) (edit Edit, err error) {
	result, message, err := c.Edits(ctx)
	if err == nil {
		edit.Message = message
		edit.Change, edit.LeftOut, err = c.intent.engine.StoreEdit(c.job, result)
	}
	return edit, err
}

// TakeEdit makes an edit a commit of the work at the open gate, which opens again once the check and the evidence have seen it.
func (i *Intent) TakeEdit(edit Edit) error { return i.engine.TakeEdit(edit.Change, edit.Message) }

// SetAside writes an edit that was not taken to a file, as a patch, and returns that.
func (i *Intent) SetAside(edit Edit) (file string, err error) {
	patch, err := i.engine.PatchOf(edit.Change)
	if err != nil {
		return "", err
	}
	file = i.Local("edit-" + text.Digest(patch)[:8] + ".patch")
	return file, durable.Replace(file, []byte(patch), 0o600)
}

// Close removes the checkout, with all that the person has changed there.
func (c *Checkout) Close() {
	c.Visit.Close()
	c.worker.Close()
}

// localOrigin answers a view's requests from a job of this very process.
type localOrigin struct{ job *grant.Job }

func (o localOrigin) Blobs(_ context.Context, hashes []string) (blobs map[string][]byte, err error) {
	if len(hashes) == 0 {
		return nil, nil // To want no file is to want the source.
	}
	payload, err := o.job.Serve(wire.FetchRequest{Hashes: hashes})
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(payload, &blobs)
	return blobs, err
}

func (o localOrigin) Source(_ context.Context, has []string) ([]byte, error) {
	return o.job.Serve(wire.FetchRequest{Has: has})
}

func (o localOrigin) BasePack(context.Context) ([]byte, error) {
	return o.job.Serve(wire.FetchRequest{OnlyBase: true})
}

func (o localOrigin) Part(_ context.Context, hash string, offset int64) ([]byte, error) {
	return o.job.Serve(wire.FetchRequest{Large: hash, Offset: offset})
}
