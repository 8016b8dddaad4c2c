package cli

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/conduct/driver"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/ui/terminal"
)

const gateUsage = "the id of the gate that is meant, in whichever intent; any other is refused"

func (a *app) approve() *cobra.Command {
	var d engine.Decision
	cmd := &cobra.Command{
		Use:     "approve [WORDS]",
		Short:   "Approve the open gate",
		Example: "  conductor approve\n  conductor approve --keep c1,c2:team \"good enough for now\"",
		RunE: func(_ *cobra.Command, args []string) error {
			d.Person = a.person()
			d.Words = strings.Join(args, " ")
			if err := a.followGate(d.Gate); err != nil {
				return err
			}
			return a.move("Approved.", func(e *engine.Engine) error { return a.approveOnceChecked(e, d) })
		},
	}
	cmd.Flags().StringVar(&d.Gate, "gate", "", gateUsage)
	cmd.Flags().BoolVar(&d.AsIs, "as-is", false, "accept the work as it is, which is offered after three rejections")
	cmd.Flags().StringSliceVar(&d.Keep, "keep", nil, "learnings to keep: c1 goes to project.md, c1:team to team.md")
	return cmd
}

// approveOnceChecked leaves a check that the approval calls for to the conductor that holds the intent, and runs it if none does.
func (a *app) approveOnceChecked(e *engine.Engine, d engine.Decision) error {
	var h *driver.Hub
	ctx, stop := context.Background(), func() {}
	defer func() {
		if h != nil {
			h.Close()
		}
		stop()
	}()
	return e.ApproveOnceChecked(d, func() error {
		if h == nil {
			a.errs.Prose(terminal.Plain, "", terminal.CheckingFirst)
			ctx, stop = untilSignal(func() bool { return false })
			h = a.hubOf(forOneCheck(e.Settings(), driver.Served(a.project)), &runFlags{})
		}
		err := h.AttendToGate(ctx, e)
		if _, held := errors.AsType[*record.HeldError](err); held {
			time.Sleep(followEvery)
			err = nil
		}
		if ctx.Err() != nil {
			return errors.New("stopped before the check had ended, so nothing was approved")
		}
		return err
	})
}

// forOneCheck leaves to a running server the addresses that it listens on.
func forOneCheck(s configs.Settings, served bool) configs.Settings {
	s.Metrics = ""
	if served && s.Listen != "" || s.Listen == "" && s.NATS == "" {
		s.Listen = ""
		s.Workers = 1
	}
	return s
}

func (a *app) reject() *cobra.Command {
	var d engine.Decision
	cmd := &cobra.Command{
		Use:   "reject FEEDBACK",
		Short: "Send the work at the open gate back to its lead",
		Args:  cobra.MinimumNArgs(1),
		Example: "  conductor reject \"US-3 needs a failure case\"\n" +
			"  conductor reject --unit billing \"round half to even\"\n" +
			"  conductor reject --at src/refund.go:42 \"this can overflow\"",
		RunE: func(_ *cobra.Command, args []string) error {
			d.Person = a.person()
			d.Words = strings.Join(args, " ")
			if err := a.followGate(d.Gate); err != nil {
				return err
			}
			return a.move("Sent back for revision.", func(e *engine.Engine) error { return e.Reject(d) })
		},
	}
	cmd.Flags().StringVar(&d.Gate, "gate", "", gateUsage)
	cmd.Flags().StringSliceVar(&d.Units, "unit", nil, "the units to revise (default: those that the feedback starts with, as in \"api: …\", or else all)")
	cmd.Flags().StringArrayVar(&d.At, "at", nil, "the line of the source or of an artifact that you mean, as PATH:LINE; can be repeated")
	return cmd
}

func (a *app) answer() *cobra.Command {
	var assumed bool
	cmd := &cobra.Command{
		Use:     "answer [Q1=A Q2=\"own words\" …]",
		Short:   "Answer open questions, or take the answers in the questions file",
		Example: "  conductor answer Q1=A Q2=\"only in the EU\"\n  conductor answer --assumed Q3=B\n  conductor answer",
		RunE: func(_ *cobra.Command, args []string) error {
			answers, err := parseAnswers(args)
			if err != nil {
				return err
			}
			return a.move("Answered.", func(e *engine.Engine) error {
				if assumed {
					return e.Assume(a.person(), "", answers)
				}
				return e.Answer(a.person(), "", answers)
			})
		},
	}
	cmd.Flags().BoolVar(&assumed, "assumed", false, "answer every other question as its agent has assumed")
	return cmd
}

func parseAnswers(args []string) (map[string]string, error) {
	answers := map[string]string{}
	for _, arg := range args {
		id, words, paired := strings.Cut(arg, "=")
		id = strings.ToUpper(strings.TrimSpace(id))
		if _, twice := answers[id]; !paired || twice {
			return nil, refusal.Misuse("%q is no answer, or a second one; write each once, as Q1=A or Q1=\"your own words\"", arg)
		}
		answers[id] = words
	}
	return answers, nil
}
