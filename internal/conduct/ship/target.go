package ship

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/conduct/forge"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/rules/shipping"
)

// beside returns the client of another repository of the same forge.
func (l *forgeRepo) beside(path string) (forge.Forge, error) {
	return forge.Site{Kind: l.site.Kind, URL: l.site.URL, Path: path}.Connect(l.token)
}

func (l *forgeRepo) describe(ctx context.Context, path string) (pull.Repository, error) {
	client, err := l.beside(path)
	if err != nil {
		return pull.Repository{}, err
	}
	found, err := client.Repository(ctx)
	return found, forge.Cause(err)
}

// otherPath returns that of a remote which is another repository of the same forge, or "".
func (l *forgeRepo) otherPath(other *source.Remote) string {
	if other == nil {
		return ""
	}
	path := cmp.Or(l.site.PathOf(other.Written, l.remote.Written), l.site.PathOf(other.Rewritten, l.remote.Rewritten))
	if strings.EqualFold(path, l.site.Path) {
		return ""
	}
	return path
}

// findFork follows git, if that pushes to another repository than it fetches from. Otherwise origin gets the branches if it is a fork
// of upstream, or of a remote that the settings name and to which the person may not push.
func (l *forgeRepo) findFork(ctx context.Context, repo source.Member, isNamed bool, known string) error {
	l.pushTo = l.remote
	if pushed := l.remote.WherePushed(); l.otherPath(pushed) != "" {
		l.site.Fork = l.otherPath(pushed)
		l.pushTo = pushed
		return nil
	}
	origin, _ := repo.Remote("origin") // One that is missing is no fork.
	upstream, _ := repo.Remote("upstream")
	if path := l.otherPath(upstream); !isNamed && path != "" && (known == "" || l.isOf(path, known)) {
		own, err := l.describe(ctx, l.site.Path)
		if err == nil && strings.EqualFold(own.Parent, path) {
			l.site.Fork = l.site.Path
			l.site.Path = path
			l.remote = upstream
		}
		return err
	}
	path := l.otherPath(origin)
	if path == "" {
		return nil
	}
	named, err := l.describe(ctx, l.site.Path)
	if err != nil || named.MayPush {
		return err
	}
	if own, err := l.describe(ctx, path); err == nil && strings.EqualFold(own.Parent, l.site.Path) {
		l.site.Fork = path
		l.pushTo = origin
	}
	return nil
}

// keepToFork has work go to the fork that its gate has named, or that has its branch, whichever branch is checked out by now.
func (s *repoPush) keepToFork() (err error) {
	if s.Fork == "" || strings.EqualFold(s.Fork, s.site.Fork) {
		return nil
	}
	for _, remote := range s.repo.Remotes() {
		if pushed := remote.ForPushing(); strings.EqualFold(s.otherPath(pushed), s.Fork) {
			s.site.Fork = s.Fork
			s.pushTo = pushed
			s.pushTo.LogIn(s.site.URL, s.token)
			s.forge, err = s.site.Connect(s.token)
			return err
		}
	}
	if s.Pushed.Branch == "" || s.whole.Branch != "" {
		return nil
	}
	return refusal.New("the branch %s is in the fork %s, and no remote leads there; add one with `git remote add fork %s/%[2]s.git`",
		s.Pushed.Branch, s.Fork, s.site.URL)
}

// isOf reports whether an address is that of a ticket or a pull request of the repository at a path.
func (l *forgeRepo) isOf(path, address string) bool {
	return strings.Contains(strings.ToLower(address), "/"+strings.ToLower(path)+"/")
}

// adviseOnForks says how to ship, where the forge shows that the remotes are not set up for it.
func (l *forgeRepo) adviseOnForks(ctx context.Context) {
	if l.site.Fork != "" {
		return
	}
	switch own, err := l.forge.Repository(ctx); {
	case err != nil: // Whatever needs the forge says what is wrong with it.
	case !own.MayPush:
		l.say("You may not push to " + l.site.Path + ". " + howToFork)
	case own.Parent != "":
		l.say(l.site.Path + " is a fork, and gets the pull request. For " + own.Parent + " to get it, `git remote add upstream " + l.site.URL + "/" + own.Parent + ".git`.")
	}
}

const howToFork = "To ship from a fork of it, `git remote add fork URL` and `git config remote.pushDefault fork`."

// errSeveralBases is wrapped by the refusal of a base that is in doubt. The caller adds how its own command names one.
var errSeveralBases = errors.New("this work may have been cut from any of")

// findBase returns the branch that some work was cut from. branch is the one that was checked out, at a commit.
func (l *forgeRepo) findBase(repo source.Member, branch, commit string) (string, error) {
	all, byDefault, err := l.remote.Branches()
	if err != nil {
		return "", err
	}
	for _, name := range slices.Insert(repo.Tracked(branch), 0, branch) {
		if name != "" && slices.Contains(all, name) {
			return name, nil
		}
	}
	likely := shipping.LikelyBases(repo.NearestBranches(commit, all, []string{l.remote.Name, l.pushTo.Name}), byDefault)
	if len(likely) > 1 {
		return "", refusal.Misuse("%w %s; say which one its pull request is for, as %s.base in %s",
			errSeveralBases, text.Clip(text.List(likely), 300), forgeKey(repo), configs.FileName)
	}
	return likely[0], nil
}

// baseOfTicket is the default branch. Only a person who is there, and is on a branch such as release/1.4, means that one.
func (l *forgeRepo) baseOfTicket(repo source.Member, terms pull.Terms) (string, error) {
	if !terms.IsUnattended {
		if base, err := l.findBase(repo, repo.CurrentBranch(), "HEAD"); err != nil || shipping.IsLongLived(base) {
			return base, err
		}
	}
	_, byDefault, err := l.remote.Branches()
	return byDefault, err
}

// targetOf says where the work of a request would go, if it began now.
func (l *forgeRepo) targetOf(ctx context.Context, repo source.Member, settings configs.Settings, request engine.Request, fromBase bool) (target pull.Target, err error) {
	named := request.Base
	l.adviseOnForks(ctx)
	target = pull.Target{Base: settings.ForgeOf(repo.Path).Base, Repository: l.site.Path, Fork: l.site.Fork}
	if repo.Path == "" {
		target.Base = cmp.Or(named, target.Base)
	} else if repo.CurrentBranch() == "" {
		return target, nil // A submodule's base is found from the repository above it.
	}
	target.BaseIsNamed = fromBase
	if target.Base == "" && fromBase {
		target.Base, err = l.baseOfTicket(repo, request.Terms)
		return target, err
	}
	if target.Base == "" {
		target.Base, err = l.findBase(repo, repo.CurrentBranch(), "HEAD")
		return target, err
	}
	if target.Base != named {
		return target, nil
	}
	all, _, err := l.remote.Branches()
	if err == nil && !slices.Contains(all, named) {
		err = refusal.Misuse("%s has no branch %q for the pull request to go into; push it, or name another with --base", l.remote.Name, named)
	}
	return target, err
}
