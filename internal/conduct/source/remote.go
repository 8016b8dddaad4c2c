package source

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/base/text"
)

// Remote is another copy of the repository. Nothing here can force a push.
type Remote struct {
	Name string
	// Written is its URL as the configuration has it, and Rewritten as git uses it.
	Written, Rewritten string

	repo *Repo
	git  git.Repo
	// fetchAs is the name under which git reads from it.
	fetchAs string
}

// ErrNoRemote means that the repository has none, or not the one that was named.
var ErrNoRemote = errors.New("the repository has no remote")

// Remote finds one by its name or, for "", takes origin or the only one.
func (r *Repo) Remote(name string) (*Remote, error) {
	listed, _ := r.git.Run("remote") // A failure lists none.
	all := strings.Fields(listed)
	if name == "" && len(all) == 1 {
		name = all[0]
	}
	name = cmp.Or(name, "origin")
	if !slices.Contains(all, name) {
		return nil, fmt.Errorf("%w named %s", ErrNoRemote, name)
	}
	rewritten, err := r.git.Run("remote", "get-url", "--", name)
	patient := r.Git.Attended().WithConfig("http.lowSpeedLimit", "1").WithConfig("http.lowSpeedTime", "300")
	return &Remote{Name: name, Written: r.firstValue("remote." + name + ".url"), Rewritten: rewritten, repo: r, git: patient, fetchAs: name}, err
}

// firstValue is the one that counts among a remote's URLs. Git only pushes to the others.
func (r *Repo) firstValue(key string) string {
	values, _ := r.git.Paths(nil, "config", "-z", "--get-all", key) // A key that is not set is a failure.
	return cmp.Or(values...)
}

// WherePushed returns the remote to which `git push` would send the checked-out branch, if the person has named one, or else this one.
// Its URL is the one for pushing.
func (m *Remote) WherePushed() *Remote {
	config, pushed := m.repo.config(), m
	if name := cmp.Or(config["branch."+m.repo.CurrentBranch()+".pushremote"], config["remote.pushdefault"]); name != "" {
		if named, err := m.repo.Remote(name); err == nil {
			pushed = named
		}
	}
	return pushed.ForPushing()
}

// Remotes returns all of the repository's.
func (r *Repo) Remotes() (all []*Remote) {
	listed, _ := r.git.Run("remote") // A failure lists none.
	for _, name := range strings.Fields(listed) {
		if remote, err := r.Remote(name); err == nil {
			all = append(all, remote)
		}
	}
	return all
}

// ForPushing returns the remote at the URL to which it is pushed.
func (m *Remote) ForPushing() *Remote {
	address := m.repo.firstValue("remote." + m.Name + ".pushurl")
	if address == "" {
		return m
	}
	pushed := new(*m)
	pushed.Written = address
	pushed.Rewritten, _ = m.repo.git.Run("remote", "get-url", "--push", "--", pushed.Name) // The remote exists.
	pushed.fetchAs = "conductor-pushed"
	pushed.git = pushed.git.WithSecretConfig("remote."+pushed.fetchAs+".url", address)
	return pushed
}

// Branches lists all of the remote's, and names its default one.
func (m *Remote) Branches() (names []string, byDefault string, err error) {
	tips, err := m.list("refs/heads/*")
	for ref := range tips.commits {
		if name, isBranch := strings.CutPrefix(ref, "refs/heads/"); isBranch {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, tips.Default, err
}

// LogIn has git offer a token over HTTP to the host of this address alone. It is in no argument, and no helper stores it.
func (m *Remote) LogIn(address, token string) {
	site, err := url.Parse(address)
	if err != nil {
		return
	}
	const helper = `!f() { echo username=x-access-token; printf 'password=%s\n' "$CONDUCTOR_FORGE_TOKEN"; }; f`
	key := "credential." + site.Scheme + "://" + site.Host + ".helper"
	m.git = m.git.With("CONDUCTOR_FORGE_TOKEN="+token).WithConfig(key, "").WithConfig(key, helper)
}

// Tips are some of a remote's refs, with their commits.
type Tips struct {
	// Default is the branch that a clone starts on.
	Default string
	commits map[string]string
}

// Branch returns a branch's commit, or "".
func (t Tips) Branch(name string) string { return t.commits["refs/heads/"+name] }

// Ref returns a ref's commit, or "".
func (t Tips) Ref(name string) string { return t.commits[name] }

func (m *Remote) list(refs ...string) (Tips, error) {
	listed, err := m.git.Run(append([]string{"ls-remote", "--symref", "--", m.fetchAs, "HEAD"}, refs...)...)
	if err != nil {
		return Tips{}, fmt.Errorf("%w; check that `git fetch %s` works", err, m.Name)
	}
	tips := Tips{commits: map[string]string{}}
	for line := range strings.Lines(listed) {
		value, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if branch, symbolic := strings.CutPrefix(value, "ref: refs/heads/"); symbolic && ref == "HEAD" {
			tips.Default = branch
		} else if ref == "HEAD" || slices.Contains(refs, ref) || slices.Contains(refs, "refs/heads/*") {
			tips.commits[ref] = value
		}
	}
	tips.commits["refs/heads/"+tips.Default] = tips.commits["HEAD"]
	return tips, nil
}

// Fetch gets the default branch and those of these refs that exist. It moves no ref of this clone.
func (m *Remote) Fetch(refs ...string) (Tips, error) {
	tips, err := m.list(refs...)
	if err != nil {
		return tips, err
	}
	return tips, m.FetchCommits(slices.Collect(maps.Values(tips.commits))...)
}

// FetchCommits gets those of some commits that this clone lacks.
func (m *Remote) FetchCommits(commits ...string) error {
	missing := slices.DeleteFunc(commits, func(commit string) bool { return commit == "" || m.repo.Resolve(commit) != "" })
	if len(missing) == 0 {
		return nil
	}
	_, err := m.git.Run(append([]string{"fetch", "-q", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--", m.fetchAs}, missing...)...)
	return err
}

// forOneRef is git for a push of only what is named, even to a mirror.
func (m *Remote) forOneRef() git.Repo { return m.git.WithConfig("remote."+m.Name+".mirror", "false") }

// Push moves a branch of the remote forward to a commit. Large files are sent here, since the hook that sends them may not run.
func (m *Remote) Push(commit, branch string, withHooks bool) error {
	if m.repo.usesLFS(commit) {
		if _, err := m.git.Run("lfs", "push", m.Name, commit); err != nil {
			return err
		}
	}
	exact := m.forOneRef()
	withHooks = withHooks && m.repo.HasHook(PrePush)
	if withHooks {
		exact = exact.WithHooks()
	}
	printed, err := exact.Pipe(nil, "push", "--porcelain", "--no-progress", "--no-follow-tags", "--no-recurse-submodules", "--", m.Name, commit+":refs/heads/"+branch)
	switch said := strings.TrimSpace(string(printed)); {
	case err == nil:
		return nil
	case withHooks && strings.Contains(err.Error(), "failed to push some refs") && !strings.Contains("\n"+said, "\n!\t"):
		return fmt.Errorf("%w:\n%s\n%w", ErrRefusedByHook, text.Tail(said, 3000), err)
	default:
		return fmt.Errorf("%w\n%s", err, text.Tail(said, 1000))
	}
}

// TryPush finds out whether the remote would let git push, and sends nothing.
func (m *Remote) TryPush() error {
	_, err := m.forOneRef().Run("push", "-q", "--dry-run", "--", m.Name, "HEAD:refs/heads/conductor-doctor")
	return err
}

// ErrRefusedByHook means that a hook of the person's has stopped git.
var ErrRefusedByHook = errors.New("your hook has refused it")

func (r *Repo) usesLFS(commit string) bool {
	if r.config()["filter.lfs.clean"] == "" {
		return false
	}
	_, err := r.Git.Run("grep", "-q", "filter=lfs", commit, "--", ":(glob)**/.gitattributes")
	return err == nil
}

// SuperprojectAddress returns the URL of the remote of the outermost repository that has this one as a submodule, or "".
func (r *Repo) SuperprojectAddress() string {
	above, _ := r.git.Run("rev-parse", "--show-superproject-working-tree") // It prints nothing for a plain clone.
	if above == "" {
		return ""
	}
	super, err := Open(above)
	if err != nil {
		return ""
	}
	defer super.Close()
	remote, err := super.Remote("")
	if outer := super.SuperprojectAddress(); outer != "" || err != nil {
		return outer
	}
	return remote.Rewritten
}

// Look returns the commit of one of the remote's refs, or "".
func (m *Remote) Look(ref string) (string, error) {
	tips, err := m.list(ref)
	return tips.Ref(ref), err
}

// Create makes a ref that is no branch. Git refuses if another clone has made it first.
func (m *Remote) Create(ref, commit string) error {
	_, err := m.forOneRef().Run("push", "-q", "--no-follow-tags", "--no-recurse-submodules", "--", m.Name, commit+":"+ref)
	return err
}

// Delete removes a ref, unless it has moved on from a commit.
func (m *Remote) Delete(ref, commit string) error {
	_, err := m.forOneRef().Run("push", "-q", "--force-with-lease="+ref+":"+commit, "--no-recurse-submodules", "--", m.Name, ":"+ref)
	return err
}
