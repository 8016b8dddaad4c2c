package ship

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/conduct/forge"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/shipping"
	"github.com/conductor/conductor/internal/rules/writes"
)

const heads = "refs/heads/"

// A repoPush is one repository's share of a [multiRepoPush].
type repoPush struct {
	whole *multiRepoPush
	repo  source.Member
	pull.Progress
	// visits, entered, approved and begun are the whole push's, as this repository sees them.
	visits, entered []*history.Visit
	approved        code.Change
	begun           string
	// submodules are those within it that have anything to ship, by their paths there.
	submodules map[string]*repoPush
	// pinned is set for a submodule: the commit at which the repository above it points. follows is the branch that this names for it.
	pinned, follows string

	*forgeRepo
	// request is the pull request as the forge has it now, if the record names one.
	request *pull.Request
	// branch is the pull request's, and there its commit as the forge has it. tips has the base.
	branch, there string
	tips          source.Tips
	// moved has the commits at which a round's code points submodules, by their folders in the project.
	moved      map[string]string
	withMine   bool
	baseHasAll bool
	// unfit is set if approved work waits, since the check fails on it together with the pull request's code.
	unfit *pull.Failure
	// err is what has stopped it.
	err error
}

// prefixedPrinter returns a function that prints a line with the repository's name before it, if the intent has several repositories.
func (s *repoPush) prefixedPrinter() func(string) {
	if !s.whole.spansSeveral() {
		return s.whole.say
	}
	return func(line string) { s.whole.say("In " + code.RepositoryName(s.repo.Path) + ": " + line) }
}

// recordChange makes one change to the state of shipping, in memory and in the record.
func (s *repoPush) recordChange(with writes.List, edit func(*pull.Progress)) error {
	edit(&s.Progress)
	return s.whole.engine.NoteShipping(func(n *pull.Shipping) { edit(n.In(s.repo.Path)) }, with)
}

func (s *repoPush) entry(branch, commit, what string) writes.List {
	return writes.Log(audit.NewShipped(s.whole.engine.Name, branch, commit, what).In(s.repo.Path))
}

// refreshRequest asks the forge what has become of the pull request.
func (s *repoPush) refreshRequest(ctx context.Context) error {
	if s.Pull == nil {
		return nil
	}
	request, err := s.forge.Get(ctx, s.Pull.Number)
	if err != nil {
		return fmt.Errorf("pull request %d: %w", s.Pull.Number, forge.Cause(err))
	}
	s.request = &request
	if request.State == pull.Open && !request.FromFork {
		s.pushTo = s.remote // It was opened before git was told of a fork.
		s.site.Fork = ""
	}
	base, holds := cmp.Or(request.Base, s.Base), s.Pushed.Holds // A person may have given it another base.
	if request.State == pull.Merged {
		if request.Head = s.mergedHead(request); request.Head != s.Pushed.Head && s.repo.IsDescendant(s.Pushed.Head, request.Head) {
			holds = nil // The last push came too late for the merge.
		}
	}
	if request.Ref == *s.Pull && base == s.Base {
		return nil
	}
	return s.recordChange(writes.List{}, func(n *pull.Progress) { n.Pull, n.Base, n.Pushed.Holds = &request.Ref, base, holds })
}

// mergedHead is the commit at which a pull request was merged. Gitea gives its branch's latest as the head.
func (s *repoPush) mergedHead(request pull.Request) string {
	merged, _ := s.remote.Look(s.site.PullRef(request.Number)) // Some forges drop that ref in time.
	return cmp.Or(merged, request.Head)
}

func (s *repoPush) notePushed(pushed pull.Commits) error {
	base, fork := s.Base, s.site.Fork
	return s.recordChange(s.entry(pushed.Branch, pushed.Head, "Pushed to "+s.pushTo.Name), func(n *pull.Progress) {
		n.Pushed = pushed
		n.Pushing = pull.Commits{}
		n.Base = base
		n.Fork = fork
		n.Rejected = pull.Rejection{}
	})
}

func (s *repoPush) builder() builder {
	b := builder{
		repo: s.repo.Repo, approved: s.approved.To, withMine: s.withMine, includeMine: next.ShipWithMine,
		points: map[string]string{}, signsOff: s.whole.engine.Settings().SignOff,
	}
	if e := s.whole.engine; e.Settings().CommitRecord && s.repo.Path == "" && !s.whole.isWaiting {
		b.record = e.Dir()
	}
	for path, submodule := range s.submodules {
		if submodule.Pushed.Head != "" {
			b.points[path] = submodule.Pushed.Head
		}
	}
	return b
}

func (s *repoPush) unpushedBatches() []shipping.Batch {
	return shipping.Batches(s.visits, s.Pushed.Holds, s.whole.Request)
}

// planOn puts the approved work that has not been pushed on a commit.
func (s *repoPush) planOn(parent string) (unsignedChain, error) {
	return s.builder().plan(parent, s.Pushed, s.unpushedBatches())
}

// errOthersPushed means that approved work waits until its conflicts with someone else's commits have been resolved.
var errOthersPushed = errors.New("someone else has pushed")

// plan continues the branch as the forge has it, whatever others have made of it. It returns no head if the base has all the work.
func (s *repoPush) plan() (c unsignedChain, err error) {
	there, own := s.there, s.repo.Resolve(s.Pushed.Head)
	switch {
	case s.isExact():
		c, err = s.planExactly()
	case s.Pushed.Branch != "" && there != "":
		c, err = s.planOn(there)
		if isConflict(err) && own != "" && own != there {
			if _, err = s.planOn(own); err == nil {
				return c, refusal.New("%w to %s, in conflict with the approved work, and Conductor never pushes over a commit; "+
					"%s has the lead resolve that", errOthersPushed, s.branch, next.Sync)
			}
		}
	case there != "" && !s.repo.IsDescendant(s.tips.Branch(s.Base), there):
		// A branch of the person's own will do if it has all the work, as after `conductor commit` and a push.
		if c, err = s.planOn(there); isConflict(err) || len(c.drafts) > 0 {
			return c, refusal.New("%s already has a branch %s, with other commits; name another with %s", s.pushTo.Name, s.branch, next.ShipToBranch)
		}
	case own != "" && there == "":
		c, err = s.planOn(own)
	default:
		c, err = s.planOnBase(there)
	}
	if isConflict(err) {
		orElse := ""
		if s.Pushed.Head == "" {
			orElse = ", or commit and push them first"
		}
		return c, refusal.New("%w, which %s does not have; send them along with %s%s", err, s.remote.Name, next.ShipWithMine, orElse)
	}
	return c, err
}

// planOnBase prefers the commit on which the work was checked to the base's latest, unless only that has what the work was built on.
// A branch that exists must be among its ancestors.
func (s *repoPush) planOnBase(there string) (unsignedChain, error) {
	tip := s.tips.Branch(s.Base)
	onTip, err := s.planOn(tip)
	if err == nil && len(onTip.drafts) == 0 {
		return unsignedChain{}, nil
	}
	checked := s.repo.MergeBase(s.begun, tip)
	if checked == "" || checked == tip || len(s.Pushed.Holds) > 0 || there != "" {
		return onTip, err
	}
	appliesToTip := err == nil
	if earlier, err := s.planOn(checked); err == nil && (!appliesToTip || !s.mendsAny(s.uncheckedFiles(earlier.head), onTip.head)) {
		return earlier, nil
	}
	return onTip, err
}

// mendsAny reports whether a commit has any of some files as they were checked, as a base does into which their branch was squashed.
func (s *repoPush) mendsAny(files []string, commit string) bool {
	if len(files) == 0 {
		return false
	}
	differing := s.uncheckedFiles(commit)
	return slices.ContainsFunc(files, func(file string) bool { return !slices.Contains(differing, file) })
}

// uncheckedFiles lists the files in which a commit differs from the code that was checked and approved.
func (s *repoPush) uncheckedFiles(commit string) []string {
	shipped, err := s.repo.SourceOf(commit)
	if err != nil {
		return nil
	}
	differing, _ := s.repo.ChangedPaths(code.Change{From: shipped, To: s.approved.To}) // It is only advice.
	return slices.DeleteFunc(differing, func(file string) bool { return file == configs.FileName })
}
