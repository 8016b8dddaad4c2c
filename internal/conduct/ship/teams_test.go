package ship_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/git/gittest"
	"github.com/conductor/conductor/internal/conduct/conducttest"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/conduct/forge/forgetest"
	"github.com/conductor/conductor/internal/conduct/ship"
	"github.com/conductor/conductor/internal/format/pull"
)

func (h hosted) targets() (map[string]pull.Target, error) {
	return h.desk().FindTargets(h.Context(), engine.Request{}, false)
}

// beginBound starts work with land: pr, as a command would.
func (h hosted) beginBound() {
	h.Helper()
	h.Settings.Land = configs.LandInPullRequest
	targets, err := h.targets()
	must(h.T, err)
	h.BeginWith(engine.Request{Text: "make a shop", Targets: targets})
}

func (h hosted) notes() string { return strings.Join(h.Status().Gate.Notes, "\n") }

// cut has the colleague push a branch with one commit on another.
func (h hosted) cut(branch, from string) {
	h.other.Sh("git switch -qc " + branch + " " + from + "; echo " + branch + " >version; git add .; git commit -qm cut; git push -q origin HEAD")
	h.Sh("git fetch -q origin")
}

func TestTheBaseIsTheBranchThatTheWorkWasCutFrom(t *testing.T) {
	h := newHosted(t, "")
	h.cut("release/1.4", "main")
	h.cut("feature", "release/1.4")
	h.cut("develop", "main")
	for script, want := range map[string]string{
		"git switch -q --detach origin/main":                                                        "main",
		"git switch -qC tracking --track origin/develop":                                            "develop",
		"git switch -qC own --no-track origin/release/1.4; git commit -q --allow-empty -m unpushed": "release/1.4",
		"git switch -qC stacked --no-track origin/feature":                                          "feature",
	} {
		h.Sh(script)
		targets, err := h.targets()
		must(t, err)
		gittest.Equal(t, targets[""].Base, want)
	}
	h.cut("release/1.5", "release/1.4")
	h.Sh("git switch -qC hotfix --no-track origin/release/1.4")
	_, err := h.targets()
	has(t, err, "release/1.4, release/1.5", "--base")

	_, err = h.desk().FindTargets(t.Context(), engine.Request{Base: "nope"}, false)
	has(t, err, `no branch "nope"`)

	h.Sh("git branch -qu origin/release/1.4")
	h.beginBound()
	has(t, h.notes(), "Approval pushes the code to the branch conductor/", "into release/1.4")
	must(t, h.tryToApprove())
	gittest.Equal(t, h.request().Base, "release/1.4")
}

func TestAForkGetsTheBranchAndUpstreamThePullRequest(t *testing.T) {
	for name, remotes := range map[string]string{
		"origin is the fork": "git remote rename origin upstream; git remote add origin FORK",
		"a push URL":         "git remote set-url --push origin FORK",
		"a default for push": "git remote add mine FORK; git config remote.pushDefault mine",
	} {
		t.Run(name, func(t *testing.T) {
			h := newHosted(t, "")
			t.Setenv(h.host.Variable(), h.host.People.Fork())
			fork := h.host.URL + "/" + forgetest.Fork + ".git"
			_, lacks := ship.TryRights(t.Context(), h.Path, h.Settings)
			has(t, lacks[0], "may not push", "remote.pushDefault")
			h.Sh(strings.Replace(remotes, "FORK", fork, 1))
			_, lacks = ship.TryRights(t.Context(), h.Path, h.Settings)
			gittest.Equal(t, len(lacks), 0)

			h.beginBound()
			has(t, h.notes(), "of "+forgetest.Fork+", for a pull request into main of "+forgetest.Repository)
			must(t, h.tryToApprove())
			h.Sh("git config --unset remote.pushDefault || :") // As when another branch is checked out, with a pushRemote of its own.
			h.comesBack("Add a line.")
			must(t, h.tryToApprove())
			gittest.Equal(t, h.request().FromFork, true)
			has(t, h.other.Sh("git fetch -q "+fork+" "+h.request().Branch+"; git show FETCH_HEAD:app.txt"), "TWO", "revision")
		})
	}
}

func TestWhatIsPushedIsCheckedWithoutMyUnpushedWork(t *testing.T) {
	h := newHosted(t, "")
	h.Settings.Check = "test -f parser"
	h.Sh("touch parser; git add parser; git commit -qm 'Add a parser'")
	h.beginBound()
	has(t, h.tryToApprove(), "the check fails", "parser", "--as-is")
	gittest.Equal(t, h.host.CountRequests(), 0)

	h.othersPush("main", "touch parser other") // As a squash of that commit does.
	h.ship(pull.Options{})
	has(t, h.onForge("git ls-tree $B"), "parser")
	has(t, h.request().Body, "The check passes on this branch too.")
}

func TestCodeThatFailsIsPushedOnlyOnThePersonsWord(t *testing.T) {
	h := newHosted(t, "")
	h.Settings.Check = "test -f mine"
	h.Sh("touch mine")
	h.beginBound()
	has(t, h.tryToApprove(), "the check fails")
	h.ship(pull.Options{AsIs: true})
	has(t, h.request().Body, "The check **fails** on this branch.")
}

func TestARenamedBranchGetsTheRevision(t *testing.T) {
	h := newHosted(t, "")
	h.host.Rename(h.shipped().Branch, "fix/shout")
	h.comesBack("Add a line.")
	must(t, h.tryToApprove())
	has(t, h.onForge("git show origin/fix/shout:app.txt"), "revision")
}

func TestAnAmendmentOfShippedWorkIsPushed(t *testing.T) {
	h := newHosted(t, "")
	h.Begin()
	h.Approve()
	h.ship(pull.Options{})
	h.Do(func(e *engine.Engine) error {
		return e.Amend(conducttest.Person, "build", "Add a line.", nil, nil)
	})
	h.Run()
	has(t, h.notes(), "Approval pushes the code to the pull request")
	must(t, h.tryToApprove())
	has(t, h.onForge("git show $B:app.txt"), "revision")
}

func TestARoundThatOnlyRewordsNamesTheWay(t *testing.T) {
	h := newHosted(t, `revise.*) report '{"summary": "Reworded.", "commit": "feat: shout"}' ;;`)
	h.shipped()
	h.comesBack("The subject has no type.")
	has(t, h.notes(), "no new commit", "git commit --amend", "feat: shout")
	lacks(t, h.notes(), "Approval pushes")
}

func TestAConversationComesBackWholeAndOnce(t *testing.T) {
	h := newHosted(t, "")
	number := h.shipped().Number
	h.host.Comment(forgetest.Maintainer, number, "A pool, or a cache?")
	h.host.Comment(forgetest.Maintainer, number, "/retest")
	h.host.Comment(forgetest.Bot, number, "Coverage fell.")
	has(t, h.sync(), "1 comment.", "a command to a bot", "forge.bots")
	must(t, h.tryToApprove())

	h.host.Edit(number, "A pool, or a cache? And why?")
	h.host.People.(forgetest.Threads).CommentOnLines(forgetest.Maintainer, number, "app.txt", 2, 4, "```suggestion\nall\n```")
	h.host.BeginReview(number, "app.txt", "Not sent yet.")
	h.sync()
	has(t, h.Seen("revise.2", "brief"), "And why?", "has edited it", "replace app.txt:2-4")
	lacks(t, h.Seen("revise.2", "brief"), "Coverage", "Not sent yet")
	must(t, h.tryToApprove())
	gittest.Equal(t, h.replies(), 3)

	h.host.Comment(forgetest.Maintainer, number, "I will look on Monday.")
	h.Do(func(e *engine.Engine) error {
		_, err := ship.Sync(h.Context(), e, true, func(string) {})
		return err
	})
	h.Do(func(e *engine.Engine) error { return e.Skip(conducttest.Person, "", "It asks for nothing.") })
	lacks(t, h.sync(), "Back from")
}

func TestATicketsUploadsAreAmongTheInputs(t *testing.T) {
	h := newHosted(t, "")
	link := h.host.Attach(0, "", "\x89PNG\r\n\x1a\nPIXELS")
	number := h.host.OpenTicket(forgetest.Maintainer, "Match the header", `<img src="`+link+`"> ![other](https://example.invalid/a.png)`)
	request, err := h.desk().ReadTicket(t.Context(), strconv.Itoa(number), "", engine.Request{})
	must(t, err)
	gittest.Equal(t, len(request.Uploads), 1)
	h.BeginWith(request)
	has(t, h.Seen("draft.1", "view"), "inputs/ticket-1-1.png", "PIXELS")
}

func TestEachRefusedPushHasItsOwnCure(t *testing.T) {
	h := newHosted(t, "")
	h.Begin()
	h.Approve()
	h.other.Sh("git push -q origin main:refs/heads/fix")
	_, err := h.tryToShip(pull.Options{Branch: "fix/shout"})
	has(t, err, "named like a folder", "--branch")

	h.Sh("printf '#!/bin/sh\necho a key is in there; exit 1' >.git/hooks/pre-push; chmod +x .git/hooks/pre-push")
	_, err = h.tryToShip(pull.Options{})
	has(t, err, "a key is in there", "pre-push hook")
	h.Settings.Hooks = false
	has(t, h.ship(pull.Options{}), "Pull request")
}

func TestWorkThatIsRedWithAColleaguesCommitGoesBackToTheLead(t *testing.T) {
	h := newHosted(t, `revise.2) rm strict ;;`)
	h.Settings.Check = "! { test -f strict && grep revision app.txt; }"
	branch := h.shipped().Branch
	h.comesBack("Add a line.")
	h.othersPush(branch, "touch strict")
	has(t, h.tryToApprove(), "the check fails", "conductor sync")
	has(t, h.sync(), "1 failed check")
	must(t, h.tryToApprove())
	has(t, h.onForge("git show $B:app.txt"), "revision 1")
	gittest.Equal(t, h.replies(), 1)
}

func TestARefusedPushIsRepeatedOnlyForThePerson(t *testing.T) {
	h := newHosted(t, "")
	h.Sh("printf '#!/bin/sh\\necho ran >>.git/pushes; echo a key is in there; exit 1' >.git/hooks/pre-push; chmod +x .git/hooks/pre-push")
	h.beginBound()
	has(t, h.tryToApprove(), "a key is in there")
	has(t, h.With(func(e *engine.Engine) error { return ship.Finish(h.Context(), e, func(string) {}) }), "a key is in there")
	gittest.Equal(t, h.Sh("cat .git/pushes"), "ran")
	h.Sh("rm .git/hooks/pre-push")
	h.ship(pull.Options{})
	_, err := h.tryToShip(pull.Options{Into: "develop"})
	has(t, err, "change its base on the forge")
}
