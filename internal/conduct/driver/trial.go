package driver

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/worker"
	"github.com/conductor/conductor/internal/conduct/codeline"
	"github.com/conductor/conductor/internal/conduct/grant"
	"github.com/conductor/conductor/internal/rules/decision"
)

// A Trial runs a setup and a check in a view of the working tree, or calls a harness, on this machine, as a step would. It records nothing.
type Trial struct {
	hub         *Hub
	grantor     *grant.Grantor
	referee     decision.CheckConfig
	runs, calls int
}

// NewTrial starts a bus and a worker of its own.
func NewTrial(ctx context.Context, project string, settings configs.Settings, referee decision.CheckConfig, observer Observer) (*Trial, error) {
	settings.NATS = ""
	settings.Listen = ""
	settings.Metrics = ""
	settings.Workers = 1
	views, err := os.MkdirTemp("", "conductor-views-")
	if err != nil {
		return nil, err
	}
	code := codeline.New(project)
	h := &Hub{Project: project, Settings: settings, Observer: observer, closers: []func(){func() { _ = os.RemoveAll(views) }, code.Close}}
	t := &Trial{hub: h, grantor: grant.New(project, views, settings, code, nil), referee: referee}
	t.grantor.Lends = func() bool { return h.canMountIgnored(ctx) }
	if _, _, err = code.OpenRepos(settings.Repos); err == nil {
		err = h.Start(ctx)
	}
	if err != nil {
		h.Close()
		return nil, err
	}
	return t, nil
}

// Run runs the check. The first run uses nothing that earlier setups have made, and later ones are like any step's.
func (t *Trial) Run(ctx context.Context) (wire.Result, error) {
	job, err := t.grantor.Trial(t.referee, t.runs)
	if err != nil {
		return wire.Result{}, err
	}
	t.runs++
	return t.hub.runAlone(ctx, job)
}

// Call has a harness answer a few words.
func (t *Trial) Call(ctx context.Context, choice configs.Choice) (wire.Result, error) {
	if !slices.Contains(worker.Harnesses(t.hub.Settings), choice.Harness) {
		return wire.Result{}, Unavailable(choice.Harness)
	}
	t.calls++
	return t.hub.runAlone(ctx, t.grantor.TrialCall(choice, t.calls))
}

// Close ends the worker and the bus.
func (t *Trial) Close() { t.hub.Close() }

// runAlone sends a job as soon as the hub's worker has joined, and waits for its result.
func (h *Hub) runAlone(ctx context.Context, job *grant.Job) (wire.Result, error) {
	line, err := h.dispatcher.Load().Open(ctx, job.ID, job.Serve)
	if err != nil {
		return wire.Result{}, err
	}
	defer line.Close()
	sent, said := false, ""
	for {
		if !sent {
			err := line.Send(ctx, job.Delegation)
			sent = err == nil
			if !sent && !errors.Is(err, bus.ErrUnserved) && !errors.Is(err, bus.ErrBusy) {
				return wire.Result{}, err
			}
		}
		select {
		case <-ctx.Done():
			return wire.Result{}, ctx.Err()
		case <-line.Changed:
		case progress := <-line.Progress:
			if progress.Activity != "" && progress.Activity != said {
				said = progress.Activity
				h.Observer.Say("  " + said)
			}
		case delivery := <-line.Results:
			delivery.Ack()
			line.Done(job.ID)
			return delivery.Result, nil
		}
	}
}
