package terminal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/hint"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/status"
)

// Inbox lists intents, with a star at the active one. In a pipe each has one line.
func (s *Screen) Inbox(rows []status.Row, active record.Intent) {
	for _, r := range rows {
		mark, style := " ", Faint
		if r.Of == active {
			mark = "*"
		}
		if r.Needs != "" {
			style = Yellow
		} else if r.Status == status.Running {
			style = Cyan
		}
		name, facts := text.Clip(text.Squeeze(r.Name()), 100), strings.Join(r.Facts(time.Now()), " · ")
		need, note := cmp.Or(r.Needs, r.Stage), hint.For(r.Intent, text.Squeeze(r.Note))
		if !s.tty {
			parts := slices.DeleteFunc([]string{need, name, facts, note}, func(part string) bool { return part == "" })
			s.Line(Plain, fmt.Sprintf("%s %-40s %-10s %-10s %s", mark, r.Intent, r.Scope, r.State, strings.Join(parts, " · ")))
			continue
		}
		s.Prose(Bold, "", mark+" "+name)
		s.Prose(style, "    ", strings.TrimSpace(strings.TrimSuffix(r.State+": "+need+".", ": .")+" "+note))
		s.Prose(Faint, "    ", strings.TrimPrefix(facts+" · "+r.Intent, " · "))
	}
}
