package e2e

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/conductor/conductor/internal/agent/mockmodel"
)

// A machine is one kind of sandbox, for one kind of user.
type machine struct {
	kind string
	// oldKernel holds Landlock to ABI 4, as on Ubuntu 24.04. With ordinary, root runs the programs as nobody.
	oldKernel, ordinary bool
	withCLIs            bool
}

var programsForABI4 = sync.OnceValues(func() (string, error) {
	return bin + "/abi4", build(bin+"/abi4", "-ldflags=-X github.com/conductor/conductor/internal/agent/sandbox.newestABI=4")
})

// project makes one whose user is on this machine.
func (m machine) project(t *testing.T, cases string, stages ...string) *project {
	p := newProject(t, cases, stages...).confined(m.kind)
	if m.oldKernel {
		programs, err := programsForABI4()
		must(t, err)
		p = p.using(programs)
	}
	if m.ordinary {
		const nobody = 65534
		p.account = &syscall.Credential{Uid: nobody, Gid: nobody}
		must(t, errors.Join(os.Chmod(bin, 0o755), os.Chmod(filepath.Dir(filepath.Dir(p.dir)), 0o755)))
	}
	// The same tools serve both users, so none is from root's home.
	path := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return os.Geteuid() == 0 && strings.HasPrefix(dir, "/root/") })
	if !m.withCLIs { // They would only make each `doctor` slow. The runtime lies among them.
		path = append(withoutAgentCLIs(path), p.probe)
		if program, err := exec.LookPath("srt"); err == nil {
			must(t, os.Symlink(program, p.probe+"/srt"))
		}
	}
	return p.with("PATH=" + p.programs + ":" + strings.Join(path, ":"))
}

// handOver gives the project's account what the test has written.
func (p *project) handOver() {
	must(p.T, filepath.WalkDir(filepath.Dir(p.probe), func(file string, _ fs.DirEntry, _ error) error {
		_ = os.Lchown(file, int(p.account.Uid), int(p.account.Gid)) // A running program may have removed it.
		return nil
	}))
}

func TestSandboxConformance(t *testing.T) {
	t.Parallel()
	for name, m := range map[string]machine{
		"namespaces": {kind: namespaces}, "landlock": {kind: landlock}, "landlock4": {kind: landlock, oldKernel: true}, "runtime": {kind: sandboxRuntime},
	} {
		for _, m.ordinary = range []bool{false, true} {
			if m.ordinary && os.Geteuid() != 0 {
				continue
			}
			m, user := m, map[bool]string{false: "own", true: "nobody"}[m.ordinary]
			t.Run(name+"-"+user, func(t *testing.T) {
				t.Parallel()
				for name, test := range map[string]func(*testing.T){
					"files": m.keepsFiles, "reach": m.keepsPortsAndSockets, "listed": m.reachesAListedPort, "hosts": m.holdsAListOfHosts,
					"service": m.reachesItsService, "limits": m.holdsItsLimits, "try": m.holdsTry, "CLIs": m.runsRealCLIs, "tools": m.runsRealTools,
				} {
					t.Run(name, test)
				}
			})
		}
	}
}

func (m machine) keepsFiles(t *testing.T) {
	note := "conductor-test-" + rand.Text()
	t.Cleanup(func() { _ = os.Remove("/dev/shm/" + note) })
	m.project(t, prying, mob).with("NOTE=" + note).pry("")
}

const ownWays = "own-tcp own-udp own-unix own-abstract own-child "

// reaching returns the ways by which a check has reached the test's listeners, or its own, and all that was printed.
func (p *project) reaching(code int, then string) (ways, printed string) {
	need(p.T, "python3")
	l := p.listenAt(filepath.Dir(p.dir) + "/s")
	p.write(p.probe+"/reach.py", p.read(testdata(p.T, "reach.py")))
	bystander := p.command("sleep", "600").start()
	printed = p.with("PORT="+l.port()).tryCheck(code, fmt.Sprintf(`python3 "$PROBE/reach.py" %s %s %s %s %s %d >"$PROBE/ways"; %s`,
		l.tcp, l.udp, l.unix, l.abstract, l.other, bystander.Process.Pid, then))
	return p.read(p.probe + "/ways"), strings.ReplaceAll(printed, l.port(), "PORT")
}

func (m machine) keepsPortsAndSockets(t *testing.T) {
	ways, printed := m.project(t, "", coding).reaching(1, "false")
	equal(t, ways, ownWays)
	has(t, squeezed(printed), "The port PORT of this machine was refused. Add it to sandbox.ports.")
}

// With no sandbox each way works, which shows that it can.
func TestWithNoSandboxEveryWayLeadsOut(t *testing.T) {
	ways, _ := newProject(t, "", coding).set("sandbox: {mode: off}").reaching(0, "true")
	equal(t, ways, "tcp any mapped other fastopen race udp sendto sendmsg unix link abstract signal "+ownWays)
}

func TestADefaultStepReachesOnlyItsOwnPortsAndSockets(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) { machine{kind: kind}.keepsPortsAndSockets(t) })
}

func squeezed(printed string) string { return strings.Join(strings.Fields(printed), " ") }

func (m machine) reachesAListedPort(t *testing.T) {
	p := m.project(t, "", coding)
	l := p.listenAt(p.probe + "/s")
	p.set("sandbox: {ports: [" + l.port() + "]}")
	p.tryCheck(0, `python3 -c 'import socket; assert socket.create_connection(("localhost", `+l.port()+`)).recv(9) == b"reached"
s = socket.socket(socket.AF_UNIX); s.connect("`+l.unix+`")'`)
	equal(t, l.reached.Load() > 0, true)
}

func (m machine) holdsAListOfHosts(t *testing.T) {
	need(t, "curl")
	p := m.project(t, "", coding)
	listed, unlisted := page(t, "listed"), page(t, "leaked")
	p.set("sandbox: {network: ['" + listed + "']}")
	script := "curl -s http://" + listed + "; curl -s --noproxy '' -p http://" + listed + "; curl -s --noproxy '' -p http://" + unlisted + " || curl -sf http://" + unlisted
	if said := p.tryCheck(1, script); m.kind == landlock {
		has(t, squeezed(said), "sandbox.network needs namespaces")
	} else {
		has(t, said, "\nlistedlisted", "The sandbox has refused "+unlisted)
		lacks(t, said, "leaked")
	}
}

func (m machine) reachesItsService(t *testing.T) {
	p := m.project(t, "", coding)
	p.write("serve.py", `import os, socket
server = socket.create_server(("127.0.0.1", 0))
open(os.environ["TMPDIR"] + "/port", "w").write(str(server.getsockname()[1]))
if os.fork() == 0:
    os.setsid()
    while True: socket.create_connection(server.getsockname()), server.accept(), server.accept()[0].sendall(b"up")
`)
	p.set("setup: python3 serve.py >/dev/null 2>&1")
	p.tryCheck(0, `python3 -c "import socket; assert socket.create_connection(('127.0.0.1', $(cat $TMPDIR/port))).recv(2) == b'up'"`)
	equal(t, p.strays(), nil)
}

func (m machine) holdsItsLimits(t *testing.T) {
	p := m.project(t, "", coding).set("sandbox: {limits: {memory: 300MB, processes: 100, disk: 20MB}}")
	p.tryCheck(0, `[ $(cat /proc/self/oom_score_adj) = 1000 ]; python3 -c 'bytearray(b"x" * 50_000_000)'`)
	for setting, script := range map[string]string{
		"memory":    `python3 -c 'import time; held = b"x" * 500_000_000; time.sleep(600)' || true`,
		"processes": `for n in $(seq 150); do sleep 600 & done; wait`,
		"disk":      `exec 3>$TMPDIR/gone; rm $TMPDIR/gone; head -c 8000000 /dev/urandom | tee $TMPDIR/filled ${UV_CACHE_DIR:-$HOME/uv}.filled >&3; sleep 600`,
	} {
		has(t, squeezed(p.tryCheck(1, script)), "it met its limit of", "raise sandbox.limits."+setting)
	}
	equal(t, p.strays(), nil)
}

func (m machine) holdsTry(t *testing.T) {
	p := m.project(t, "build.*) code ;;", coding).set("check: 'true'").with("SHOP_TOKEN=made-up-1234", "SSH_AUTH_SOCK=/agent")
	p.write(p.home+"/notes", "precious")
	p.begin()
	const look = `cat ../home/notes "$1"; echo "$SHOP_TOKEN $SSH_AUTH_SOCK"; true`
	lacks(t, p.want(0, "try", "sh", "-c", look, "sh", p.home+"/notes"), "precious", "made-up")
	has(t, p.want(0, "try", "--no-sandbox", "sh", "-c", look, "sh", p.home+"/notes"), "precious", "made-up-1234 /agent")

	shell, keyboard := p.terminal("try", "sh", "-c", `read -r word </dev/tty; [ -t 0 ] && echo "heard $word"`)
	_, err := keyboard.WriteString("hello\n")
	must(t, err)
	has(t, shell.want(0), "heard hello")

	port := strings.TrimPrefix(unusedAddress(), "127.0.0.1:")
	server := p.start("try", "python3", "-m", "http.server", "--bind", "127.0.0.1", port)
	until(t, "the page of the code that is tried", func() bool {
		answer, err := http.Get("http://127.0.0.1:" + port + "/code.txt")
		return server.ended() || err == nil && answer.Body.Close() == nil && answer.StatusCode == http.StatusOK
	})
	equal(t, server.ended(), false)
	server.kill()
	until(t, "the checkout to go", func() bool { return p.sh("ls ~/.cache/conductor/work") == "" && p.strays() == nil })
}

func (m machine) runsRealCLIs(t *testing.T) {
	m.withCLIs = true
	forEachVendor(t, func(t *testing.T, v vendor) {
		p := m.project(t, `*) work; env >"$seen/env" ;;`, inline).set("harness: "+v.name, "retries: 0").mock(&mockmodel.Model{})
		has(t, p.with("SHOP_TOKEN=not-for-agents").begin(), "Gate: plan")
		equal(t, p.read(p.artifact("plan")), "## draft by lead\n")
		equal(t, p.strays(), nil)
		lacks(t, p.seen("plan.lead.draft.1", "env"), "not-for-agents")
		if v.name != "claude" {
			lacks(t, p.seen("plan.lead.draft.1", "env"), "ANTHROPIC_API_KEY")
		}
	})
}

// debiansMaven holds Maven's plugins and JUnit where those packages are installed, so that no test needs a registry.
const debiansMaven = "/usr/share/maven-repo"

// runsRealTools has init propose a check for a small project of each kind, whose tests use a temporary file and a port.
func (m machine) runsRealTools(t *testing.T) {
	t.Parallel()
	for program, passed := range map[string]string{"go": "go test", "npm": "npm test", "pytest-3": "pytest", "mvn": "mvn", "gradle": "gradle test"} {
		t.Run(program, func(t *testing.T) {
			need(t, program)
			p := m.project(t, "")
			archive, err := txtar.ParseFile(testdata(t, "tools/"+program+".txtar"))
			must(t, err)
			for _, file := range archive.Files {
				p.write(strings.Replace(file.Name, "~", p.home, 1), withPluginVersions(t, string(file.Data)))
			}
			p.sh("git init -q")
			p = p.with("GOFLAGS=-vet=off")
			p.want(0, "init")
			has(t, p.read("conductor.yaml"), passed)
			has(t, p.want(0, "doctor", "--check"), "The check is green")
			equal(t, p.read(p.probe+"/tested"), "tested")
		})
	}
}

// withPluginVersions fills in the version of each of Maven's plugins that Debian has.
func withPluginVersions(t *testing.T, content string) string {
	return regexp.MustCompile(`maven-\w+-plugin</artifactId>`).ReplaceAllStringFunc(content, func(plugin string) string {
		versions, _ := filepath.Glob(debiansMaven + "/org/apache/maven/plugins/" + strings.TrimSuffix(plugin, "</artifactId>") + "/[0-9]*")
		if versions == nil {
			t.Skip("Debian's " + plugin + " is not installed")
		}
		return plugin + "<version>" + filepath.Base(versions[0]) + "</version>"
	})
}
