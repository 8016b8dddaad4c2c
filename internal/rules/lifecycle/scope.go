package lifecycle

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/pack"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/rules/writes"
)

// SetScope replans the stages that lie ahead, and takes the scope's depth. Those that have begun, or were passed, stay as they are.
func (w Workflow) SetScope(name string) (writes.List, error) {
	if name == "" || strings.EqualFold(name, w.scope()) {
		return writes.List{}, nil
	}
	if strings.EqualFold(name, AutoScope) {
		return writes.List{}, refusal.Misuse("only a new intent can have its stages proposed; "+
			"name a scope, or move about with %s and %s", next.Skip, next.Jump)
	}
	scope, err := w.Pack.Scope(name)
	if err != nil {
		return writes.List{}, refusal.Misuse("%w", err)
	}
	current, err := w.Current()
	if err != nil {
		return writes.List{}, err
	}
	for _, s := range w.Pack.Stages {
		if s.OnlyInScope && s.In(scope.Name) && w.Plan.Index(s.Slug) < 0 {
			return writes.List{}, refusal.Misuse("only a new intent can have the scope %s; start one with %s, or name another scope", scope.Name, next.Start.With("--scope", scope.Name))
		}
	}
	l := writes.Log(audit.NewScopeChanged(w.scope(), scope.Name))
	l.Add(w.replan(current, scope.Name, func(s *pack.Stage) bool { return s.In(scope.Name) }))
	depth, err := w.SetDepth(scope.Depth)
	l.Add(depth)
	return l, err
}

// A Replan is what a change of scope would do to the plan.
type Replan struct {
	Scope       string
	Adds, Drops []string
}

// Replans lists the other scopes that the workflow can be given.
func (w Workflow) Replans() (replans []Replan) {
	current, _ := w.Plan.Current()
	for _, name := range slices.Sorted(maps.Keys(w.Pack.Scopes)) {
		change, err := w.SetScope(name)
		if err != nil || strings.EqualFold(name, w.scope()) {
			continue
		}
		replan := Replan{Scope: name}
		if w.Grows(name) {
			replan.Adds = w.earlierStages(current, name)
		}
		for _, row := range change.Rows {
			if row.Execute {
				replan.Adds = append(replan.Adds, row.Slug)
			} else {
				replan.Drops = append(replan.Drops, row.Slug)
			}
		}
		replans = append(replans, replan)
	}
	return replans
}

func (w Workflow) replan(current state.Row, scope string, wanted func(*pack.Stage) bool) (l writes.List) {
	rows := slices.Clone(w.Plan.Rows())
	ahead := rows[w.Plan.Index(current.Slug)+1:]
	var added, dropped []string
	for i, row := range ahead {
		s := w.Pack.Stage(row.Slug)
		if s == nil || row.Mark != state.Pending || row.Execute == wanted(s) {
			continue
		}
		ahead[i].Execute = wanted(s)
		l.Rows = append(l.Rows, writes.Row{Slug: row.Slug, Execute: wanted(s)})
		if wanted(s) {
			added = append(added, row.Slug)
		} else {
			dropped = append(dropped, row.Slug)
		}
	}
	next := cmp.Or(rowsWhere(ahead, state.Row.Due)...)
	l.Set("Next Stage", cmp.Or(next.Slug, "none"))
	l.Set("Scope", scope)
	l.Register("scope", scope)
	l.Add(w.numberPlan(rows))
	planned := rowsWhere(rows, func(row state.Row) bool { return row.Execute })
	l.Log(audit.NewRecomposed(scope, dropped, added, len(planned)))
	return l
}

// SetDepth changes how much the agents write and ask.
func (w Workflow) SetDepth(word string) (l writes.List, err error) {
	if word == "" {
		return l, nil
	}
	depth, err := pack.Depth(word)
	if err != nil {
		return l, refusal.Misuse("%w", err)
	}
	if old := w.Plan.Get("Depth"); old != depth {
		l.Set("Depth", depth)
		l.Log(audit.NewDepthChanged(old, depth))
	}
	return l, nil
}
