package driver

import (
	"context"
	"os/exec"
	"slices"
	"time"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/record/status"
)

const interrupted = "interrupted"

// Attend is called whenever a person is needed. It returns whether the run should go on.
type Attend func(context.Context, *status.Status) (goOn bool, err error)

// Run works and attends in turn, closes the driver, and returns where the workflow stands.
func (d *Driver) Run(ctx context.Context, attend Attend) (s *status.Status, err error) {
	defer func() {
		switch {
		case ctx.Err() != nil:
			d.Close(interrupted, nil)
		case err != nil:
			d.Close("error", err)
		default:
			d.Close(s.Status, nil)
		}
	}()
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
	command := d.hub.Settings.Notify
	if len(command) == 0 || s.Status != status.Waiting || !isNew {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	args := append(slices.Clone(command[1:]), s.ID()+": "+s.Need())
	cmd := exec.CommandContext(ctx, command[0], args...)
	cmd.Dir = d.hub.Project
	if err := cmd.Run(); err != nil {
		d.hub.Observer.Say("The notify command failed; check notify in " + configs.FileName + ".")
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
