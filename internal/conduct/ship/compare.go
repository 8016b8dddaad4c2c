package ship

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/conduct/workspace"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/shipping"
	"github.com/conductor/conductor/internal/rules/writes"
)

// A rival is a ticket's work that is on its way into the base.
type rival struct {
	engine *engine.Engine
	engine.ShipState
	// onBase is the newest base of any rival, with this work. files are those that the work changes.
	onBase  code.Tree
	files   []string
	clashes []pull.Clash
}

// Compare finds the tickets whose changes conflict, or are red together, and notes each with the other. It returns the intents whose
// notes have changed.
func Compare(ctx context.Context, project string, settings configs.Settings) (changed []record.Intent, err error) {
	var all []*rival
	for _, intent := range record.InPlay(project) {
		e, err := engine.Open(intent, settings)
		if err != nil {
			continue // The intent's own work says what is wrong with it.
		}
		defer e.Close()
		if state, err := e.ShipState(); err == nil {
			all = append(all, &rival{engine: e, ShipState: state})
		}
	}
	if err := findClashes(ctx, project, withCode(all)); err != nil {
		return nil, err
	}
	for _, r := range all {
		if !reflect.DeepEqual(r.clashes, r.Clashes) {
			changed = append(changed, r.engine.Intent)
			err = errors.Join(err, r.engine.NoteShipping(func(n *pull.Shipping) { n.Clashes = r.clashes }, writes.List{}))
		}
	}
	return changed, err
}

// withCode returns those whose work is whole, is not merged, and is in the same repositories as that of the first.
func withCode(all []*rival) (rivals []*rival) {
	for _, r := range all {
		if r.Gate != nil {
			r.Approved = r.Gate.Visit.Landing()
		}
		isWhole := r.Ticket != nil && !r.Approved.Empty() && (r.Gate != nil || r.Next() != nil && r.Finished) && !r.HasEnded()
		if isWhole && (rivals == nil || slices.Equal(r.Members, rivals[0].Members)) {
			rivals = append(rivals, r)
		}
	}
	return rivals
}

func findClashes(ctx context.Context, project string, rivals []*rival) error {
	if len(rivals) < 2 {
		return nil
	}
	repos, err := openWorkspace(project, rivals[0].Members)
	if err != nil {
		return err
	}
	defer repos.Close()
	c := &comparison{repos: repos}
	if err := c.place(rivals); err != nil {
		return err
	}
	conflicts, err := c.findConflicts()
	if err != nil || len(c.rivals) < 2 || c.rivals[0].Check == "" || c.rivals[0].engine.Settings().Workers == 0 {
		return err
	}
	return c.findRedPairs(ctx, project, conflicts)
}

// A comparison has some rivals on one base.
type comparison struct {
	repos  *workspace.Workspace
	base   code.Tree
	rivals []*rival
}

// place puts each rival on the newest base. One that conflicts with that is left out, since it is about to be revised.
func (c *comparison) place(rivals []*rival) (err error) {
	newest := rivals[0]
	for _, r := range rivals {
		if r.Begun != newest.Begun && c.repos.IsDescendant(r.Begun, newest.Begun) {
			newest = r
		}
	}
	c.base = newest.Approved.From
	for _, r := range rivals {
		if !c.repos.Recover(c.base) || !c.repos.Recover(r.Approved.From) || !c.repos.Recover(r.Approved.To) {
			continue // Another clone has done the work.
		}
		var conflicts []string
		if r.onBase, conflicts, err = c.repos.Merge(r.Approved.From, c.base, r.Approved.To); err != nil {
			return err
		}
		if r.files, err = c.repos.ChangedPaths(code.Change{From: c.base, To: r.onBase}); err != nil {
			return err
		}
		if len(conflicts) == 0 {
			c.rivals = append(c.rivals, r)
		}
	}
	return nil
}

func (c *comparison) note(pair shipping.Pair, files []string) {
	for side, place := range pair {
		r, other := c.rivals[place], c.rivals[pair[1-side]]
		r.clashes = append(r.clashes, pull.Clash{Intent: other.engine.ID(), Ticket: other.Ticket.Number, Files: files})
	}
}

func (c *comparison) findConflicts() (pairs []shipping.Pair, err error) {
	for b, later := range c.rivals {
		for a, earlier := range c.rivals[:b] {
			if !slices.ContainsFunc(earlier.files, func(file string) bool { return slices.Contains(later.files, file) }) {
				continue
			}
			_, files, err := c.repos.Merge(c.base, earlier.onBase, later.onBase)
			if err != nil {
				return nil, err
			}
			if len(files) > 0 {
				pairs = append(pairs, shipping.Pair{a, b})
				c.note(shipping.Pair{a, b}, files)
			}
		}
	}
	return pairs, nil
}

// together merges some rivals. It returns "" if they conflict after all, as a file does with a folder of its name.
func (c *comparison) together(group []int) (tree code.Tree, err error) {
	tree = c.base
	for _, place := range group {
		var conflicts []string
		if tree, conflicts, err = c.repos.Merge(c.base, tree, c.rivals[place].onBase); err != nil || len(conflicts) > 0 {
			return "", err
		}
	}
	return tree, nil
}

// comparedFile holds the results of the last comparison's checks, so that the next one repeats none.
const comparedFile = layout.Root + "/.aidlc-compared.json"

func (c *comparison) findRedPairs(ctx context.Context, project string, conflicts []shipping.Pair) (failed error) {
	first, file := c.rivals[0], filepath.Join(project, comparedFile)
	known, used := map[string]bool{}, map[string]bool{}
	stored, _ := os.ReadFile(file)
	_ = json.Unmarshal(stored, &known) // Without it, the checks run again.
	for _, pair := range shipping.RedPairs(len(c.rivals), conflicts, func(group []int) bool {
		tree, err := c.together(group)
		if failed = cmp.Or(failed, err); failed != nil || tree == "" {
			return true
		}
		key := text.Digest(string(tree), first.Check)
		if _, hasRun := known[key]; !hasRun {
			known[key], _, failed = runCheck(ctx, first.engine, first.Members, tree)
		}
		used[key] = known[key]
		return known[key]
	}) {
		c.note(pair, nil)
	}
	if failed != nil {
		return failed
	}
	stored, _ = json.Marshal(used) // It holds only strings and booleans.
	return os.WriteFile(file, stored, 0o600)
}
