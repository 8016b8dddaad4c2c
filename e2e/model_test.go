package e2e

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/conductor/conductor/internal/record/status"
)

var (
	historyCount = flag.Int("histories", 8, "how many histories TestHistories plays")
	firstHistory = flag.Uint64("histories.seed", 1, "the seed of the first")
)

// TestHistories draws a repository, and has a person, two intents and their Bolts work in it by chance.
// The laws of landing must hold after each move, and each intent that has started must then be able to finish.
func TestHistories(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	seen := map[string]int{}
	t.Cleanup(func() { t.Logf("%d histories had %v", *historyCount, seen) })
	for i := range *historyCount {
		seed := *firstHistory + uint64(i)
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			h := newHistory(t, seed)
			for range 20 {
				h.move()
			}
			h.finish()
			mu.Lock()
			defer mu.Unlock()
			for _, event := range h.events {
				seen[event]++
			}
		})
	}
}

// A history is one repository, and all that the test knows of what has happened in it.
type history struct {
	*project
	random  *rand.Rand
	intents [2]*intent
	// branchOnly is `land: branch`.
	branchOnly bool
	// clashes is true if the intents' changes are red together. rearranged is true once the person has stashed or switched.
	clashes, rearranged bool
	// repos are the folders of all repositories, the project's own first.
	repos []string
	// everSeen is all that has been in the working tree while a command ran.
	everSeen tokens
	// git is the person's HEAD, stash and index as they last left them.
	git    string
	moves  int
	events []string
}

// An intent is what the model knows of one.
type intent struct {
	// topic is in its request, and in each token of its agents. name is empty until it has started.
	topic, scope, name string
	status             status.Status
	shown              sight
	// approved holds all that its gates have added or removed, and committed what the person has put on its branch.
	approved, committed tokens
	// mergedEdits is true once a conflict with the person's edits has been sent back to it.
	mergedEdits bool
	// everShown is all that its gates have shown as added.
	everShown tokens
}

func newHistory(t *testing.T, seed uint64) *history {
	h := &history{random: rand.New(rand.NewPCG(seed, 0))}
	p := makeProject(t, "", graphStage+", scopes: [bolts, both]",
		"build mode: inline, phase: construction, for_each: unit-of-work, workspace_requires: true, scopes: [bolts, both]",
		"polish mode: inline, phase: operation, workspace_requires: true, scopes: [single, both]")
	p = p.with(fmt.Sprint("SEED=", seed), "AIDLC_SKIP_HUMAN_PRESENCE_GUARD=1")
	for from, to := range map[string]string{"meddle.sh": "meddle.sh", "meddler.sh": "agent.sh"} {
		script, err := os.ReadFile("testdata/" + from)
		must(t, err)
		p.write(p.probe+"/"+to, string(script))
	}
	p.write(p.probe+"/digest.sh", digestScript)
	p.write(p.probe+"/check.sh", checkScript)
	h.clashes = seed%3 == 0
	if h.clashes {
		p = p.with("CLASH=1")
	}
	p.write(p.home+"/.gitconfig", "[user]\nname = test\nemail = test@localhost\n")
	p.set("check: sh "+p.probe+"/check.sh", "retries: 6").write(".gitignore", "*.log\n")
	h.project = p
	h.branchOnly = h.random.IntN(8) == 0
	if h.branchOnly {
		p.set("land: branch")
		h.note("land: branch")
	}
	h.meddle("add; add; add; add; add; add")
	drawn := drawShapes(h.random)
	for _, s := range drawn {
		h.note(s.name)
	}
	h.project, h.repos = p.shaped(drawn...), []string{"."}
	if seed%4 == 0 {
		h.addRepositories(drawn)
	}
	h.git = h.personsGit()
	h.intents = [2]*intent{{topic: "cats", scope: []string{"bolts", "bolts", "both"}[h.random.IntN(3)]}, {topic: "dogs", scope: "single"}}
	return h
}

// addRepositories adds a clone that the project ignores, and a submodule. Each has shapes of its own.
func (h *history) addRepositories(own []shape) {
	h.note("several repositories")
	for _, folder := range []string{"api", "libs/shared"} {
		drawn := slices.DeleteFunc(drawShapes(h.random), func(s shape) bool {
			return s.folder != "" || s.init != "" || s.name == "partial and offline"
		})
		drawn = append(drawn, slices.DeleteFunc(slices.Clone(own), func(s shape) bool { return s.name != "sha256" })...)
		member := h.in(h.path(folder))
		member.write(".gitignore", "*.log\n")
		h.meddle("cd " + folder + "; add; add; add")
		for _, s := range drawn {
			h.note(s.name + " in a member")
		}
		member.shaped(drawn...)
		h.repos = append(h.repos, folder)
	}
	h.sh(`echo /api/ >>.gitignore; git submodule -q add /nowhere libs/shared 2>/dev/null; git commit -qm members .gitignore libs/shared :/.gitmodules`)
	h.project = h.with("REPOS=api libs/shared")
}

// anyRepo draws nothing if there is only one.
func (h *history) anyRepo() *project {
	if len(h.repos) == 1 {
		return h.project
	}
	return h.in(h.path(h.repos[h.random.IntN(len(h.repos))]))
}

func (h *history) inEachRepo(script string) (out string) {
	h.Helper()
	for _, folder := range h.repos {
		out += h.in(h.path(folder)).sh(script) + "\n"
	}
	return out
}

func (h *history) note(event string) {
	h.Log(event)
	h.events = append(h.events, event)
}

// meddle runs functions of testdata/meddle.sh as the person.
func (h *history) meddle(script string) {
	h.moves++
	done := h.sh(fmt.Sprintf(`. "$PROBE/meddle.sh"; who=person%d dice=%d diary=/dev/stdout; %s`, h.moves, h.random.Int32(), script))
	h.Log(done)
}

// The person's own git commands may fail, as when a stash does not apply. They leave the record alone.
var gitMoves = map[string]string{
	"commit":    `git add -A -- . ':!aidlc'; git commit -qm mine`,
	"stage":     `git add -A -- . ':!aidlc'`,
	"stash":     `git stash -qu -- . ':!aidlc'`,
	"stash pop": `git stash pop -q || git reset -q`,
	"switch":    `git switch -qc side || git switch -q -`,
	"gc":        `git reflog expire --expire-unreachable=now --all; git gc -q --prune=now`,
}

func (h *history) move() {
	i := h.intents[h.random.IntN(3)/2]
	switch roll := h.random.IntN(20); {
	case roll < 5:
		h.note("person edits")
		h.meddle("meddle")
	case roll < 9:
		names := slices.Sorted(maps.Keys(gitMoves))
		name := names[h.random.IntN(len(names))]
		h.note("git " + name)
		h.rearranged = h.rearranged || name == "switch" || strings.HasPrefix(name, "stash")
		h.holdGit()
		h.Log(h.anyRepo().sh("{ " + gitMoves[name] + "; } 2>&1 || :"))
		h.git = h.personsGit()
	case roll == 9 && i.status.Branch != "":
		h.commitOnBranch(i)
	case roll == 10 && i.status.Gate != nil:
		h.reject(i)
	case roll == 11 && h.intents[0].status.Gate != nil && h.intents[1].status.Gate != nil:
		h.approveBoth()
	case (roll == 13 || roll == 14) && i.status.Gate != nil:
		h.editBesideTheWork(i)
	case roll == 12 && i.status.Gate != nil:
		h.note("run at an open gate")
		h.quietly(i, false, "run")
	default:
		h.advance(i, roll > 16)
	}
}

func (h *history) finish() {
	started := slices.DeleteFunc(slices.Clone(h.intents[:]), func(i *intent) bool { return i.name == "" })
	for _, i := range started {
		for rounds := 0; i.status.Status != status.Completed; rounds++ {
			if rounds == 30 {
				h.Fatalf("%s does not come to an end:\n%s", i.topic, h.want(0, "status", "--intent", i.name))
			}
			h.advance(i, false)
		}
	}
	h.holdGit()
	h.inEachRepo("git gc -q --prune=now 2>/dev/null || :")
	for _, i := range started {
		h.holdKept(i)
		h.holdCommits(i)
		h.want(0, "log", "--verify", "--intent", i.name)
	}
	equal(h.T, strings.Count(h.read("aidlc/spaces/default/intents/intents.json"), `"complete"`), len(started))
}

// advance does whatever the intent needs next. With kill, the conductor dies somewhere on the way.
func (h *history) advance(i *intent, kill bool) {
	switch s := i.status; {
	case i.name == "":
		h.note("start")
		// Both requests give the same label.
		h.quietly(i, false, "run", "--scope", i.scope, "make a shop with a till and a door for "+i.topic)
	case s.Gate != nil:
		h.approve(i, kill)
	case len(s.Questions) > 0:
		h.note("answer")
		h.quietly(i, false, "answer", s.Questions[0].ID+"=A")
	case s.Status != status.Completed:
		h.note("run")
		h.quietly(i, kill, "run")
	}
}

// conduct starts a command. With kill, it dies when it calls git for the nth time, for an n drawn by chance.
func (h *history) conduct(i *intent, kill bool, args ...string) *child {
	if i.name != "" {
		args = append(args, "--intent", i.name)
	}
	h.everSeen = union(h.everSeen, h.checkout().tokens())
	if !kill {
		return h.start(args...)
	}
	return h.dyingAtGitCall(1 + h.random.IntN(len(h.repos)*map[string]int{"run": 60, "approve": gitCallsOfAnApproval}[args[0]])).start(args...)
}

// gitCallsOfAnApproval is about how often one that lands code starts git.
const gitCallsOfAnApproval = 24

// dyingAtGitCall returns the project of a user whose conductor is killed when it starts git for the nth time.
func (p *project) dyingAtGitCall(n int) *project {
	return p.dyingAtGitCallIf(fmt.Sprintf("[ $(wc -l <$calls) -ge %d ]", n))
}

// dyingAtGitCallIf is dyingAtGitCall for the first call at which a shell's condition holds.
func (p *project) dyingAtGitCallIf(condition string) *project {
	dir, git, path := p.TempDir(), p.sh("command -v git"), p.sh(`echo "$PATH"`)
	p.write(dir+"/git", fmt.Sprintf("#!/bin/sh\ncalls=%s/calls; echo >>$calls\n"+
		"%s && [ /proc/$PPID/exe -ef %s/conductor ] && kill -9 $PPID && exit 1\nPATH=%s exec %s \"$@\"\n",
		dir, condition, p.programs, path, git))
	must(p.T, os.Chmod(dir+"/git", 0o755))
	return p.with("PATH=" + dir + ":" + path)
}

const (
	killed  = -1
	refused = 4
)

// await returns how a command ended, which is never with an error.
func (h *history) await(c *child) int {
	h.Helper()
	code := c.code()
	h.Logf("%v exits %d:\n%s", c.Args[1:], code, c.output())
	if !slices.Contains([]int{0, 3, refused, killed}, code) {
		h.FailNow()
	}
	if code == killed {
		h.note("killed in " + c.Args[1])
	}
	return code
}

// personsGit is all in the repository that Conductor must never touch.
func (h *history) personsGit() string {
	return h.inEachRepo("git symbolic-ref HEAD; git rev-parse HEAD; git stash list; git ls-files -s")
}

func (h *history) holdGit() {
	h.Helper()
	equal(h.T, h.personsGit(), h.git)
}

// quietly runs a command that must change none of the person's files.
func (h *history) quietly(i *intent, kill bool, args ...string) {
	h.Helper()
	before := h.checkout()
	if h.await(h.conduct(i, kill, args...)) == refused {
		h.FailNow()
	}
	h.holdUntouched(before, "nothing was approved")
	h.observe(i)
}

func (h *history) readStatus(i *intent) {
	h.Helper()
	i.status = h.statusOf(i.name)
	i.name = i.status.Intent
	if other := h.other(i); i.status.Branch != "" && i.status.Branch == other.status.Branch {
		h.Fatalf("law 4: both intents have the branch %s", i.status.Branch)
	}
}

// observe reads the intent's status, and its gate if that is a new one.
func (h *history) observe(i *intent) {
	h.Helper()
	h.readStatus(i)
	if gate := i.status.Gate; gate != nil && gate.ID != i.shown.gate {
		i.shown = h.look(gate.ID, "--intent", i.name)
		i.everShown = union(i.everShown, i.shown.added, i.shown.moved)
		h.Log(i.shown.patch)
		h.holdGate(i)
	}
	h.holdGreen(i)
}

func (h *history) other(i *intent) *intent {
	return h.intents[1-slices.Index(h.intents[:], i)]
}

// holdGate checks what a gate that has just opened shows.
func (h *history) holdGate(i *intent) {
	h.Helper()
	written, pending := h.work(i)
	h.none("law 4: the gate shows work that is not this intent's", i.shown.added.without(written, i.committed, h.everSeen).notBy(i.topic))
	h.none("law 2: neither shown nor named", pending.without(i.shown.added, i.approved, h.ignoredCopies(i)))
	checks, _ := filepath.Glob(h.probe + "/checked.*")
	ranOn := func(check string) bool { return len(i.shown.added.without(tokensIn(h.read(check)))) == 0 }
	if len(i.shown.added) > 0 && !slices.ContainsFunc(checks, ranOn) {
		h.Fatal("law 1: no check has run on what the gate shows")
	}
}

var diaryPattern = regexp.MustCompile(`(?m)^diary (\S+)`)

// work returns all that the intent's accepted steps wrote, and what of it none of them has knowingly given up.
func (h *history) work(i *intent) (written, standing tokens) {
	lines, artifacts := map[string]string{}, h.inRecord(i, "{build,polish}.md")
	for _, step := range diaryPattern.FindAllStringSubmatch(artifacts, -1) {
		for line := range strings.Lines(h.read(h.probe + "/" + step[1] + "/diary")) {
			verb, _, _ := strings.Cut(line, " ")
			lines[verb] += line
		}
	}
	if lines["unreadable"] != "" {
		h.Fatal("a view holds files as git stores them:\n" + lines["unreadable"])
	}
	written = tokensIn(lines["wrote"])
	if lines["chose"] != "" {
		return written, nil
	}
	return written, written.without(tokensIn(lines["deleted"]))
}

func (h *history) ignoredCopies(i *intent) tokens {
	return tokensIn(h.inRecord(i, "ignored/**"))
}

// inRecord joins the files of an intent's record whose paths end in a pattern.
func (h *history) inRecord(i *intent, pattern string) (content string) {
	files, err := doublestar.FilepathGlob(h.path(i.status.Record+"/**/"+pattern), doublestar.WithFilesOnly())
	must(h.T, err)
	for _, file := range files {
		content += h.read(file)
	}
	return content
}

// holdKept checks that an agent's work can still be found, whatever the person has done to their working tree.
func (h *history) holdKept(i *intent) {
	h.Helper()
	_, standing := h.work(i)
	inGit := tokensIn(h.inEachRepo("git log -p -m --textconv --branches='aidlc*' --not $(git rev-list --max-parents=0 main) -- ."))
	h.none("law 2: in no commit", standing.without(inGit, h.ignoredCopies(i)))
}

func (h *history) reject(i *intent) {
	h.note("reject")
	h.quietly(i, false, "reject", "merge my edits")
}

// commitOnBranch adds a file as a person would in another working tree.
func (h *history) commitOnBranch(i *intent) {
	repo := h.anyRepo()
	if repo.sh("git for-each-ref refs/heads/"+i.status.Branch) == "" {
		return // The work has not changed that repository, or a run was killed before it had made the branch.
	}
	h.note("commit on the intent's branch")
	h.moves++
	token := fmt.Sprintf("token-branch%d.", h.moves)
	repo.with("GIT_INDEX_FILE=" + h.TempDir() + "/index").sh(fmt.Sprintf(`branch=refs/heads/%s; git read-tree $branch
git -c core.sparseCheckout=false update-index --add --cacheinfo 100644,$(echo %s | git hash-object -w --stdin),$(git rev-parse --show-prefix)branch%d.md
git update-ref $branch $(git commit-tree -p $branch -m mine $(git write-tree --missing-ok))`, i.status.Branch, token, h.moves))
	i.committed = union(i.committed, tokens{token: true})
}

func (h *history) approve(i *intent, kill bool) {
	h.Helper()
	h.note("approve")
	before, shown := h.checkout(), i.shown
	c := h.conduct(i, kill, "approve", "--gate", shown.gate)
	code := h.await(c)
	h.readStatus(i)
	if i.status.HalfLanded {
		h.note("half landed")
		if i.status.Status == status.Completed {
			h.Fatal("law 3: complete over half a landing")
		}
		h.await(h.conduct(i, false, "run"))
	}
	if code == refused || code == killed && !h.isApproved(i, shown.gate) {
		h.holdUntouched(before, "the gate was not approved")
		h.observe(i)
		h.takeWayForward(i, c.output())
		return
	}
	if strings.Contains(c.output(), "baseline: green") {
		h.note("checked together at approval")
	}
	h.holdApproved(i, before, shown)
	h.holdNoClash(before)
	if i.status.HalfLanded {
		h.observe(i)
	}
	if h.random.IntN(6) == 0 && before.differences(h.checkout()) != nil && i.status.Gate == nil {
		h.undo(i, before)
	}
}

func (h *history) isApproved(i *intent, gate string) bool {
	return strings.Contains(h.want(0, "log", "--json", "--event", "GATE_APPROVED", "--intent", i.name), gate)
}

func (h *history) takeWayForward(i *intent, refusal string) {
	switch {
	case strings.Contains(refusal, "the two intents clash"):
		h.note("refused as red together")
		h.reject(i)
	case strings.Contains(refusal, "have git see it"):
		h.note("refused for an ignored file")
		h.meddle(`sed -i '/^gen\//d' .gitignore`)
	case strings.Contains(refusal, "conductor reject"):
		i.mergedEdits = true
		h.note("refused for a conflict")
		h.reject(i)
	case strings.Contains(refusal, "conductor run"):
		h.note("refused for new commits")
		h.quietly(i, false, "run")
	}
}

func (h *history) holdApproved(i *intent, before checkout, shown sight) {
	h.Helper()
	if h.branchOnly {
		h.holdUntouched(before, "the code stays on its branch")
		if shown.patch != "" {
			onBranch := tokensIn(h.inEachRepo("git grep --textconv -h token- " + i.status.Branch + " -- '*.md' '*.sql' 2>/dev/null || :"))
			h.none("law 1: shown, and not on the branch", shown.added.without(onBranch))
		}
	} else if h.holdLanding(before, shown, i.displaced(before)) && shown.patch != "" {
		h.note("landing equal to `git apply`")
	}
	i.approved = union(i.approved, shown.added, shown.removed)
}

// displaced is the work of earlier gates of the stage that a checkout may have lost, and that a landing then brings back.
func (i *intent) displaced(c checkout) tokens {
	if len(i.approved.without(c.tokens())) == 0 {
		return nil
	}
	return i.approved
}

func (h *history) undo(i *intent, before checkout) {
	h.note("undo-landing")
	equal(h.T, h.await(h.conduct(i, false, "undo-landing")), 0)
	h.holdUntouched(before, "the landing was undone")
	h.observe(i)
}

// approveBoth decides two gates at the same moment. Whatever is approved must land.
func (h *history) approveBoth() {
	h.note("approve both at once")
	before := h.checkout()
	var commands [2]*child
	for n, i := range h.intents {
		commands[n] = h.conduct(i, false, "approve", "--gate", i.shown.gate)
	}
	var added, removed, earlier tokens
	for n, i := range h.intents {
		if h.await(commands[n]) == 0 && !h.branchOnly {
			added, removed, earlier = union(added, i.shown.added), union(removed, i.shown.removed), union(earlier, i.approved, i.shown.moved)
		}
		if commands[n].code() == 0 {
			i.approved = union(i.approved, i.shown.added, i.shown.removed)
		}
	}
	had, has := before.tokens(), h.checkout().tokens()
	h.none("law 4: approved, and not landed", added.without(has))
	h.none("law 1: landed, and not shown", has.without(had, added, earlier))
	h.none("law 2: gone, and not named", had.without(has, removed, earlier))
	h.holdNoClash(before)
	for _, i := range h.intents {
		h.observe(i)
	}
}
