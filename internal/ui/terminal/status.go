package terminal

import (
	"fmt"
	"slices"
	"strings"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/hint"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/gate"
	"github.com/conductor/conductor/internal/rules/lifecycle"
	"github.com/conductor/conductor/topology"
)

var styleOfStage = map[state.StageState]Style{
	state.StageCompleted: Green, state.StageInProgress: Cyan, state.StageAwaiting: Yellow, state.StageRevising: Yellow, state.StageSkipped: Faint,
}

var styleOfUnit = map[gate.UnitState]Style{gate.UnitDone: Green, gate.UnitWorking: Cyan, gate.UnitFailed: Red, gate.UnitSkipped: Faint}

// Status shows the plan, and what the workflow waits for.
func (s *Screen) Status(st *status.Status) {
	s.Prose(Bold, "", fmt.Sprintf("%s: %s", st.ID(), st.Word()))
	s.Prose(Plain, "", text.Clip(st.Request, 200))
	s.Prose(Faint, "", fmt.Sprintf("Scope %s, depth %s. %s. Record: %s", st.Scope, st.Depth, st.Cost, st.Record))
	if st.Repos != nil || st.LeftOut != nil {
		s.Prose(Faint, "", "Repositories within the project: "+text.List(st.Repos)+". Left out: "+text.List(st.LeftOut)+".")
	}
	for i, pr := range st.PullRequests {
		s.Prose(Plain, "", fmt.Sprintf("%d. Pull request in %s, %s: %s", i+1, code.RepositoryName(pr.Repo), pr.State, pr.URL))
	}
	if pr := st.PullRequest; pr != nil && st.PullRequests == nil {
		s.Prose(Plain, "", fmt.Sprintf("Pull request %d, %s: %s", pr.Number, pr.State, pr.URL))
	}
	if st.Gate == nil {
		s.stages(st.Stages)
		s.units(st.Units, func(string) bool { return false })
		s.Need(st)
		return
	}
	s.Need(st)
	// On a terminal, the plan would push the gate off the screen.
	if !s.tty || s.Unfolded {
		s.Line(Plain, "")
		s.stages(st.Stages)
	}
}

func (s *Screen) stages(stages []status.Stage) {
	width, _ := s.size()
	phase := ""
	for _, stage := range stages {
		if !stage.InScope {
			continue
		}
		if stage.Phase != phase {
			phase = stage.Phase
			s.Line(Bold, text.Capitalise(phase))
		}
		line := fmt.Sprintf("  %-26s %s", stage.Slug, stage.State)
		if stage.Cost.Delegations > 0 {
			line += " (" + stage.Cost.String() + ")"
		}
		if s.tty && len(line) > width {
			line = "  " + stage.Slug + ": " + string(stage.State)
		}
		s.Line(styleOfStage[stage.State], line)
	}
}

// Need shows what a person is needed for.
func (s *Screen) Need(st *status.Status) {
	if st.Gate != nil {
		title := "Gate: " + st.Stage
		if st.Gate.Bolt != "" {
			title += ", Bolt " + st.Gate.Bolt
		}
		s.Heading(title + " (" + st.Gate.ID + ")")
		s.GateSummary(st.Gate)
	}
	if len(st.Stale) > 0 {
		s.Heading("Stale stages")
	}
	for _, stale := range st.Stale {
		changed := strings.ReplaceAll(strings.Join(stale.Changed, ", "), st.Record+"/", "")
		s.Advice(Yellow, "  ", fmt.Sprintf("%s read %s, which has changed since. %s", stale.Stage, changed, stale.Remedy()))
	}
	for _, q := range st.Questions {
		s.Question(q)
	}
}

// Question shows one question with its options.
func (s *Screen) Question(q status.Question) {
	title := "Question " + q.ID
	if q.Topic == topology.FromAgent || len(q.Agents) > 1 {
		title += " from " + raisedBy(q.Agents)
	}
	if q.Unit != "" {
		title += ", unit " + q.Unit
	}
	s.Heading(title)
	s.Prose(Plain, "  ", q.Text)
	for _, option := range q.Options {
		s.Prose(Cyan, "    ", option.Key+". "+option.Text)
	}
	if q.Assumed != "" {
		s.Prose(Faint, "  ", "Assumed: "+q.Assumed)
	}
	for _, same := range q.Same {
		if s.Unfolded || same.Assumed != "" && !strings.EqualFold(same.Assumed, q.Assumed) {
			s.Prose(Faint, "  ", inOwnWords(same.Agent, same.Text, same.Assumed))
		}
	}
}

// NextStep says which command moves the workflow on.
func (s *Screen) NextStep(st *status.Status) {
	var step string
	switch {
	case st.Unlanded != nil:
		step = "The approved code has only partly landed. These repositories are left: " + text.List(code.RepositoryNames(st.Unlanded)) +
			". `conductor run` finishes that, or says what is in its way."
	case st.HalfLanded:
		step = "The approved code has only partly landed in the working tree. `conductor run` finishes that, or says what is in its way."
	case st.Archived:
		step = "The intent is archived. `conductor archive --undo --intent " + st.ID() + "` brings it back."
	case st.ShippingDue && st.Status == status.Completed:
		step = "The approved code is not fully shipped yet. `conductor ship` finishes that, or says what is in its way."
	case st.Status == status.Completed && len(st.PullRequests) > 1 && st.PullRequest.State == pull.Open:
		step = "The workflow is complete, and the next of its pull requests to merge is " + st.PullRequest.URL +
			"\n`conductor sync` brings back the reviews and failed checks of them all."
	case st.Status == status.Completed && st.PullRequest != nil && st.PullRequest.State == pull.Open:
		step = "The workflow is complete, and its pull request is " + st.PullRequest.URL + "\n`conductor sync` brings back its review and its failed checks."
	case st.Status == status.Completed:
		step = "The workflow is complete. Its record is " + st.Record
	case st.Status == status.Parked:
		step = "The workflow is parked at " + st.Stage + ". Resume it with `conductor run`."
	case st.Gate != nil:
		step = fmt.Sprintf("Read the changes with `conductor diff`, or put a question with `conductor ask \"why …?\"`. "+
			"Then, in a terminal, `conductor approve --gate %s` or `conductor reject \"what to change\" --gate %[1]s`.", st.Gate.ID)
		if slices.Contains(st.Gate.Options, gate.AsIs) {
			step += " Accept as-is is on offer: `conductor approve --as-is --gate " + st.Gate.ID + "`."
		}
		if lifecycle.CanGrow(st.Scope) {
			step += " If the work needs more stages, `conductor run --scope NAME` adds them, and keeps this work."
		}
	case st.WaitingFor == status.ForBudget:
		step = text.Capitalise(st.Need()) + " (" + st.Spent() + "). Raise budget in " + configs.FileName + ", then `conductor run`."
	case len(st.Questions) > 0:
		step = howToAnswer(st.Questions)
		if st.Status == status.Running {
			step += " The other Bolts do not wait for that."
		}
	default:
		step = "Next is " + st.Stage + ". Go on with `conductor run`."
	}
	s.Line(Plain, "")
	s.Prose(Plain, "", hint.For(st.ID(), step))
}

func howToAnswer(open []status.Question) string {
	q := open[0]
	command := "`conductor answer " + q.ID + "=A`"
	switch {
	case len(q.Options) == 0:
		command = "`conductor answer " + q.ID + "=\"your words\"`"
	case q.OwnWords:
		command += " or your own words"
	}
	how := "Answer in a terminal with " + command + ", or fill in " + q.File + " and run `conductor answer`."
	if status.Assumptions(open) > 0 {
		how += " `conductor answer --assumed` takes what the agents assumed."
	}
	return how
}

// inOwnWords keeps an assumption beside its own question, without which a "No" means nothing.
func inOwnWords(agent, question, assumed string) string {
	words := text.ShortName(agent) + " put it so: " + text.Squeeze(question)
	if assumed != "" {
		words += " It assumed: " + assumed
	}
	return words
}
