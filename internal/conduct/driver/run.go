package driver

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"slices"
	"time"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/secret"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/live"
	"github.com/conductor/conductor/internal/record/status"
)

const interrupted = "interrupted"

// Attend is called whenever a person is needed. It returns whether the run should go on.
type Attend func(context.Context, *status.Status) (goOn bool, err error)

// Run works and attends in turn, closes the driver, and returns where the workflow stands.
func (d *Driver) Run(ctx context.Context, attend Attend) (s *status.Status, err error) {
	defer func() { d.end(ctx, cmp.Or(s, &status.Status{}).Status, err) }()
	for {
		if err := d.Work(ctx); err != nil {
			return nil, err
		}
		s, err = status.Read(d.engine)
		if err != nil {
			return nil, err
		}
		d.notify(ctx, s)
		switch s.Status {
		case status.Completed, status.Parked:
			return s, nil
		case status.Running:
			continue // A decision arrived just after the last step, so nobody is needed.
		}
		if goOn, err := attend(ctx, s); err != nil || !goOn {
			return s, err
		}
	}
}

// notify runs the notify command if a person is needed for something new.
func (d *Driver) notify(ctx context.Context, s *status.Status) {
	need := needID(s)
	isNew := need != d.notified
	d.notified = need
	if s.Status == status.Waiting && isNew {
		d.hub.notify(ctx, d.engine.Intent, s.Need())
	}
}

func (h *Hub) notify(ctx context.Context, intent record.Intent, need string) {
	command := h.Settings.Notify
	if len(command) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	message := intent.ID() + ": " + secret.Redact(need)
	if h.Link != nil {
		message += " " + h.Link(intent)
	}
	cmd := exec.CommandContext(ctx, command[0], append(slices.Clone(command[1:]), message)...)
	cmd.Dir = h.Project
	if err := cmd.Run(); err != nil {
		h.Observer.Say("The notify command failed: " + err.Error() + ". Check notify in " + configs.FileName + ".")
	}
}

// needID differs for each thing that a person can be needed for.
func needID(s *status.Status) string {
	switch {
	case s.Gate != nil:
		return s.Gate.ID
	case len(s.Questions) > 0:
		return s.Stage + s.Questions[len(s.Questions)-1].ID
	}
	return s.Need()
}

// AttendToGate takes an intent for as long as its open gate needs a worker, for an answer or a check, and does no other work.
func (h *Hub) AttendToGate(ctx context.Context, e *engine.Engine) error {
	e.LimitToGate()
	d, err := h.Take(ctx, e)
	if err != nil {
		return err
	}
	err = d.Work(ctx)
	d.end(ctx, status.Waiting, err)
	return err
}

// end closes the driver, with the reason that the audit gives for that.
func (d *Driver) end(ctx context.Context, reason string, cause error) {
	switch {
	case ctx.Err() != nil:
		d.Close(interrupted, nil)
	case errors.Is(cause, errRetired):
		d.Close(cause.Error(), nil)
	case cause != nil:
		live.Stop(d.engine.Intent).Set(cause.Error())
		d.Close("error", cause)
	default:
		d.Close(reason, nil)
	}
}
