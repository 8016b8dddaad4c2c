package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/ui/terminal"
)

const (
	gateUsage = "the id of the gate that is meant, in whichever intent; any other is refused"
	keepUsage = "learnings to keep: c1 goes to project.md, c1:team to team.md"
)

func approveCommand(s *session) *cobra.Command {
	var d app.Decision
	cmd := &cobra.Command{
		Use:     "approve [WORDS]",
		Short:   "Approve the open gate",
		Example: "  conductor approve\n  conductor approve --keep c1,c2:team \"good enough for now\"",
		RunE: func(_ *cobra.Command, args []string) error {
			d.Person = personAt(s.project)
			d.Words = strings.Join(args, " ")
			if err := s.followGate(d.Gate); err != nil {
				return err
			}
			return move(s, "Approved.", func(intent *app.Intent) error { return runApprove(s, intent, d) })
		},
	}
	cmd.Flags().StringVar(&d.Gate, "gate", "", gateUsage)
	cmd.Flags().BoolVar(&d.AsIs, "as-is", false, "accept the work as it is, which is offered after three rejections")
	cmd.Flags().StringSliceVar(&d.Keep, "keep", nil, keepUsage)
	return cmd
}

func runApprove(s *session, intent *app.Intent, d app.Decision) error {
	// Signals are caught only once a check is waited for. Until then, Ctrl-C ends the process at once.
	ctx, stop := context.Background(), func() {}
	defer func() { stop() }()
	return intent.Approve(app.ApproveOptions{Decision: d, BeforeCheck: func() (context.Context, app.Observer) {
		s.errs.Prose(terminal.Plain, "", terminal.CheckingFirst)
		ctx, stop = untilSignal(never)
		return ctx, s.progress(intent.Settings())
	}})
}

func rejectCommand(s *session) *cobra.Command {
	var d app.Decision
	cmd := &cobra.Command{
		Use:   "reject FEEDBACK",
		Short: "Send the work at the open gate back to its lead",
		Args: func(cmd *cobra.Command, args []string) error {
			if d.Attempt != 0 {
				return nil
			}
			return cobra.MinimumNArgs(1)(cmd, args)
		},
		Example: "  conductor reject \"US-3 needs a failure case\"\n" +
			"  conductor reject --unit billing \"round half to even\"\n" +
			"  conductor reject --at src/refund.go:42 \"this can overflow\"\n" +
			"  conductor reject --attempt 2",
		RunE: func(_ *cobra.Command, args []string) error {
			d.Person = personAt(s.project)
			d.Words = strings.Join(args, " ")
			if err := s.followGate(d.Gate); err != nil {
				return err
			}
			done := "Sent back for revision."
			if d.Attempt != 0 {
				done = fmt.Sprintf("Switched to attempt %d, which is now checked and reviewed.", d.Attempt)
			}
			return move(s, done, func(intent *app.Intent) error { return intent.Reject(d) })
		},
	}
	cmd.Flags().StringVar(&d.Gate, "gate", "", gateUsage)
	cmd.Flags().StringSliceVar(&d.Units, "unit", nil, "the units to revise (default: those that the feedback starts with, as in \"api: …\", or else all)")
	cmd.Flags().StringArrayVar(&d.At, "at", nil, "the line of the source or of an artifact that you mean, as PATH:LINE or PATH:FIRST-LAST; can be repeated")
	cmd.Flags().StringSliceVar(&d.Keep, "keep", nil, keepUsage)
	cmd.Flags().IntVar(&d.Attempt, "attempt", 0, "switch to this attempt of the contest; any feedback is then about that")
	cmd.MarkFlagsMutuallyExclusive("at", "attempt")
	return cmd
}

func answerCommand(s *session) *cobra.Command {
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
			return move(s, "Answered.", func(intent *app.Intent) error {
				return intent.Answer(app.AnswerOptions{Person: personAt(s.project), Answers: answers, Assumed: assumed})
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
