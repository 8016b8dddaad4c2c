package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/conductor/conductor/internal/conduct/forge"
	"github.com/conductor/conductor/internal/conduct/forge/forgetest"
)

// fetching notes what an agent gets from each of $URLS, by the proxy if it has one.
const fetching = `*) for url in $URLS; do curl -sf --noproxy '' "$url" || true; done >"$seen/pages"; work; echo more >>app.txt ;;`

func TestAStrangersWordsCloseTheNetwork(t *testing.T) {
	need(t, "curl")
	h := newHosted(t, forge.GitHub, fetching, coding)
	h.project = h.confined(namespaces)
	projects, users, other := page(t, "project's "), page(t, "user's "), page(t, "other ")
	h.write(".npmrc", "registry=http://"+projects+"\n")
	// Without a stranger the other page can be reached, as any host of the internet could.
	h.project = h.with("URLS=http://"+projects+" http://"+users+" http://"+other, "PIP_INDEX_URL=http://"+users, "CONDUCTOR_SANDBOX_PORTS="+other)
	run := func(author string, env ...string) string {
		return squeezed(h.with(env...).want(3, "run", "--issue", fmt.Sprint(h.host.OpenTicket(author, "Mend it", "Please."))))
	}
	run(forgetest.Maintainer)
	has(t, h.seen("build.lead.draft.1", "pages"), "other")
	has(t, run(forgetest.Stranger), "has no write access", "The sandbox has refused "+other, "sandbox.strangers")
	equal(t, h.seen("build.lead.draft.2", "pages"), "project's user's ")
	equal(t, h.want(22, "try", "--no-setup", "curl", "-sf", "--noproxy", "", "http://"+other) != "other ", true)
	run(forgetest.Stranger, "CONDUCTOR_SANDBOX_STRANGERS="+other)
	has(t, h.seen("build.lead.draft.3", "pages"), "other")
}

func TestAStrangersPullRequestIsReviewedInAClosedNetwork(t *testing.T) {
	need(t, "curl")
	h := newHosted(t, forge.GitHub, "convene."+fetching)
	request, other := h.shipped(), page(t, "other")
	h.project = h.confined(namespaces).with("URLS=http://"+other, "CONDUCTOR_SANDBOX_PORTS="+other)
	review := []string{"convene", "--lead", "lead", "--support", "ann", "--pr", request.URL}
	h.want(0, review...)
	equal(t, h.seen("convene.lead.draft.1", "pages"), "other")
	h.host.Intercept(func(w http.ResponseWriter, r *http.Request, forge http.Handler) {
		r.URL.Path = strings.Replace(r.URL.Path, "/collaborators/"+forgetest.Developer, "/collaborators/"+forgetest.Stranger, 1) // Its author has lost their access.
		forge.ServeHTTP(w, r)
	})
	h.want(0, review...)
	equal(t, h.seen("convene.lead.draft.2", "pages"), "")
}

func TestAStrangersWorkWaitsWhereItsNetworkCannotBeClosed(t *testing.T) {
	h := newHosted(t, forge.GitHub, "")
	h.project = h.confined(landlock)
	ticket := fmt.Sprint(h.host.OpenTicket(forgetest.Stranger, "Mend it", "Please."))
	has(t, squeezed(h.want(1, "run", "--issue", ticket)), "who has no write access", "sandbox: {strangers: open}")
	has(t, squeezed(h.with("CONDUCTOR_SANDBOX_MODE=off").want(1, "run")), "sandbox: {strangers: open}")
	equal(t, h.steps(), "")
	has(t, h.set("sandbox: {strangers: open}").want(3, "run"), "Gate: build")
}

// withoutLandlock is a launcher that stands in for a kernel which has none.
const withoutLandlock = `import ctypes, os, struct, sys
LOAD, IF_EQUAL, RETURN, CREATE_RULESET, NO_SUCH_CALL, ALLOW = 0x20, 0x15, 0x06, 444, 0x50026, 0x7FFF0000
code = struct.pack("HBBI" * 4, LOAD, 0, 0, 0, IF_EQUAL, 0, 1, CREATE_RULESET, RETURN, 0, 0, NO_SUCH_CALL, RETURN, 0, 0, ALLOW)
prctl = ctypes.CDLL(None).prctl
if prctl(38, 1, 0, 0, 0) or prctl(22, 2, struct.pack("HP", 4, ctypes.cast(code, ctypes.c_void_p).value), 0, 0):
    sys.exit("no filter")
os.execvp(sys.argv[1], sys.argv[1:])
`

func TestWithNoSandboxOnlyTheDemoRunsUnasked(t *testing.T) {
	need(t, "python3")
	p := newProject(t, "", inline).withoutBubblewrap()
	bare := func(code int, args ...string) string {
		return squeezed(p.command("python3", append([]string{"-c", withoutLandlock, "conductor"}, args...)...).start().want(code))
	}
	has(t, bare(1, "run", "make a shop"), "no sandbox works here", "No permissions", "Linux 6.2", "sandbox: {mode: off}")
	has(t, bare(1, "doctor"), "no sandbox works here")
	equal(t, p.steps(), "")
	has(t, bare(0, "demo", t.TempDir()), "The record is at")
	p.set("sandbox: {mode: off}")
	has(t, bare(3, "run"), "Gate: plan")
}

func TestAToolsFolderThatIsMissingOrUnfitCostsNoSandbox(t *testing.T) {
	p := newProject(t, "", coding)
	p.confined(namespaces)
	granted := filepath.Dir(p.dir) + "/tools"
	p.write(granted+"/file", "")
	// The first lies in a folder that a step may only read, and the second cannot be made.
	p = p.with("CONDUCTOR_SANDBOX_READ="+granted, "GOCACHE="+granted+"/not/yet", "UV_CACHE_DIR="+granted+"/file/below")
	has(t, p.tryCheck(0, `touch "$GOCACHE/entry"`), "The sandbox holds: namespaces")
}
