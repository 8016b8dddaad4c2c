package e2e

import (
	"fmt"
	"testing"

	"github.com/conductor/conductor/internal/conduct/forge"
	"github.com/conductor/conductor/internal/conduct/forge/forgetest"
)

func TestAMovedBaseIsCheckedAndMerged(t *testing.T) {
	h := newHosted(t, forge.GitLab, `*.revise.1) work; printf 'one\nTWO and 2\nthree\nfour\nfive\n' >app.txt ;;`)
	h.shipped()
	h.othersPush("main", "echo new >new.txt")
	has(t, h.want(0, "sync"), "new commits on main")
	has(t, h.want(3, "run"), "the check passes with them")
	lacks(t, h.steps(), "revise")
	h.person(0, "approve")
	equal(t, h.onForge("git log --format=%s origin/main..$B"), "Merge branch 'main'\napp: shout the second line")

	h.othersPush("main", "sed -i s/two/2/ app.txt")
	has(t, h.want(0, "sync"), "1 conflict")
	h.want(3, "run")
	has(t, h.seen("build.lead.revise.1", "content"), "<<<<<<<", "\nnew\n")
	lacks(t, h.want(0, "diff"), "new.txt")
	h.person(0, "approve")
	equal(t, h.onForge("git diff --numstat origin/main $B; git log -1 --format=%s $B"), "1\t1\tapp.txt\nMerge branch 'main'")
	lacks(t, h.onForge("git log -p -m $B"), "<<<<<<<")
	has(t, h.want(0, "sync"), "nothing new")
	equal(t, h.exists("new.txt"), false)
}

func TestAnothersCommitIsNeverPushedOver(t *testing.T) {
	h := newHosted(t, forge.GitHub, `*.revise.2) code; echo ours >>app.txt ;;
*.revise.3) work; sed -i '/^[<=>]/d' app.txt ;;`)
	request := h.shipped()
	h.othersPush(request.Branch, "echo early >early.txt")
	h.comesBack("Add a line.")
	has(t, h.seen("build.lead.revise.1", "view"), "early.txt")
	h.othersPush(request.Branch, "echo late >late.txt")
	h.person(0, "approve")
	equal(t, h.onForge("git log --format=%s origin/main..$B | xargs"), "app: add a line theirs theirs app: shout the second line")
	has(t, h.request().Body, "differs from this branch in 1 file")

	h.comesBack("And another.")
	h.othersPush(request.Branch, "echo theirs >>app.txt")
	has(t, h.person(0, "approve"), "never pushes over", "`conductor sync --intent ")
	equal(t, len(h.ours()), 1)
	has(t, h.want(0, "sync"), "1 conflict")
	h.want(3, "run")
	h.person(0, "approve")
	equal(t, h.onForge("git show $B:app.txt $B:code.txt | tail -3 | xargs; git log --merges $B"), "ours theirs revise")
	equal(t, len(h.ours()), 2)
}

func TestWhatAMaintainerHasRewrittenStaysSo(t *testing.T) {
	h := newHosted(t, forge.GitLab, `*.revise.1) code ;;`)
	request := h.shipped()
	h.comesBack("Add a file.")
	h.person(0, "approve")
	h.onForge("git push -qf origin $B~1:refs/heads/" + request.Branch)
	h.comesBack("No, add a line.")
	lacks(t, h.seen("build.lead.revise.2", "view"), "code.txt")
	h.onForge("git switch -q --detach $B; git commit -q --amend -m reworded; git push -qf origin HEAD:" + request.Branch)
	h.person(0, "approve")
	equal(t, h.onForge("git log --format=%s origin/main..$B | xargs; git diff --name-only origin/main $B"), "app: add a line reworded\napp.txt")
}

func TestWorkAfterAMergeGetsAPullRequestOfItsOwn(t *testing.T) {
	h := newHosted(t, forge.Gitea, "")
	request := h.shipped()
	h.comesBack("Add a line.")
	h.host.Squash(request.Number)
	h.othersPush("main", "sed -i s/TWO/two/ app.txt")
	has(t, h.person(0, "approve"), "is merged", "--branch NAME")
	has(t, h.want(0, "status"), "not fully shipped")
	h.person(0, "ship", "--branch", "again")
	equal(t, h.onForge("git log --format=%s origin/main..$B; git diff --numstat origin/main $B"), "app: add a line\n1\t0\tapp.txt")
}

func TestCodeThatThePersonHasPushedIsNotShippedTwice(t *testing.T) {
	h := newHosted(t, forge.GitHub, "")
	h.sh("git switch -q -c mine")
	h.begin()
	h.person(0, "approve")
	h.want(0, "commit")
	h.sh("git push -q " + h.host.RemoteWithLogin() + " mine")
	has(t, h.person(0, "ship"), "nothing to ship", "--branch mine")
	h.person(0, "ship", "--branch", "mine")
	equal(t, [3]any{h.host.CountRequests(), h.request().Base, h.onForge("git rev-parse $B")}, [3]any{1, "main", h.sh("git rev-parse HEAD")})
}

func TestServeSyncsByItself(t *testing.T) {
	h := newHosted(t, forge.GitHub, "")
	request := h.shipped()
	h.start("serve", "--http", "127.0.0.1:0").await("Open this link")
	h.host.SetStatus(h.onForge("git rev-parse $B"), forgetest.JobPrefix+"test", false, "\x1b[31mFAIL\x1b[0m TestRefund")
	until(t, "the gate", func() bool { return h.status().Gate != nil })
	has(t, h.seen("build.lead.revise.1", "content"), "FAIL TestRefund")
	h.host.Comment(forgetest.Maintainer, request.Number, "approve")
	has(t, h.with("GH_ENTERPRISE_TOKEN=").person(0, "approve"), "no token")
	until(t, "the push", func() bool { return !h.status().ShippingDue })
	equal(t, h.onForge("git rev-list --count origin/main..$B"), "2")
}

func TestAnEnsembleReviewsAChange(t *testing.T) {
	h := newHosted(t, forge.GitLab, `convene.*.draft.*) work; git show HEAD >"$seen/shown" ;;`)
	request := h.shipped()
	h.onForge("git push -q origin $B:refs/heads/copy")
	h.sh("git fetch -q")
	for i, change := range [][]string{{"--pr", request.URL}, {"--diff", "main..origin/copy", "mind the tone"}} {
		h.want(0, append([]string{"convene", "--lead", "lead", "--support", "ann"}, change...)...)
		step := fmt.Sprint("convene.lead.draft.", i+1)
		has(t, h.seen(step, "content"), "+TWO", "one\nTWO\n", "app: shout the second line")
		has(t, h.seen(step, "shown"), "+TWO")
	}
	has(t, h.want(2, "convene", "--diff", "main..nowhere"), "no range")
	has(t, h.want(4, "convene", "--diff", "main..main"), "changes nothing")
	equal(t, h.ours(), nil)
}

func TestDissentIsInPlainSight(t *testing.T) {
	h := newHosted(t, forge.GitHub, `plan.ann.contribute.*) positions 'OBJECT [knowledge]: It leaks, as @bob knows.' ;;
plan.bob.contribute.*) positions 'OBJECT [judgment]: It is too dear.' ;;
plan.lead.*) work ;;`, mob, building)
	h.set("land: pr").begin()
	h.decide("answer", "Q1=B")
	h.decide("approve")
	h.person(0, "approve")
	has(t, h.request().Body, "**Maintained** by ann, in plan: It leaks", "Keep the draft", "It is too dear.")
	lacks(t, h.request().Body, "@bob")
}

func TestARoundLeavesThePersonsEditsAlone(t *testing.T) {
	h := newHosted(t, forge.GitHub, `*.revise.2) work; sed -i s/mine/ours/ app.txt ;;`)
	h.edit("app.txt", "four", "mine")
	h.begin()
	h.person(0, "approve")
	has(t, h.person(0, "ship"), "not shipped: app.txt")
	h.comesBack("Add a line.")
	lacks(t, h.seen("build.lead.revise.1", "content"), "mine")
	h.person(0, "approve")
	equal(t, h.read("app.txt"), "one\nTWO\nthree\nmine\nfive\n")

	h.decide("amend", "build", "make it ours")
	h.person(0, "approve")
	equal(t, h.read("app.txt"), "one\nTWO\nthree\nours\nfive\nrevision 1\n")
	has(t, h.person(4, "ship"), "--with-mine")
	h.person(0, "ship", "--with-mine")
	equal(t, h.onForge("git show $B:app.txt")+"\n", h.read("app.txt"))
}

func TestLargeFilesArePushedToo(t *testing.T) {
	need(t, "git-lfs")
	h := newHosted(t, forge.Gitea, `*.draft.*) work; echo picture >logo.bin ;;`)
	h.sh("git lfs install; git lfs track '*.bin'; git add .gitattributes; git commit -qm lfs; git push -q --no-verify " + h.host.RemoteWithLogin() + " main")
	h.shipped()
	equal(t, h.onForge("git switch -q --detach $B; cat logo.bin; git show HEAD:logo.bin | grep -c oid"), "picture\n1")
}
