package forgetest

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	sdk "code.gitea.io/sdk/gitea"
)

const password = "a-password-for-tests"

// Its pages are short, so that every list has several. It calls no other host.
const giteaSettings = `RUN_MODE = prod
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = %[1]s
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[2]d
ROOT_URL = %[3]s/
LOCAL_ROOT_URL = http://127.0.0.1:%[2]d/
DISABLE_SSH = true
OFFLINE_MODE = true
LFS_START_SERVER = true
[database]
DB_TYPE = sqlite3
PATH = %[1]s/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1000$50
[api]
MAX_RESPONSE_ITEMS = 2
[oauth2]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
`

type gitea struct {
	t     *testing.T
	url   string
	token string
	repo  string
	proxy *httputil.ReverseProxy
}

func startGitea(t *testing.T, front string) *gitea {
	program, err := exec.LookPath("gitea")
	if err != nil && os.Getenv("CI") != "" {
		t.Fatal("gitea must be installed in CI")
	} else if err != nil {
		t.Skip("gitea is not installed")
	}
	g, dir, port := &gitea{t: t, repo: "shop"}, t.TempDir(), freePort(t)
	g.url = "http://127.0.0.1:" + strconv.Itoa(port)
	settings := filepath.Join(dir, "app.ini")
	g.must(os.WriteFile(settings, fmt.Appendf(nil, giteaSettings, dir, port, front), 0o600))
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(program, append([]string{"--config", settings, "--work-path", dir}, args...)...)
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
		return cmd
	}
	for _, args := range [][]string{
		{"migrate"},
		{"admin", "user", "create", "--admin", "--username", Maintainer, "--password", password, "--email", "m@example.com", "--must-change-password=false"},
	} {
		if out, err := command(args...).CombinedOutput(); err != nil {
			t.Fatalf("gitea %s: %v\n%s", args[0], err, out)
		}
	}
	server := command("web")
	g.must(server.Start())
	t.Cleanup(func() {
		_ = server.Process.Signal(os.Interrupt) // It then ends its own gits, which write in the test's folder.
		// Now and then it never finishes stopping.
		defer time.AfterFunc(10*time.Second, func() { _ = server.Process.Kill() }).Stop()
		_ = server.Wait()
	})
	g.awaitStart()
	g.populate()
	address, _ := url.Parse(g.url)
	g.proxy = httputil.NewSingleHostReverseProxy(address)
	g.proxy.ErrorLog = log.New(io.Discard, "", 0) // Tests kill their clients.
	return g
}

func freePort(t *testing.T) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func (g *gitea) awaitStart() {
	deadline := time.Now().Add(2 * time.Minute)
	for range time.Tick(50 * time.Millisecond) {
		answer, err := http.Get(g.url + "/api/v1/version")
		if err == nil {
			_ = answer.Body.Close()
			return
		}
		if time.Now().After(deadline) {
			g.t.Fatal("gitea has not started: ", err)
		}
	}
}

func (g *gitea) populate() {
	admin := g.as(Maintainer)
	for _, name := range []string{Developer, Stranger} {
		_, _, err := admin.AdminCreateUser(sdk.CreateUserOption{Username: name, Email: name + "@example.com", Password: password, MustChangePassword: new(false)})
		g.must(err)
	}
	g.createRepository()
	g.token = g.tokenOf(Developer)
}

func (g *gitea) tokenOf(account string) string {
	token, _, err := g.as(account).CreateAccessToken(sdk.CreateAccessTokenOption{
		Name: "conductor", Scopes: []sdk.AccessTokenScope{"write:repository", "write:issue"},
	})
	g.must(err)
	return token.Token
}

func (g *gitea) createRepository() {
	_, _, err := g.as(Maintainer).CreateRepo(sdk.CreateRepoOption{Name: g.repo, DefaultBranch: "main", AutoInit: true, Readme: "Default"})
	g.must(err)
	g.grant(Developer, sdk.AccessModeWrite)
	g.grant(Stranger, sdk.AccessModeRead)
}

func (g *gitea) must(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal("gitea: ", err)
	}
}

func (g *gitea) as(name string) *sdk.Client {
	client, err := sdk.NewClient(g.url, sdk.SetBasicAuth(name, password), sdk.SetGiteaVersion(""))
	g.must(err)
	return client
}

func (g *gitea) OpenTicket(as, title, body string) int {
	issue, _, err := g.as(as).CreateIssue(Maintainer, g.repo, sdk.CreateIssueOption{Title: title, Body: body})
	g.must(err)
	return int(issue.Index)
}

func (g *gitea) Label(as string, number int, label string) {
	admin := g.as(Maintainer)
	known, _, err := admin.ListRepoLabels(Maintainer, g.repo, sdk.ListLabelsOptions{})
	g.must(err)
	at := slices.IndexFunc(known, func(l *sdk.Label) bool { return l.Name == label })
	if at < 0 {
		made, _, err := admin.CreateLabel(Maintainer, g.repo, sdk.CreateLabelOption{Name: label, Color: "#ffffff"})
		g.must(err)
		at, known = len(known), append(known, made)
	}
	_, err = admin.DeleteIssueLabel(Maintainer, g.repo, int64(number), known[at].ID)
	g.must(err)
	if as == Stranger { // Gitea lets only writers label, so this is someone who has since lost that right.
		g.grant(Stranger, sdk.AccessModeWrite)
		defer g.grant(Stranger, sdk.AccessModeRead)
	}
	_, _, err = g.as(as).AddIssueLabels(Maintainer, g.repo, int64(number), sdk.IssueLabelsOption{Labels: []int64{known[at].ID}})
	g.must(err)
}

func (g *gitea) grant(account string, mode sdk.AccessMode) {
	_, err := g.as(Maintainer).AddCollaborator(Maintainer, g.repo, account, sdk.AddCollaboratorOption{Permission: &mode})
	g.must(err)
}

func (g *gitea) editTicket(number int, edit sdk.EditIssueOption) {
	_, _, err := g.as(Maintainer).EditIssue(Maintainer, g.repo, int64(number), edit)
	g.must(err)
}

func (g *gitea) Reword(number int, title, body string) {
	g.editTicket(number, sdk.EditIssueOption{Title: title, Body: &body})
}

func (g *gitea) CloseTicket(number int) {
	g.editTicket(number, sdk.EditIssueOption{State: new(sdk.StateClosed)})
}

func (g *gitea) MarkReady(as string, number int) {
	found, _, err := g.as(as).GetPullRequest(Maintainer, g.repo, int64(number))
	g.must(err)
	_, _, err = g.as(as).EditPullRequest(Maintainer, g.repo, int64(number), sdk.EditPullRequestOption{Title: strings.TrimPrefix(found.Title, "WIP: ")})
	g.must(err)
}

func (g *gitea) Review(as string, number int, commit, changes string) {
	state := choose(changes == "", sdk.ReviewStateApproved, sdk.ReviewStateRequestChanges)
	_, _, err := g.as(as).CreatePullReview(Maintainer, g.repo, int64(number), sdk.CreatePullReviewOptions{State: state, Body: changes, CommitID: commit})
	g.must(err)
}

func (g *gitea) CommentOnTicket(as string, number int, body string) { g.Comment(as, number, body) }

func (g *gitea) Comment(as string, number int, body string) {
	_, _, err := g.as(as).CreateIssueComment(Maintainer, g.repo, int64(number), sdk.CreateIssueCommentOption{Body: body})
	g.must(err)
}

func (g *gitea) CommentOnLine(as string, number int, path string, line int, body string) {
	_, _, err := g.as(as).CreatePullReview(Maintainer, g.repo, int64(number), sdk.CreatePullReviewOptions{
		State: sdk.ReviewStateComment, Comments: []sdk.CreatePullReviewComment{{Path: path, NewLineNum: int64(line), Body: body}},
	})
	g.must(err)
}

func (g *gitea) Attach(number int, name, content string) string {
	made, _, err := g.as(Maintainer).CreateIssueAttachment(Maintainer, g.repo, int64(number), strings.NewReader(content), name)
	g.must(err)
	return "/attachments/" + made.UUID
}

func (g *gitea) Edit(number int, body string) {
	all, _, err := g.as(Maintainer).ListIssueComments(Maintainer, g.repo, int64(number), sdk.ListIssueCommentOptions{})
	g.must(err)
	_, _, err = g.as(Maintainer).EditIssueComment(Maintainer, g.repo, all[0].ID, sdk.EditIssueCommentOption{Body: body})
	g.must(err)
}

func (g *gitea) review(as string, state sdk.ReviewStateType, number int, path, body string) int64 {
	made, _, err := g.as(as).CreatePullReview(Maintainer, g.repo, int64(number), sdk.CreatePullReviewOptions{
		State: state, Body: body, Comments: []sdk.CreatePullReviewComment{{Path: path, NewLineNum: 1, Body: body}},
	})
	g.must(err)
	return made.ID
}

func (g *gitea) Dismiss(number int, path, body string) {
	id := g.review(Maintainer, sdk.ReviewStateRequestChanges, number, path, body)
	_, err := g.as(Maintainer).DismissPullReview(Maintainer, g.repo, int64(number), id, sdk.DismissPullReviewOptions{Message: "Not now."})
	g.must(err)
}

func (g *gitea) BeginReview(number int, path, body string) {
	g.review(Developer, sdk.ReviewStatePending, number, path, body)
}

func (g *gitea) Rename(branch, to string) {
	_, _, err := g.as(Maintainer).RenameRepoBranch(Maintainer, g.repo, branch, sdk.RenameRepoBranchOption{Name: to})
	g.must(err)
}

func (g *gitea) Fork() string {
	_, _, err := g.as(Stranger).CreateFork(Maintainer, g.repo, sdk.CreateForkOption{})
	g.must(err)
	return g.tokenOf(Stranger)
}

func (g *gitea) SetStatus(commit, name string, green bool, description string) {
	status := sdk.CreateStatusOption{State: sdk.StatusFailure, Context: name, Description: description}
	if green {
		status.State = sdk.StatusSuccess
	}
	_, _, err := g.as(Maintainer).CreateStatus(Maintainer, g.repo, commit, status)
	g.must(err)
}

func (g *gitea) Close(number int) {
	_, _, err := g.as(Maintainer).EditPullRequest(Maintainer, g.repo, int64(number), sdk.EditPullRequestOption{State: new(sdk.StateClosed)})
	g.must(err)
}

// Squash waits until Gitea has found that the pull request can be merged.
func (g *gitea) Squash(number int) {
	deadline := time.Now().Add(time.Minute)
	for range time.Tick(100 * time.Millisecond) {
		merged, _, err := g.as(Maintainer).MergePullRequest(Maintainer, g.repo, int64(number), sdk.MergePullRequestOption{Style: sdk.MergeStyleSquash})
		if merged {
			return
		}
		if time.Now().After(deadline) {
			g.t.Fatal("gitea does not merge: ", err)
		}
	}
}

func (g *gitea) Protect(branch string) {
	_, _, err := g.as(Maintainer).CreateBranchProtection(Maintainer, g.repo, sdk.CreateBranchProtectionOption{RuleName: branch})
	g.must(err)
}

func (g *gitea) CountRequests() int {
	_, answer, err := g.as(Maintainer).ListRepoPullRequests(Maintainer, g.repo, sdk.ListPullRequestsOptions{State: sdk.StateAll})
	g.must(err)
	count, _ := strconv.Atoi(answer.Header.Get("X-Total-Count"))
	return count
}
