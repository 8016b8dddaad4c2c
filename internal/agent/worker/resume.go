package worker

import (
	"context"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/agent/launch"
	"github.com/conductor/conductor/internal/agent/unfinished"
	"github.com/conductor/conductor/internal/base/text"
)

// resume gives the agent what an earlier attempt at the step had done when it was cut short, and has this attempt kept in turn.
// It returns nil if nothing can be kept, which costs the step nothing else.
func (s *step) resume(ctx context.Context, agent *launch.Agent) *unfinished.Attempt {
	if s.Resumes == "" {
		return nil
	}
	where := s.view.Workplace(&s.Delegation)
	where.Secrets = s.redactor.Prints()
	where.Decrypted = s.Decrypted
	if cli := agent.CLI(); cli != nil {
		where.Conversant = s.Harness
		where.State = agent.State
		where.Sessions = cli.Sessions
		if !cli.ResumesAnywhere {
			where.Conversant += " in " + s.dir()
		}
	}
	attempt, earlier, err := unfinishedIn(s.worker.cache).Begin(ctx, wire.Token(s.Resumes), where)
	if err != nil {
		s.worker.warnOnce("The work of a step that is cut short cannot be kept: " + err.Error())
		return nil
	}
	agent.Earlier = earlier.Conversation
	agent.Conversing = attempt.NoteConversation
	if len(earlier.Restored)+len(earlier.Outdated) > 0 || earlier.Stash || earlier.Conversation.ID != "" {
		agent.Brief += aboutEarlierAttempt(earlier)
	}
	return attempt
}

func aboutEarlierAttempt(earlier unfinished.Earlier) string {
	section := "\n\n## An earlier attempt\nYour last attempt at this step was cut short. Go on from where it stopped, and write your report at the end."
	if earlier.Conversation.ID != "" {
		section += " Your folder and your report may be at other paths now, so look them up again."
	}
	if earlier.Restored != nil {
		section += " These files are as it left them, perhaps half done: " + text.Clip(text.List(earlier.Restored), 2000) + "."
	}
	if earlier.Stash {
		section += " What it put aside with `git stash` is still there."
	}
	if earlier.Outdated != nil {
		section += " Its changes to these files are gone, since the files have changed meanwhile: " + text.Clip(text.List(earlier.Outdated), 2000) + "."
	}
	return section + "\n"
}
