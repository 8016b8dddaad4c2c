package workspace

import (
	"errors"
	"fmt"

	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/format/code"
)

// PlanLanding is [source.Repo.PlanLanding] in each repository. If any would refuse, nothing is to land.
func (w *Workspace) PlanLanding(change code.Change) (planned code.Change, err error) {
	plans, conflicts := map[string]code.Change{}, &source.ConflictError{}
	for _, part := range w.parts {
		own, err := w.ChangeIn(change, part)
		if err == nil {
			plans[part.Path], err = part.PlanLanding(own)
		}
		if conflict, found := errors.AsType[*source.ConflictError](err); found {
			conflicts.Files = append(conflicts.Files, FromProject(part, conflict.Files)...)
		} else if err != nil {
			return planned, WrapError(part, err)
		}
	}
	if conflicts.Files != nil {
		return planned, conflicts
	}
	if planned.From, err = w.Assemble(func(part source.Member) (code.Tree, error) { return plans[part.Path].From, nil }); err != nil {
		return planned, err
	}
	planned.To, err = w.Assemble(func(part source.Member) (code.Tree, error) { return plans[part.Path].To, nil })
	return planned, err
}

// Land merges its part of a change into the working tree of the repository in a folder. Doing it twice changes nothing more.
func (w *Workspace) Land(change code.Change, folder string) error {
	for _, part := range w.parts {
		if part.Path != folder {
			continue
		}
		own, err := w.ChangeIn(change, part)
		if err != nil {
			return err
		}
		return WrapError(part, part.Land(own))
	}
	return fmt.Errorf("the intent has no repository %s", folder)
}

// DropOriginals removes what each repository has kept of the files that a landing has replaced.
func (w *Workspace) DropOriginals(landing code.Change) {
	for _, part := range w.parts {
		if own, err := w.ChangeIn(landing, part); err == nil {
			changes, _ := part.Changes(own) // Without its trees, nothing of the landing can be found.
			part.DropOriginals(changes)
		}
	}
}
