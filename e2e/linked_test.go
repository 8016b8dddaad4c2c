package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/conductor/conductor/internal/conduct/forge"
	"github.com/conductor/conductor/internal/conduct/forge/forgetest"
	"github.com/conductor/conductor/internal/format/pull"
)

// linkedPulls are the intent's pull requests as the forge has them, by their repositories' folders.
func (p *project) linkedPulls(hosts map[string]*forgetest.Host) (pulls map[string]pull.Request, order string) {
	p.Helper()
	pulls = map[string]pull.Request{}
	for _, placed := range p.status().PullRequests {
		client, err := hosts[placed.Repo].Connect(hosts[placed.Repo].Token)
		must(p.T, err)
		pulls[placed.Repo], err = client.Get(p.Context(), placed.Number)
		must(p.T, err)
		equal(p.T, hosts[placed.Repo].CountRequests(), 1)
		order += placed.Repo + " "
	}
	return pulls, order
}

// The check needs all three: api and web both use what lib offers.
const featureInThree = `
build.core.*.draft.*) work; echo 'price() { echo 5; }' >lib/price.sh ;;
build.serve.*.draft.*) work; echo '. lib/price.sh; price' >api/serve.sh; echo 'tax() { echo 1; }' >lib/tax.sh ;;
build.show.*.draft.*) work; echo '. lib/tax.sh; echo $(($(sh api/serve.sh) + $(tax)))' >web/show.sh ;;
*.revise.*) work; sed -i -E '/^(<<<<<<<|=======|>>>>>>>)/d' web/show.sh; echo "# revision $n" >>api/serve.sh; report '{"replies": [{"id": "C1", "text": "First."}, {"id": "C2", "text": "Second."}]}' ;;`

func TestASwarmAcrossThreeRepositoriesEndsAsLinkedPullRequests(t *testing.T) {
	h := newHosted(t, forge.Gitea, graph("{name: core}, {name: serve, depends_on: [core]}, {name: show, depends_on: [serve]}")+featureInThree, graphStage, boltStage)
	hosts := map[string]*forgetest.Host{".": h.host, "api": h.host.Beside("api"), "web": h.host.Beside("web"), "lib": h.host.Beside("lib")}
	h.sh(fmt.Sprintf("git clone -q %s; git clone -q %s; git submodule -q add %s; git -C lib switch -q --detach; printf 'api\\nweb\\n' >.gitignore;"+
		"git add .gitignore; git commit -qm members; git push -q %s main", hosts["api"].Remote(), hosts["web"].Remote(), hosts["lib"].Remote(), h.host.RemoteWithLogin()))
	h.edit("conductor.yaml", "'! grep -q BAD app.txt'", `'test ! -e web/show.sh || test "$(sh web/show.sh)" = 6'`)
	ticket := hosts["web"].OpenTicket(forgetest.Maintainer, "Show the price with tax", "Please.")
	h.want(3, "run", "--issue", fmt.Sprint("web#", ticket))
	h.decide("approve")
	h.decide("approve")
	has(t, h.decide("answer", "Q1=A"), "check green")

	h.with("AIDLC_SKIP_HUMAN_PRESENCE_GUARD=1").dyingAtGitCallIf("[ -e "+h.path("api/serve.sh")+" ]").want(killed, "approve")
	has(t, strings.Join(strings.Fields(h.want(0, "status")), " "), "These repositories are left: ", "lib, web.")
	h.want(0, "run")
	equal(t, h.sh("sh web/show.sh"), "6")

	kills := h.killedAtEachCall(0, []string{"ship"}, []string{"ship"})
	pulls, order := h.linkedPulls(hosts)
	equal(t, order, "lib api web . ")
	for repo, request := range pulls {
		for other, linked := range pulls {
			equal(t, strings.Contains(request.Body, linked.URL), other != repo)
		}
		equal(t, regexp.MustCompile(`(?s)1\. lib.*2\. api.*3\. web.*4\. the workspace`).MatchString(request.Body), true)
		equal(t, strings.Contains(request.Body, "Closes"), repo == "web")
	}
	theirs := func(repo, script string) string {
		clone := h.in(t.TempDir())
		return clone.sh("git clone -q -b " + pulls[repo].Branch + " " + hosts[repo].RemoteWithLogin() + " .; " + script)
	}
	const changed = "git log --format=%s --name-only origin/main.. | cut -d: -f1 | xargs"
	equal(t, theirs("lib", changed)+"; "+theirs("api", changed)+"; "+theirs(".", changed), "serve tax.sh core price.sh; serve serve.sh; Update the submodule lib lib")
	equal(t, theirs(".", "git rev-parse HEAD:lib"), theirs("lib", "git rev-parse HEAD"))

	// The library is merged while the others are under review, and one of their bases has moved into conflict.
	hosts["lib"].Squash(pulls["lib"].Number)
	hosts["api"].CommentOnLine(forgetest.Maintainer, pulls["api"].Number, "serve.sh", 1, "Say why.")
	hosts["web"].Comment(forgetest.Maintainer, pulls["web"].Number, "Is this right?")
	theirs("web", "git switch -q main; echo '# by a colleague' >show.sh; git add .; git commit -qm theirs; git push -q")
	has(t, h.want(0, "sync"), "is merged", "2 comments", "main of web", "1 conflict")
	has(t, h.want(3, "run"), "check green", "api#1")
	has(t, h.seen("build.show.lead.revise.1", "brief"), "on api/serve.sh:1", "in web:", "web/show.sh")
	h.person(0, "approve")
	equal(t, h.status().ShippingDue, false)
	has(t, theirs("api", "cat serve.sh")+theirs("web", "git merge-base --is-ancestor origin/main HEAD; cat show.sh"), "# revision 1", "# by a colleague", "tax")
	for repo, want := range map[string]string{"api": "First.", "web": "Second."} {
		client, err := hosts[repo].Connect(h.host.Token)
		must(t, err)
		comments, err := client.Comments(t.Context(), pulls[repo].Number)
		must(t, err)
		equal(t, len(comments), 2)
		has(t, fmt.Sprint(comments), want)
	}
	has(t, h.want(0, "sync"), "nothing new")
	for _, repo := range []string{"api", "web", "."} {
		equal(t, h.status().PullRequest.URL, pulls[repo].URL)
		hosts[repo].Squash(pulls[repo].Number)
		h.want(0, "sync")
	}
	equal(t, h.status().PullRequest.State, pull.Merged)
	h.want(0, "doctor")
	t.Log(kills, "kills")
}

func TestARepositoryThatCannotShipHoldsUpOnlyThoseAroundIt(t *testing.T) {
	h := newHosted(t, forge.GitHub, `*.draft.*) work; touch api/new.txt lib/new.txt ;;`)
	hosts := map[string]*forgetest.Host{".": h.host, "api": forgetest.Start(t, forge.GitHub), "lib": forgetest.Start(t, forge.GitHub)}
	h.sh(fmt.Sprintf("git clone -q %s api; git submodule -q add %s lib; git commit -qm members; git push -q %s main",
		hosts["api"].Remote(), hosts["lib"].Remote(), h.host.RemoteWithLogin()))
	h.set("land: pr").begin()
	has(t, strings.Join(strings.Fields(h.person(0, "approve")), " "), "in lib: this submodule is on another host", "has to be shipped first")
	pulls, order := h.linkedPulls(hosts)
	equal(t, [2]any{order, h.status().ShippingDue}, [2]any{"api ", true})
	has(t, pulls["api"].Body, "lib: not opened yet")

	h.set(fmt.Sprintf("forges: {lib: {url: %q}}", hosts["lib"].URL))
	h.want(0, "ship")
	pulls, order = h.linkedPulls(hosts)
	equal(t, [2]any{order, h.status().ShippingDue}, [2]any{"api lib . ", false})
	has(t, pulls["api"].Body, "lib: "+pulls["lib"].URL)
	equal(t, h.exists("api/new.txt"), false)
}

func TestASubmodulesPullRequestLosesNoCommitThatWasPinned(t *testing.T) {
	h := newHosted(t, forge.GitHub, `*.draft.*) work; touch lib/new.txt local/new.txt ;;`)
	hosts := map[string]*forgetest.Host{".": h.host, "lib": forgetest.Start(t, forge.GitHub)}
	h.sh(fmt.Sprintf("git submodule -q add %s lib; cd lib; git switch -q --detach; touch needed.txt; git add .; git commit -qm needed; git push -q %s HEAD:refs/heads/develop; cd ..;"+
		"git commit -qam lib; git push -q %s main; git init -q local", hosts["lib"].Remote(), hosts["lib"].RemoteWithLogin(), h.host.RemoteWithLogin()))
	h.set(fmt.Sprintf("forges: {lib: {url: %q}}", hosts["lib"].URL)).begin()
	h.person(0, "approve")
	has(t, strings.Join(strings.Fields(h.person(4, "ship")), " "), "would lose commits", "forges.lib.base", "in local: the repository has no remote")
	h.sh("git config -f .gitmodules submodule.lib.branch develop")
	h.person(4, "ship")
	h.want(0, "commit")
	h.want(0, "ship")
	pulls, order := h.linkedPulls(hosts)
	equal(t, [3]any{order, pulls["lib"].Base, h.status().ShippingDue}, [3]any{"lib . ", "develop", false})
	equal(t, h.sh("git fetch -q; git -C lib ls-tree --name-only $(git rev-parse origin/"+pulls["."].Branch+":lib) | xargs"), "needed.txt new.txt")
}
