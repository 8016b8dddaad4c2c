// Package trial runs single jobs on this machine, outside any agenda.
package trial

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/worker"
	"github.com/conductor/conductor/internal/conduct/driver"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/conduct/grant"
	"github.com/conductor/conductor/internal/conduct/hub"
	"github.com/conductor/conductor/internal/conduct/workspace"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/decision"
)

// A Trial runs a setup and a check in a view of the working tree, or calls a harness, on this machine, as a step would. It records nothing.
type Trial struct {
	hub         *hub.Hub
	workspace   *workspace.Opener
	viewsDir    string
	grantor     *grant.Grantor
	config      decision.CheckConfig
	runs, calls int
}

// New starts a bus and a worker of its own.
func New(ctx context.Context, project string, settings configs.Settings, config decision.CheckConfig, say func(string)) (*Trial, error) {
	settings.NATS = ""
	settings.Listen = ""
	settings.Metrics = ""
	projectWorkers := settings.Workers
	settings.Workers = 1
	views, err := os.MkdirTemp("", "conductor-views-")
	if err != nil {
		return nil, err
	}
	repos := &workspace.Opener{Project: project}
	grantor := grant.New(repos, views, settings, func() error { return nil })
	h := &hub.Hub{Project: project, Settings: settings, Say: say, ProjectWorkers: projectWorkers}
	t := &Trial{hub: h, workspace: repos, viewsDir: views, grantor: grantor, config: config}
	t.grantor.Lends = func() bool { return h.CanMountIgnored(ctx) }
	if _, _, err = repos.OpenChosen(settings.Repos); err == nil {
		err = h.Start(ctx)
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// Run runs the check. The first run uses nothing that earlier setups have made, and later ones are like any step's.
func (t *Trial) Run(ctx context.Context) (wire.Result, error) {
	job, err := t.grantor.Trial(t.config, t.runs)
	if err != nil {
		return wire.Result{}, err
	}
	t.runs++
	return t.runAlone(ctx, job)
}

// Check runs an intent's check on some source, as it would run on its work.
func (t *Trial) Check(ctx context.Context, e *engine.Engine, tree code.Tree) (wire.Result, error) {
	job, err := e.CheckOf(t.grantor, tree)
	if err != nil {
		return wire.Result{}, err
	}
	return t.runAlone(ctx, job)
}

// Call has a harness answer a few words.
func (t *Trial) Call(ctx context.Context, choice configs.Choice) (wire.Result, error) {
	if !slices.Contains(worker.Harnesses(t.hub.Settings), choice.Harness) {
		return wire.Result{}, driver.Unavailable(choice.Harness)
	}
	t.calls++
	return t.runAlone(ctx, t.grantor.TrialCall(choice, t.calls))
}

// Close ends the worker and the bus.
func (t *Trial) Close() {
	t.hub.Close()
	t.grantor.Close()
	t.workspace.Close()
	_ = os.RemoveAll(t.viewsDir)
}

// runAlone sends a job as soon as the hub's worker has joined, and waits for its result.
func (t *Trial) runAlone(ctx context.Context, job *grant.Job) (wire.Result, error) {
	session, err := t.hub.Open(ctx, job.ID, job.Serve)
	if err != nil {
		return wire.Result{}, err
	}
	defer session.Close()
	sent, said := false, ""
	for {
		if !sent {
			err := session.Send(ctx, job.Delegation)
			sent = err == nil
			if !sent && !errors.Is(err, bus.ErrUnserved) && !errors.Is(err, bus.ErrBusy) {
				return wire.Result{}, err
			}
		}
		select {
		case <-ctx.Done():
			return wire.Result{}, ctx.Err()
		case <-session.Changed:
		case progress := <-session.Progress:
			if progress.Activity != "" && progress.Activity != said {
				said = progress.Activity
				t.hub.Say("  " + said)
			}
		case delivery := <-session.Results:
			delivery.Ack()
			session.Done(job.ID)
			return delivery.Result, nil
		}
	}
}
