package lifecycle

import (
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/rules/writes"
)

// QuickScope starts at the code, and PlanScope one stage before. The work of either can grow into a larger scope.
const (
	QuickScope = "quick"
	PlanScope  = "plan"
)

// CanGrow reports whether a scope is one of those.
func CanGrow(scope string) bool { return scope == QuickScope || scope == PlanScope }

// maxPatch is how much of a patch is put among the inputs, in bytes.
const maxPatch = 200 << 10

// Grows reports whether a change to this scope adds the stages before the one under way too.
func (w Workflow) Grows(scope string) bool {
	return CanGrow(w.scope()) && scope != "" && !CanGrow(strings.ToLower(scope))
}

// Grow adds the earlier stages of the scope that has just been set, and returns the first of them, if there is one.
// The stage under way is set aside with all that it has made, and the others get its patch to read.
func (w Workflow) Grow(from Departure, patch string) (l writes.List, first state.Row, found bool) {
	rows := slices.Clone(w.Plan.Rows())
	added := w.earlierStages(from.Row, w.scope())
	for _, slug := range added {
		rows[w.Plan.Index(slug)].Execute = true
		l.Rows = append(l.Rows, writes.Row{Slug: slug, Execute: true})
	}
	if added == nil {
		return l, first, false
	}
	first = rows[w.Plan.Index(added[0])]
	l.Add(w.numberPlan(rows))
	l.Log(audit.NewRecomposed(w.scope(), nil, added, len(rowsWhere(rows, func(row state.Row) bool { return row.Execute }))))
	l.Add(w.logJump(from, audit.Jump{To: first.Slug, Direction: backward, Reset: []string{from.Row.Slug}, SetAside: true}))
	l.Log(w.phaseStarted(rows, first.Phase))
	if patch != "" {
		l.Add(w.BringIn(map[string]string{"code-so-far.md": describePatch(patch)}))
	}
	return l, first, true
}

// earlierStages returns those of a scope that come before a stage, and have not run.
func (w Workflow) earlierStages(before state.Row, scope string) (slugs []string) {
	for _, row := range w.Plan.Rows()[:w.Plan.Index(before.Slug)] {
		if s := w.Pack.Stage(row.Slug); s != nil && row.Mark == state.Pending && s.In(scope) {
			slugs = append(slugs, row.Slug)
		}
	}
	return slugs
}

func shortPatch(patch string) string {
	if len(patch) > maxPatch {
		return strings.ToValidUTF8(patch[:maxPatch], "") + "\n(The rest is left out.)\n"
	}
	return patch + "\n"
}

func describePatch(patch string) string {
	return "# The code so far\n\nThis work began as a small change, and the person has asked for more stages. " +
		"The patch below is written but not approved, so the source does not hold it yet. " +
		"It is kept, and will be brought into line with what these stages decide.\n\n" + text.Indent(shortPatch(patch), "    ") + "\n"
}
