package driver

import (
	"context"
	"errors"
	"os"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/conduct/codeline"
	"github.com/conductor/conductor/internal/conduct/grant"
	"github.com/conductor/conductor/internal/rules/decision"
)

// Try runs a setup and a check in a view of the working tree, on this machine, as a step would. It records nothing.
func Try(ctx context.Context, project string, settings configs.Settings, referee decision.Referee, observer Observer) (bus.Result, error) {
	settings.NATS, settings.Listen, settings.Metrics, settings.Workers = "", "", "", 1
	h := &Hub{Project: project, Settings: settings, Observer: observer}
	defer h.Close()
	if err := h.Start(ctx); err != nil {
		return bus.Result{}, err
	}
	views, err := os.MkdirTemp("", "conductor-views-")
	if err != nil {
		return bus.Result{}, err
	}
	defer os.RemoveAll(views)
	code := codeline.New(project)
	defer code.Close()
	if _, err := code.Open(); err != nil {
		return bus.Result{}, err
	}
	grantor := grant.New(project, views, settings, code, nil)
	grantor.Lends = func() bool { return h.lends(ctx) }
	job, err := grantor.Trial(referee)
	if err != nil {
		return bus.Result{}, err
	}
	return h.runAlone(ctx, job)
}

// runAlone sends a job as soon as the hub's worker has joined, and waits for its result.
func (h *Hub) runAlone(ctx context.Context, job *grant.Job) (bus.Result, error) {
	line, err := h.dispatcher.Load().Open(ctx, job.ID, job.Serve)
	if err != nil {
		return bus.Result{}, err
	}
	defer line.Close()
	for sent := false; ; {
		if !sent {
			err := line.Send(ctx, job.Delegation)
			if sent = err == nil; !sent && !errors.Is(err, bus.ErrUnserved) && !errors.Is(err, bus.ErrBusy) {
				return bus.Result{}, err
			}
		}
		select {
		case <-ctx.Done():
			return bus.Result{}, ctx.Err()
		case <-line.Changed:
		case progress := <-line.Progress:
			if progress.Activity != "" {
				h.Observer.Say("  " + progress.Activity)
			}
		case delivery := <-line.Results:
			delivery.Ack()
			return delivery.Result, nil
		}
	}
}
