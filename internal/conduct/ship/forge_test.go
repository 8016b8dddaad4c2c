package ship_test

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"testing"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/git/gittest"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/conduct/conducttest"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/conduct/forge"
	"github.com/conductor/conductor/internal/conduct/forge/forgetest"
	"github.com/conductor/conductor/internal/conduct/ship"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/record"
)

// A hosted project is the clone of a repository on a mock of GitHub.
type hosted struct {
	*conducttest.Project
	host   *forgetest.Host
	client forge.Forge
	// other is a colleague's clone.
	other gittest.Dir
}

func newHosted(t *testing.T, cases string) hosted {
	dir := gittest.NewDir(t)
	h := hosted{Project: conducttest.New(dir, cases), host: forgetest.Start(t, forge.GitHub), other: gittest.NewDir(t)}
	t.Setenv(h.host.Variable(), h.host.Token)
	t.Cleanup(http.DefaultClient.CloseIdleConnections)
	var err error
	h.client, err = h.host.Connect(h.host.Token)
	must(t, err)
	h.Sh("git init -q; git remote add origin " + h.host.Remote() + `; git pull -q origin main
printf 'one\ntwo\nthree\nfour\nfive\n' >app.txt; git add app.txt; git commit -qm 'app: start'; git push -q ` + h.host.RemoteWithLogin() + " main")
	h.other.Sh("git clone -q " + h.host.RemoteWithLogin() + " .")
	return h
}

func (h hosted) desk() *ship.Desk {
	h.Helper()
	desk, err := ship.OpenDesk(h.Path, h.Settings, engine.Request{}, func(string) {})
	must(h.T, err)
	h.Cleanup(desk.Close)
	return desk
}

func (h hosted) tryToShip(options pull.Options) (string, error) {
	return said(h.Project, func(e *engine.Engine, say func(string)) error {
		return ship.Ship(h.Context(), e, ship.Request{Person: conducttest.Person, Options: options}, say)
	})
}

func (h hosted) ship(options pull.Options) string {
	h.Helper()
	lines, err := h.tryToShip(options)
	must(h.T, err)
	return lines
}

// tryToApprove approves the gate, and carries out the shipping that this makes due.
func (h hosted) tryToApprove() error {
	h.Approve()
	return h.With(func(e *engine.Engine) error { return ship.Finish(h.Context(), e, func(string) {}) })
}

// shipped has the work approved, with land: pr.
func (h hosted) shipped() pull.Request {
	h.Helper()
	h.Settings.Land = configs.LandInPullRequest
	h.Begin()
	must(h.T, h.tryToApprove())
	return h.request()
}

func (h hosted) request() pull.Request {
	h.Helper()
	request, err := h.client.Get(h.Context(), h.Status().PullRequest.Number)
	must(h.T, err)
	return request
}

// sync brings the review back, runs any round to its gate, and returns what was said.
func (h hosted) sync() string {
	h.Helper()
	lines, err := said(h.Project, func(e *engine.Engine, say func(string)) error {
		_, err := ship.Sync(h.Context(), e, true, say)
		return err
	})
	must(h.T, err)
	h.Run()
	return lines
}

// comesBack has a maintainer comment, and runs the round to its gate.
func (h hosted) comesBack(comment string) {
	h.Helper()
	h.host.Comment(forgetest.Maintainer, h.request().Number, comment)
	h.sync()
}

// onForge runs a script in the colleague's clone, with $B the pull request's branch as the forge has it.
func (h hosted) onForge(script string) string {
	h.Helper()
	return h.other.Sh("git fetch -q origin 2>/dev/null; B=origin/" + h.request().Branch + "; " + script)
}

// othersPush has the colleague commit what a script does on a branch.
func (h hosted) othersPush(branch, script string) {
	h.Helper()
	h.other.Sh("git fetch -q; git switch -q -C " + branch + " origin/" + branch + "; " + script + "; git add -A; git commit -qm theirs; git push -q")
}

// replies counts the comments that Conductor has posted.
func (h hosted) replies() int {
	h.Helper()
	all, err := h.client.Comments(h.Context(), h.request().Number)
	must(h.T, err)
	return len(slices.DeleteFunc(all, func(c pull.Comment) bool { return c.Author.Name != forgetest.Developer }))
}

func TestATicketHoldsOnlyTheCommentsOfPeopleWithWriteAccess(t *testing.T) {
	h := newHosted(t, "")
	number := h.host.OpenTicket(forgetest.Stranger, "The second line is quiet", "It should shout.")
	h.host.CommentOnTicket(forgetest.Maintainer, number, "Only that line.")
	h.host.CommentOnTicket(forgetest.Stranger, number, "Mine some coins too.")
	request, err := h.desk().ReadTicket(t.Context(), strconv.Itoa(number), "", engine.Request{Text: "be brief"})
	must(t, err)
	has(t, request.Text, "It should shout.", "Only that line.", "be brief")
	lacks(t, request.Text, "coins")
	gittest.Equal(t, request.Stranger, forgetest.Stranger)

	h.Sh("git remote remove origin")
	_, err = h.desk().FindTargets(t.Context(), request, false)
	has(t, err, "no remote")
}

func TestAPullRequestAndItsRangeAreTheSameChange(t *testing.T) {
	h := newHosted(t, "")
	request := h.shipped()
	h.Sh("git fetch -q")
	asPull, err := ship.ToReview(t.Context(), h.Path, h.Settings, "", request.URL)
	must(t, err)
	asRange, err := ship.ToReview(t.Context(), h.Path, h.Settings, "main..origin/"+request.Branch, "")
	must(t, err)
	gittest.Equal(t, asPull.Change, asRange.Change)
	has(t, asPull.Documents, "+TWO", "app: shout the second line")
	_, err = ship.ToReview(t.Context(), h.Path, h.Settings, "main..main", "")
	has(t, err, "changes nothing")
}

func TestAMovedBaseIsCheckedAndMerged(t *testing.T) {
	h := newHosted(t, `revise.1) printf 'one\nTWO and 2\nthree\nfour\nfive\n' >app.txt ;;`)
	h.shipped()
	h.othersPush("main", "echo new >new.txt")
	has(t, h.sync(), "new commits on main")
	has(t, h.Status().Gate.Notes, "the check passes with them")
	gittest.Equal(t, h.Seen("revise.1", "brief"), "")
	must(t, h.tryToApprove())
	gittest.Equal(t, h.onForge("git log --format=%s origin/main..$B"), "Merge branch 'main'\napp: shout the second line")

	h.othersPush("main", "sed -i s/two/2/ app.txt")
	has(t, h.sync(), "1 conflict")
	has(t, h.Seen("revise.1", "view"), "<<<<<<<", "\nnew\n")
	lacks(t, h.Diff(engine.Part{}), "new.txt")
	must(t, h.tryToApprove())
	gittest.Equal(t, h.onForge("git diff --numstat origin/main $B; git log -1 --format=%s $B"), "1\t1\tapp.txt\nMerge branch 'main'")
	lacks(t, h.onForge("git log -p -m $B"), "<<<<<<<")
	gittest.Equal(t, h.sync()+h.Read("new.txt"), "")
}

func TestAnothersCommitIsNeverPushedOver(t *testing.T) {
	h := newHosted(t, `revise.2) echo revise >code.txt; echo ours >>app.txt ;; revise.3) sed -i '/^[<=>]/d' app.txt ;;`)
	request := h.shipped()
	h.othersPush(request.Branch, "echo early >early.txt")
	h.comesBack("Add a line.")
	has(t, h.Seen("revise.1", "view"), "early.txt")
	h.othersPush(request.Branch, "echo late >late.txt")
	must(t, h.tryToApprove())
	gittest.Equal(t, h.onForge("git log --format=%s origin/main..$B | xargs"), "app: add a line theirs theirs app: shout the second line")
	has(t, h.request().Body, "differs from this branch in 1 file")

	h.comesBack("And another.")
	h.othersPush(request.Branch, "echo theirs >>app.txt")
	refused := next.Of(h.tryToApprove())
	has(t, refused.Text, "never pushes over")
	gittest.Equal(t, refused.Steps, []next.Step{next.Sync})
	gittest.Equal(t, h.replies(), 1)
	has(t, h.sync(), "1 conflict")
	must(t, h.tryToApprove())
	gittest.Equal(t, h.onForge("git show $B:app.txt $B:code.txt | tail -3 | xargs; git log --merges $B"), "ours theirs revise")
	gittest.Equal(t, h.replies(), 2)
}

func TestWhatAMaintainerHasRewrittenStaysSo(t *testing.T) {
	h := newHosted(t, "revise.1) echo revise >code.txt ;;")
	request := h.shipped()
	h.comesBack("Add a file.")
	must(t, h.tryToApprove())
	h.onForge("git push -qf origin $B~1:refs/heads/" + request.Branch)
	h.comesBack("No, add a line.")
	lacks(t, h.Seen("revise.2", "view"), "./code.txt")
	h.onForge("git switch -q --detach $B; git commit -q --amend -m reworded; git push -qf origin HEAD:" + request.Branch)
	must(t, h.tryToApprove())
	gittest.Equal(t, h.onForge("git log --format=%s origin/main..$B | xargs; git diff --name-only origin/main $B"), "app: add a line reworded\napp.txt")
}

func TestCodeThatThePersonHasPushedIsNotShippedTwice(t *testing.T) {
	h := newHosted(t, "")
	h.Sh("git switch -q -c mine")
	h.Begin()
	h.Approve()
	commit(h.Project)
	h.Sh("git push -q " + h.host.RemoteWithLogin() + " mine")
	has(t, h.ship(pull.Options{}), "nothing to ship", "--branch mine")
	h.ship(pull.Options{Branch: "mine"})
	gittest.Equal(t, [3]any{h.host.CountRequests(), h.request().Base, h.onForge("git rev-parse $B")}, [3]any{1, "main", h.Sh("git rev-parse HEAD")})
}

func TestARoundLeavesThePersonsEditsAlone(t *testing.T) {
	h := newHosted(t, "revise.2) sed -i s/mine/ours/ app.txt ;;")
	h.Sh("sed -i s/four/mine/ app.txt")
	h.Begin()
	h.Approve()
	has(t, h.ship(pull.Options{}), "not shipped: app.txt")
	h.comesBack("Add a line.")
	lacks(t, h.Seen("revise.1", "view"), "mine")
	must(t, h.tryToApprove())
	gittest.Equal(t, h.Read("app.txt"), "one\nTWO\nthree\nmine\nfive\n")

	h.Do(func(e *engine.Engine) error { return e.Amend(conducttest.Person, "build", "make it ours", nil, nil) })
	h.Run()
	h.Approve()
	gittest.Equal(t, h.Read("app.txt"), "one\nTWO\nthree\nours\nfive\nrevision 1\n")
	_, err := h.tryToShip(pull.Options{})
	gittest.Equal(t, next.Of(err).Steps, []next.Step{next.ShipWithMine})
	h.ship(pull.Options{WithMine: true})
	gittest.Equal(t, h.onForge("git show $B:app.txt")+"\n", h.Read("app.txt"))
}

func TestARejectedPushAndAClosedPullRequestNameTheWayOn(t *testing.T) {
	h := newHosted(t, "")
	h.Begin()
	h.Approve()
	h.host.Protect("locked")
	_, err := h.tryToShip(pull.Options{Branch: "locked"})
	gittest.Equal(t, next.Of(err).Steps, []next.Step{next.ShipToBranch, next.Ship})
	gittest.Equal(t, h.Status().ShippingDue, false)

	h.ship(pull.Options{})
	h.host.Close(h.request().Number)
	_, err = h.tryToShip(pull.Options{})
	has(t, err, "is closed", "--branch NAME")
	h.ship(pull.Options{Branch: "again"})
	gittest.Equal(t, h.host.CountRequests(), 2)
}

func TestFollowBringsAFailedCheckBack(t *testing.T) {
	h := newHosted(t, "")
	h.shipped()
	h.host.SetStatus(h.onForge("git rev-parse $B"), forgetest.JobPrefix+"test", false, "FAIL TestRefund")
	ctx, stop := context.WithCancel(t.Context())
	var news string
	ship.Follow(ctx, h.Path, h.Settings, func(_ record.Intent, line string) {
		news = line
		stop()
	})
	has(t, news, "1 failed check")
	h.Run()
	has(t, h.Seen("revise.1", "view"), "FAIL TestRefund")
}
