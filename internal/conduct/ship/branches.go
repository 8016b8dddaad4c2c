package ship

import (
	"cmp"
	"errors"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/rules/writes"
)

// fetchBranches fetches the base and the branch. Until they are fixed by a push and a pull request, it also chooses them.
func (s *repoPush) fetchBranches(template string) (err error) {
	s.branch = s.Pushed.Branch
	isNamed := true
	if s.branch == "" {
		if s.branch, err = s.whole.Naming.Branch(cmp.Or(template, s.whole.engine.Settings().Branch)); err != nil {
			return refusal.Misuse("%w", err)
		}
	}
	if s.Pull == nil {
		if isNamed, err = s.chooseBase(); err != nil {
			return err
		}
	}
	renamed := cmp.Or(s.request, &pull.Request{}).Branch
	branches := []string{heads + s.branch, heads + s.Pushing.Branch, heads + renamed}
	if s.tips, err = s.remote.Fetch(append(branches, heads+s.Base)...); err != nil {
		return err
	}
	own := s.tips
	if s.pushTo != s.remote {
		if own, err = s.pushTo.Fetch(branches...); err != nil {
			return err
		}
	}
	if s.Pushed.Branch != "" && renamed != "" && renamed != s.branch && own.Branch(renamed) != "" {
		s.say("The pull request's branch is now " + renamed + ".")
		s.branch = renamed
		if err := s.recordChange(writes.List{}, func(n *pull.Progress) { n.Pushed.Branch = renamed }); err != nil {
			return err
		}
	}
	if tried := s.Pushing; tried.Head != "" && s.repo.IsDescendant(own.Branch(tried.Branch), tried.Head) {
		s.branch = tried.Branch
		s.there = own.Branch(s.branch)
		return s.notePushed(tried)
	}
	s.there = own.Branch(s.branch)
	return s.checkBranches(isNamed, own.Default)
}

// chooseBase reports whether the person has named the base.
func (s *repoPush) chooseBase() (isNamed bool, err error) {
	named := s.whole.engine.Settings().ForgeOf(s.repo.Path).Base
	if s.BaseIsNamed {
		named = s.Base
	}
	if s.repo.Path == "" {
		named = cmp.Or(s.whole.Into, named)
	}
	if named != "" {
		s.Base = named
		return true, nil
	}
	shown := s.Base
	if s.Base, err = s.findBase(s.repo, cmp.Or(s.Base, s.repo.CurrentBranch(), s.follows), cmp.Or(s.begun, "HEAD")); err != nil {
		s.Base = shown
		if errors.Is(err, errSeveralBases) && s.repo.Path == "" {
			err = next.Errorf("%w, or with %s", err, next.ShipToBase)
		}
		return false, err
	}
	if s.Base == s.branch && s.pushTo == s.remote {
		_, s.Base, err = s.remote.Branches()
	}
	if s.Repository != "" && shown != "" && s.Base != shown {
		s.say("The pull request is for " + s.Base + ", in place of " + shown + ".")
	}
	return false, err
}

func (s *repoPush) checkBranches(baseIsNamed bool, ownDefault string) error {
	switch {
	case s.tips.Branch(s.Base) == "":
		return refusal.New("%s has no branch %q for the pull request to go into; push it, or name another as %s.base in %s, or with %s",
			s.remote.Name, s.Base, forgeKey(s.repo), configs.FileName, next.ShipToBase)
	case !baseIsNamed && s.repo.Resolve(s.pinned) != "" && !s.repo.IsDescendant(s.tips.Branch(s.Base), s.pinned):
		return refusal.New("this submodule is pinned at %.7s, which the branch %s of %s lacks, so pointing at a pull request for that branch would lose commits; "+
			"name the branch that it is for as %s.base in %s", s.pinned, s.Base, s.remote.Name, forgeKey(s.repo), configs.FileName)
	case s.branch == s.Base || s.branch == s.tips.Default || s.branch == ownDefault:
		return refusal.New("Conductor never pushes to %s itself; give the pull request a branch of its own, with %s", s.branch, next.ShipToBranch)
	}
	return nil
}
