package cli

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/conductor/conductor/internal/conduct/driver"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/ui/command"
	"github.com/conductor/conductor/internal/ui/terminal"
)

func (a *app) ask() *cobra.Command {
	var unit, gate string
	cmd := &cobra.Command{
		Use:     "ask QUESTION",
		Short:   "Ask the lead about the work at the open gate",
		Long:    "The lead answers in one call, and changes nothing. The gate stays open, and the next revision is told of the exchange.",
		Args:    cobra.MinimumNArgs(1),
		Example: "  conductor ask \"why a new table, and not a column?\"\n  conductor ask --unit billing \"what happens on a timeout?\"",
	}
	flags := addRunFlags(cmd)
	cmd.Flags().StringVar(&unit, "unit", "", "the unit whose lead is asked (default: one answer for all)")
	cmd.Flags().StringVar(&gate, "gate", "", gateUsage)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := a.followGate(gate); err != nil {
			return err
		}
		h, err := a.hub(flags)
		if err != nil {
			return err
		}
		defer h.Close()
		e, err := a.openEngine(h.Settings)
		if err != nil {
			return err
		}
		defer e.Close()
		asked, err := e.Inquire(gate, unit, strings.Join(args, " "))
		if err != nil {
			return err
		}
		return a.printAnswer(h, e, asked)
	}
	return cmd
}

func (a *app) printAnswer(h *driver.Hub, e *engine.Engine, asked engine.Inquiry) error {
	ctx, stop := untilSignal(func() bool { return false })
	defer stop()
	exchange, err := awaitAnswer(ctx, h, e, asked)
	switch {
	case ctx.Err() != nil:
		a.errs.Advice(terminal.Plain, "", "\nStopped. The question stands, and `conductor run` has it answered.")
		return command.Failed
	case err != nil:
		return err
	case exchange.Pending():
		return errors.New("the budget is spent, so the question waits; raise it, and `conductor run` has the question answered")
	case exchange.Failure != "":
		return errors.New("the lead could not answer: " + exchange.Failure + "\nThe gate is as it was; ask again, or decide without")
	}
	a.out.Document(exchange.Answer)
	return nil
}

// awaitAnswer leaves the question to the conductor that holds the intent, and runs the lead itself if none does.
func awaitAnswer(ctx context.Context, h *driver.Hub, e *engine.Engine, asked engine.Inquiry) (history.Exchange, error) {
	for ticks := time.Tick(followEvery); ctx.Err() == nil; <-ticks {
		if exchange, err := e.Explanation(asked); err != nil || !exchange.Pending() {
			return exchange, err
		}
		err := h.AttendToGate(ctx, e)
		if _, held := errors.AsType[*record.HeldError](err); held {
			continue
		}
		if err != nil {
			return history.Exchange{}, err
		}
		break
	}
	return e.Explanation(asked)
}
