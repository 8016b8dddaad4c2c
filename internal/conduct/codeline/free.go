package codeline

import (
	"path"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/format/code"
)

// Refs lists the intent's branches, and its other refs.
func (l IntentRepo) Refs() ([]string, error) {
	repo, err := l.Workspace.Open()
	if err != nil {
		return nil, err
	}
	names := []string{path.Dir(l.ownRef("any")), heads + l.branches().Intent(), heads + path.Dir(l.branches().Work(""))}
	if l.Branch.Name == "" { // Branches of that name are another intent's.
		names = names[:1]
	}
	return repo.RefsBelow(names...)
}

// Free deletes the intent's refs, and the files that some landings have replaced, so that `git gc` can take all
// that it has stored. It returns the commit that each of the branches was at.
func (l IntentRepo) Free(landings []code.Change) (branches map[string]string, err error) {
	refs, err := l.Refs()
	if err != nil {
		return nil, err
	}
	repo, err := l.Workspace.Open()
	if err != nil {
		return nil, err
	}
	deleted, branches := map[string]string{}, map[string]string{}
	for _, ref := range refs {
		if repo.CheckedOut(ref) {
			return nil, refusal.New("%s is checked out; switch to another branch first", ref)
		}
		if branch, isBranch := strings.CutPrefix(ref, heads); isBranch {
			branches[branch] = repo.Resolve(ref)
		}
		deleted[ref] = ""
	}
	for _, landing := range landings {
		repo.DropOriginals(landing)
	}
	return branches, repo.SetRefs(deleted)
}

// HasPersonsCommits reports whether any of the intent's branches ends in commits that Conductor has not taken in.
func (l IntentRepo) HasPersonsCommits(refs []string) bool {
	p, err := l.newPlan()
	return err != nil || slices.ContainsFunc(refs, func(ref string) bool {
		branch, isBranch := strings.CutPrefix(ref, heads)
		if branch == l.branches().Intent() {
			return p.head() != l.Branch.Commit
		}
		return isBranch && p.endsInPersonsCommit(branch)
	})
}

// IsCommitted reports whether the commits that are checked out have all of some changes.
func (l IntentRepo) IsCommitted(changes []code.Change) bool {
	p, err := l.newPlan()
	if err != nil {
		return false
	}
	head, err := p.repo.Assemble(func(part source.Member) (code.Tree, error) { return part.SourceOf("HEAD") })
	return err == nil && !slices.ContainsFunc(changes, func(change code.Change) bool {
		merged, conflicts, err := p.repo.Merge(change.From, head, change.To)
		return err != nil || len(conflicts) > 0 || merged != head
	})
}
