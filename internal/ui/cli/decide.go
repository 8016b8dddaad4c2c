package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/ui/terminal"
)

// move makes one move, and says where that leaves the workflow.
func (a *app) move(done string, do func(*engine.Engine) error) error {
	return a.withEngine(func(e *engine.Engine) error {
		before, _ := status.Read(e) // A jump works even where the status cannot be read.
		if err := do(e); err != nil {
			return err
		}
		a.out.Line(terminal.Green, done)
		// The move is recorded, so nothing that follows may make the command fail.
		if after, err := status.Read(e); err == nil {
			a.showMove(e, before, after)
		}
		return nil
	})
}

func (a *app) showMove(e *engine.Engine, before, after *status.Status) {
	for i, stage := range after.Stages {
		if before != nil && i < len(before.Stages) && before.Stages[i].State != stage.State {
			a.out.Line(terminal.Plain, fmt.Sprintf("  %s: was %s, now %s", stage.Slug, before.Stages[i].State, stage.State))
		}
	}
	var moved []string
	for i, unit := range after.Units {
		if before != nil && before.Stage == after.Stage && i < len(before.Units) && before.Units[i].State != "pending" && unit.State == "pending" {
			moved = append(moved, unit.Name)
		}
	}
	if moved != nil {
		a.out.Prose(terminal.Plain, "  ", fmt.Sprintf("%d of %d units go back: %s", len(moved), len(after.Units), strings.Join(moved, ", ")))
	}
	if after.Status == status.Running && e.Driven() {
		a.out.Line(terminal.Plain, "The running conductor goes on with "+after.Stage+".")
	} else {
		_ = a.conclude(e, after)
	}
}

func (a *app) approve() *cobra.Command {
	var d engine.Decision
	cmd := &cobra.Command{
		Use: "approve [WORDS]", Short: "Approve the open gate", Example: "  conductor approve\n  conductor approve --keep c1,c2:team \"good enough for now\"",
		RunE: func(_ *cobra.Command, args []string) error {
			d.Person, d.Words = a.person(), strings.Join(args, " ")
			return a.move("Approved.", func(e *engine.Engine) error { return e.Approve(d) })
		},
	}
	cmd.Flags().StringVar(&d.Gate, "gate", "", "refuse any gate but the one with this id")
	cmd.Flags().BoolVar(&d.AsIs, "as-is", false, "accept the work as it is, which is offered after three rejections")
	cmd.Flags().StringSliceVar(&d.Keep, "keep", nil, "learnings to keep: c1 goes to project.md, c1:team to team.md")
	return cmd
}

func (a *app) reject() *cobra.Command {
	var d engine.Decision
	cmd := &cobra.Command{
		Use: "reject FEEDBACK", Short: "Send the work at the open gate back to its lead", Args: cobra.MinimumNArgs(1),
		Example: "  conductor reject \"US-3 needs a failure case\"\n  conductor reject --unit billing \"round half to even\"",
		RunE: func(_ *cobra.Command, args []string) error {
			d.Person, d.Words = a.person(), strings.Join(args, " ")
			return a.move("Sent back for revision.", func(e *engine.Engine) error { return e.Reject(d) })
		},
	}
	cmd.Flags().StringVar(&d.Gate, "gate", "", "refuse any gate but the one with this id")
	cmd.Flags().StringSliceVar(&d.Units, "unit", nil, "the units to revise (default: those that the feedback names, or else all)")
	return cmd
}

func (a *app) answer() *cobra.Command {
	return &cobra.Command{
		Use: "answer [Q1=A Q2=\"own words\" …]", Short: "Answer open questions, or take the answers in the questions file",
		Example: "  conductor answer Q1=A Q2=\"only in the EU\"\n  conductor answer",
		RunE: func(_ *cobra.Command, args []string) error {
			typed := map[string]string{}
			for _, arg := range args {
				id, words, paired := strings.Cut(arg, "=")
				id = strings.ToUpper(strings.TrimSpace(id))
				if _, twice := typed[id]; !paired || twice {
					return refusal.Misuse("%q is no answer, or a second one; write each once, as Q1=A or Q1=\"your own words\"", arg)
				}
				typed[id] = words
			}
			return a.move("Answered.", func(e *engine.Engine) error { return e.Answer(a.person(), "", typed) })
		},
	}
}
