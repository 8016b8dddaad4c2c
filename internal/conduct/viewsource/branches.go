package viewsource

import (
	"slices"
	"strings"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/conduct/gitdb"
)

const (
	localBranches  = "refs/heads/"
	originBranches = "refs/remotes/origin/"
)

// usualBases are the names that a default branch has, for a clone in which origin does not say.
var usualBases = []string{"main", "master", "trunk", "develop"}

// A pastBranch is one of the person's branches that a check may compare the work with.
type pastBranch struct {
	name, commit, target string
	// fork is the latest commit that it shares with HEAD, or "".
	fork     string
	upstream bool
}

// comparedBranches lists the branch that is checked out and the default one, each here and on origin.
// A view is of use without them, so a failure leaves none.
func (b *repoBuilder) comparedBranches() (branches []pastBranch) {
	listing, _ := b.repo.Git.Run("for-each-ref", "--format=%(refname) %(objectname) %(symref) %(HEAD)", localBranches, originBranches)
	wanted, current := append([]string{"HEAD"}, usualBases...), ""
	for line := range strings.Lines(listing) {
		fields := strings.SplitN(line, " ", 4)
		branch := pastBranch{name: fields[0], commit: fields[1], target: fields[2]}
		if b.repo.IsApart() { // The person's own commits are no part of such work.
			branch.commit = b.repo.Start()
		}
		branch.upstream = branch.name == originBranches+current // Local branches are listed first.
		if strings.HasPrefix(fields[3], "*") {
			current = shortName(branch.name)
			wanted = append(wanted, current)
		} else if branch.name == originBranches+"HEAD" {
			wanted = append(wanted, shortName(branch.target))
		}
		branches = append(branches, branch)
	}
	return slices.DeleteFunc(branches, func(b pastBranch) bool { return !slices.Contains(wanted, shortName(b.name)) })
}

func shortName(branch string) string {
	return strings.TrimPrefix(strings.TrimPrefix(branch, originBranches), localBranches)
}

// withForks finds where each branch leaves HEAD's history, and adds to the recent commits those forks that are older.
func (b *repoBuilder) withForks(commits []gitdb.Commit, head string, branches []pastBranch) ([]gitdb.Commit, []pastBranch) {
	holds := func(id string) bool {
		return slices.ContainsFunc(commits, func(c gitdb.Commit) bool { return c.ID == id })
	}
	for i, branch := range branches {
		fork := branch.commit
		if !holds(fork) {
			fork = b.repo.MergeBase(head, branch.commit)
		}
		if len(commits) > 0 && !holds(fork) {
			commits = append(commits, b.recentCommits(fork, 1)...)
		}
		branches[i].fork = fork
	}
	return commits, branches
}

// copyBranches returns the refs of a view, given the copy of each commit of its history.
// A branch that has moved on from its fork gets one commit there, with its latest files.
func (b *repoBuilder) copyBranches(branches []pastBranch, copies map[string]string) (refs []wire.Ref, err error) {
	for _, branch := range branches {
		side := filteredHistory{commit: copies[branch.fork]}
		if branch.target != "" {
			refs = append(refs, wire.Ref{Name: branch.name, Target: branch.target})
			continue
		}
		if branch.commit != branch.fork {
			latest, err := b.withMembersCommits(b.recentCommits(branch.commit, 1))
			if err != nil {
				return nil, err
			}
			if len(latest) == 0 {
				continue // This clone lacks some of its files.
			}
			if err := b.copyCommit(&side, latest[0]); err != nil {
				return nil, err
			}
		}
		if side.commit != "" {
			refs = append(refs, wire.Ref{Name: branch.name, Commit: side.commit, Upstream: branch.upstream})
		}
	}
	return refs, nil
}
