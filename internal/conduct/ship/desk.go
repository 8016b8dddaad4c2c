package ship

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/conduct/forge"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/conduct/workspace"
	"github.com/conductor/conductor/internal/format/pull"
)

// A Desk reads what new intents start from: their tickets, and where their work is to go. It connects to each forge once.
type Desk struct {
	project  string
	settings configs.Settings
	say      func(string)
	repos    []source.Member
	// links and open, which holds the open pull requests, are by the repositories' folders.
	links map[string]*forgeRepo
	open  map[string][]pull.Request
}

// OpenDesk opens the repositories that a request works in. say gets what the person should know. The caller must close the desk.
func OpenDesk(project string, settings configs.Settings, request engine.Request, say func(string)) (*Desk, error) {
	engine.LearnSecrets(project, settings)
	repos, err := remoteRepositories(project, settings, request)
	if err != nil {
		closeAll(repos)
		return nil, err
	}
	return &Desk{project: project, settings: settings, say: say, repos: repos, links: map[string]*forgeRepo{}, open: map[string][]pull.Request{}}, nil
}

// Close releases the repositories.
func (d *Desk) Close() { closeAll(d.repos) }

// connect is as the function of that name, at the first call for a repository.
func (d *Desk) connect(ctx context.Context, repo source.Member, known string) (*forgeRepo, error) {
	if d.links[repo.Path] == nil {
		l, err := connect(ctx, repo, d.settings, known, d.say)
		if err != nil {
			return nil, workspace.WrapError(repo, err)
		}
		d.links[repo.Path] = l
	}
	return d.links[repo.Path], nil
}

// Labelled names the open tickets that have a label, the oldest first, as a person would. They are those of the project's own
// repository or, if that has no remote, of all within it.
func (d *Desk) Labelled(ctx context.Context, label string) (names []string, err error) {
	for _, repo := range d.repos {
		l, err := d.connect(ctx, repo, "")
		if err != nil {
			return nil, err
		}
		numbers, err := l.forge.Labelled(ctx, label)
		if err != nil {
			return nil, workspace.WrapError(repo, fmt.Errorf("the tickets with the label %q: %w", label, forge.Cause(err)))
		}
		for _, number := range slices.Sorted(slices.Values(numbers)) {
			names = append(names, strings.TrimPrefix(pull.Ticket{Repo: repo.Path, Number: number}.Name(), "#"))
		}
		if repo.Path == "" {
			break
		}
	}
	return names, nil
}

// FindTargets says where the work of a request would go, by the folder of each repository whose forge can be asked. If it is to start
// from the base, that is not the branch which happens to be checked out. It returns an error if no forge can be asked, or if a base is in doubt.
func (d *Desk) FindTargets(ctx context.Context, request engine.Request, fromBase bool) (targets map[string]pull.Target, err error) {
	targets = map[string]pull.Target{}
	for _, repo := range d.repos {
		var target pull.Target
		l, problem := d.connect(ctx, repo, addressIn(repo, request.Ticket, nil))
		if problem == nil {
			target, problem = l.targetOf(ctx, repo, d.settings, request, fromBase)
			if errors.Is(problem, errSeveralBases) && repo.Path == "" {
				problem = fmt.Errorf("%w, or with --base", problem)
			}
			problem = workspace.WrapError(repo, problem)
		}
		if refusal.IsMisuse(problem) {
			return nil, problem
		}
		if problem == nil {
			targets[repo.Path] = target
		}
		err = cmp.Or(err, problem)
	}
	if len(targets) > 0 {
		return targets, nil
	}
	return nil, err
}

// FetchStarts fetches the base of each target, and returns its commit. A submodule starts from the commit at which that points it.
func (d *Desk) FetchStarts(targets map[string]pull.Target) (map[string]string, error) {
	starts := map[string]string{}
	for _, repo := range d.repos {
		l, base := d.links[repo.Path], targets[repo.Path].Base
		if l == nil || base == "" {
			continue
		}
		tips, err := l.remote.Fetch(heads + base)
		if err == nil && tips.Branch(base) == "" {
			err = refusal.New("%s has no branch %q to start from; push it, name another with --base, or build on the working tree with --here", l.remote.Name, base)
		}
		if err != nil {
			return nil, workspace.WrapError(repo, err)
		}
		starts[repo.Path] = tips.Branch(base)
	}
	return starts, pinSubmodules(d.repos, starts, d.settings)
}

// pinSubmodules has each submodule start where the start of the repository above it points. Those above come first among repos.
func pinSubmodules(repos []source.Member, starts map[string]string, settings configs.Settings) error {
	for i, above := range repos {
		for _, member := range repos[i+1:] {
			inside, isWithin := strings.CutPrefix(member.Path, strings.TrimPrefix(above.Path+"/", "/"))
			if !isWithin || starts[above.Path] == "" {
				continue
			}
			if commit := above.SubmoduleCommit(starts[above.Path], inside); commit != "" {
				if err := fetchPinned(member, commit, settings); err != nil {
					return err
				}
				starts[member.Path] = commit
			}
		}
	}
	return nil
}

func fetchPinned(submodule source.Member, commit string, settings configs.Settings) error {
	remote, err := submodule.Remote(settings.ForgeOf(submodule.Path).Remote)
	if err == nil {
		err = remote.FetchCommits(commit)
	}
	if submodule.Resolve(commit) == "" {
		return refusal.New("the submodule %s has moved to %.7s, which it lacks (%v); get that with `git -C %[1]s fetch`, and try again", submodule.Path, commit, err)
	}
	return nil
}
