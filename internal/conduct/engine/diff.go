package engine

import (
	"github.com/aymanbagabas/go-udiff"

	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/edits"
)

// Diff is what the open gate would change, as two patches.
type Diff struct {
	// Artifacts are compared with what the person last saw.
	Artifacts, Code string
	// Revised is true if the person has seen an earlier revision.
	Revised bool
}

// Diff describes the open gate's changes.
func (e *Engine) Diff() (diff Diff, err error) {
	s, err := e.Status()
	if err != nil {
		return diff, err
	}
	if s.Gate == nil {
		return diff, Refuse("no gate is open; `conductor status` says what the workflow waits for")
	}
	err = e.Read(func(r *record.Record) error {
		v, err := r.Visit(s.Stage)
		if err != nil {
			return err
		}
		for _, file := range s.Gate.Artifacts {
			now, _ := r.Read(file)
			seen, revised := v.Seen[file]
			diff.Revised = diff.Revised || revised
			diff.Artifacts += udiff.Unified("a/"+file, "b/"+file, edits.WithoutReview(seen), edits.WithoutReview(now))
		}
		if v.Tip == v.Landed {
			return nil
		}
		if err := e.recoverTrees(v.Landed, v.Tip); err != nil {
			return err
		}
		diff.Code, err = e.repo.Diff(v.Landed, v.Tip)
		return err
	})
	return diff, err
}
