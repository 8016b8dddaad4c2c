package driver

import (
	"context"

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
	for goOn := true; goOn && err == nil; {
		if err = d.Work(ctx); err != nil {
			return nil, err
		}
		if s, err = d.Rest(ctx); err != nil || s.Status == status.Completed || s.Status == status.Parked {
			return s, err
		}
		// A decision can arrive between the last step and this look, and then nobody is needed.
		if s.Status == status.Waiting {
			goOn, err = attend(ctx, s)
		}
	}
	return s, err
}
