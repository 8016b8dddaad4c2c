package app

import (
	"cmp"
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/secret"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/live"
	"github.com/conductor/conductor/internal/record/status"
)

// A notifier runs the notify command of the settings.
type notifier struct {
	project  Project
	observer Observer
	// link, if set, is an address in the page.
	link string
}

func (n notifier) tell(ctx context.Context, message string) {
	command := n.project.Settings.Notify
	if len(command) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	message = strings.TrimSpace(secret.Redact(message) + " " + n.link)
	cmd := exec.CommandContext(ctx, command[0], append(slices.Clone(command[1:]), message)...)
	cmd.Dir = n.project.Dir
	if err := cmd.Run(); err != nil {
		n.observer.Say("The notify command failed: " + err.Error() + ". Check notify in " + configs.FileName + ".")
	}
}

// ofNeeds returns a function that tells of each new thing for which an intent needs a person. A ticket that was handed over is only in
// the summary.
func (n notifier) ofNeeds(e *engine.Engine) func(context.Context, *status.Status) {
	told := ""
	return func(ctx context.Context, s *status.Status) {
		call := cmp.Or(s.Need(), status.StandingOf(e.Intent, s).Call())
		if need := s.NeedID(); need != told && call != "" && !e.Terms().IsUnattended {
			told = need
			n.tell(ctx, e.ID()+": "+call)
		}
	}
}

// sumUp tells of some tickets in one message, once none of them is at work, if any needs a person for something that was in no
// earlier summary.
func (n notifier) sumUp(ctx context.Context, intents []record.Intent) {
	if len(n.project.Settings.Notify) == 0 {
		return
	}
	rows := status.Inbox(intents, n.project.Settings.Budget)
	isNew := func(r status.Row) bool { return r.Needs != "" && r.NeedID != live.Told(r.Of).String() }
	if slices.ContainsFunc(rows, func(r status.Row) bool { return r.State == status.Running }) || !slices.ContainsFunc(rows, isNew) {
		return
	}
	n.tell(ctx, filepath.Base(n.project.Dir)+": "+status.Tally(rows)+".")
	for _, r := range rows {
		live.Told(r.Of).Set(r.NeedID)
	}
}
