package terminal

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/rules/stats"
)

// Stats shows a table of the stages with their seats, and then each agent's sums.
func (s *Screen) Stats(all *stats.Stats) {
	s.Prose(Plain, "", fmt.Sprintf("%s: %s. Gates rejected: %s.", text.Count(all.Intents, "intent"), all.Cost, rejected(all.Gates)))
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	row := func(name string, w stats.Work, rest string) {
		took := time.Duration(w.Seconds * float64(time.Second)).Round(time.Second)
		_, _ = fmt.Fprintf(table, "%s\t%d\t%s\t%s\t%s\n", name, w.Calls, dollars(w), took, rest) // It writes to memory.
	}
	seats := func(seats stats.Seats) {
		for _, seat := range seats {
			row("  "+text.ShortName(seat.Agent), seat.Work, fmt.Sprintf("%d\t%d\t%d\t", seat.Points, seat.Accepted, seat.Unique))
		}
	}
	_, _ = fmt.Fprintln(table, "\tCalls\tCost\tTime\tPoints\tAccepted\tAlone\tRejected")
	for _, stage := range all.Stages {
		row(stage.Stage, stage.Work, "\t\t\t"+rejected(stage.Gates))
		seats(stage.Seats)
	}
	row("All stages", all.Work, "\t\t\t"+rejected(all.Gates))
	seats(all.Seats)
	_ = table.Flush()
	s.Line(Plain, "")
	for line := range strings.Lines(out.String()) {
		style := Bold
		if strings.HasPrefix(line, " ") {
			style = Plain
		}
		s.Line(style, strings.TrimRight(line, " \n"))
	}
	s.Line(Plain, "")
	s.Prose(Faint, "", "Points are objections and findings. Alone counts the accepted ones that no other agent raised. "+
		"A finding counts as accepted if the lead then changed the work. A + means that some calls have no known cost.")
}

func rejected(g stats.Gates) string { return fmt.Sprintf("%d of %d", g.Rejected, g.Decided) }

func dollars(w stats.Work) string {
	switch w.Cost.Unpriced {
	case 0:
		return fmt.Sprintf("$%.2f", w.Cost.USD)
	case w.Calls:
		return "unknown"
	}
	return fmt.Sprintf("$%.2f+", w.Cost.USD)
}
