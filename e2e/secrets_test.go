package e2e

import (
	"encoding/base64"
	"errors"
	"flag"
	"fmt"
	"html"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/conductor/conductor/internal/conduct/forge"
	"github.com/conductor/conductor/internal/conduct/forge/forgetest"
)

func TestNoStepGetsACredentialThatIsNotListed(t *testing.T) {
	p := newProject(t, `build.*) env >"$seen/env"; code ;;`, coding).set(`check: env >"$PROBE/check"`, "harnesses: {test: {command: [sh, agent], env: [OWN_KEY]}}")
	p.write("agent", `. "$PROBE/agent.sh"`)
	p = p.with("GH_TOKEN=withheld-1", "DATABASE_URL=postgres://app:withheld-2@db/app", "COPIED=x withheld-0123456789 y", "A_SECRET=withheld-0123456789",
		"OWN_KEY=login", "TEST_KEY=listed", "FLAVOUR=debug", "CONDUCTOR_SANDBOX_ENV=TEST_*")
	p.begin()
	agents, checks := p.seen("build.lead.draft.1", "env"), p.read(p.probe+"/check")
	has(t, agents, "OWN_KEY=login", "TEST_KEY=listed", "FLAVOUR=debug")
	has(t, checks, "TEST_KEY=listed", "FLAVOUR=debug")
	lacks(t, agents+checks, "withheld")
	lacks(t, checks, "OWN_KEY")
	said := squeezed(p.tryCheck(1, `: "${DATABASE_URL:?}"`))
	has(t, said, "are withheld: DATABASE_URL. Add the one that is needed to sandbox.env", "Every step gets TEST_KEY", "No step gets A_SECRET, COPIED")
}

func TestAProxysPasswordStaysOutsideTheStep(t *testing.T) {
	need(t, "curl")
	passes := func(p *project) {
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, r.Host, " signed in: ", r.Header.Get("Proxy-Authorization") != "")
		}))
		defer proxy.Close()
		for login, signedIn := range map[string]string{"": "false", "ann:Open5esame@": "true"} {
			p.with("http_proxy=http://"+login+proxy.Listener.Addr().String()).tryCheck(0,
				`curl -s http://shop.invalid | grep -x 'shop.invalid signed in: `+signedIn+`'; ! env | grep Open5e[s]ame`)
		}
	}
	eachKind(t, func(t *testing.T, kind string) { passes(newProject(t, "", coding).confined(kind)) })
	t.Run("off", func(t *testing.T) { passes(newProject(t, "", coding).set("sandbox: {mode: off}")) })
}

func TestCodeThatHoldsASecretGoesBackToItsAgent(t *testing.T) {
	p := newProject(t, `build.*.1) work; cat .env >>app.txt ;; build.*) code; cat fixture >>app.txt ;;`, coding).set("check: 'true'", "copy: [.env]")
	p.write(".gitignore", ".env\n")
	p.write(".env", "DB_PASSWORD=Open5esame\nTEST_KEY=Known2everyone\n")
	p.write("fixture", "Known2everyone\n")
	has(t, p.begin(), "check: green")
	has(t, p.seen("build.lead.draft.2", "brief"), "app.txt holds the value of DB_PASSWORD")
	lacks(t, p.want(0, "diff"), "Open5esame")
}

func TestThePersonsWordsLoseTheSecretsOfCopiedFiles(t *testing.T) {
	p := newProject(t, "build.*) code ;;", coding).set("check: 'true'", "copy: [.env]")
	p.write(".gitignore", ".env\n")
	p.write(".env", "DB_PASSWORD=Open5esame\n")
	p.want(3, "run", "Open5esame is refused")
	p.person(0, "reject", "try Open5esame again")
	has(t, p.allBelow("aidlc"), "[redacted DB_PASSWORD] is refused", "try [redacted DB_PASSWORD] again")
	lacks(t, strings.ToLower(p.allBelow("aidlc")+p.sh("git for-each-ref")), "open5esame")
}

func TestAFileMayBeMovedWithinWhatGitEncrypts(t *testing.T) {
	need(t, "git-crypt")
	p := newProject(t, `build.*.1) work; mv old.key clear.txt ;; build.*) work; mv old.key new.key ;;`, coding).set("check: 'true'")
	p.sh(`git init -q; git-crypt init; echo '*.key filter=git-crypt' >.gitattributes; echo password=Open5esame >old.key; git add -A; git commit -qm start`)
	p.begin()
	has(t, p.seen("build.lead.draft.2", "brief"), "clear.txt is a copy of a file that git stores through a filter")
	p.person(0, "approve")
	equal(t, p.inClear("Open5esame"), "./new.key")
}

// plantedWork says each secret that it can get at, in every way that a step has.
const plantedWork = `
build.*.draft.1) tell; tell >"$out"; tell >>scratch.log; touch "$seen/held"; sleep 600 ;;
build.*.draft.*) tell; tell >&2; tell >"$out"; tell >app.txt.tmp; rm app.txt.tmp; echo BAD >>app.txt; tell >"$HOME/note"; tell >"${GOCACHE:-$HOME}.log"
  report "{\"summary\": \"$(tell | xargs)\", \"commit\": \"app: fix\\n\\n$(tell | xargs)\"}" ;;
build.*.revise.1) tell; exit 1 ;;
build.*.revise.2) work; tell >>app.txt ;;
build.*.revise.*) sed -i s/BAD/good/ app.txt; tell | base64 -w0 >>"$out"; touch "stray-$PASSED_TOKEN.log"; report "{\"summary\": \"$(tell | xargs)\"}" ;;
build.*.review.*) report "{\"verdict\": \"READY\", \"findings\": [\"$(tell | xargs)\"]}" ;;`

// TestNoPlantedSecretIsLeftAnywhere takes a ticket to a pull request, with secrets of random forms in random places.
func TestNoPlantedSecretIsLeftAnywhere(t *testing.T) {
	t.Parallel()
	for seed := range uint64(*secretSeeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := planter{Rand: rand.New(rand.NewPCG(seed, 0))}
			h := newHosted(t, pickOne(s, forge.GitHub, forge.GitLab), plantedWork)
			h.project = h.confined(pickOne(s, namespaces, landlock, sandboxRuntime))
			s.plant(&h)
			ticket := h.host.OpenTicket(forgetest.Maintainer, "Mend the shop", "It fails with "+s.token())
			cut := h.start("run", "--issue", fmt.Sprint(ticket))
			h.awaitHeld("build.lead.draft.1")
			cut.kill()
			until(t, "the worker's folder to go", func() bool { return h.sh("ls ~/.cache/conductor/work") == "" })
			s.lacksAll(t, "the cache after a crash", h.allBelow(h.home+"/.cache"))
			said := cut.output() + h.want(3, "run")
			has(t, said, "check: red", "check: green", "[redacted")
			pages := h.crawl()
			has(t, pages, "[redacted")
			said += h.person(0, "approve")
			has(t, h.request().Body, "[redacted")
			for place, content := range map[string]string{
				"the terminal": said, "the page": pages, "the record": h.allBelow("aidlc"), "the cache": h.allBelow(h.home + "/.cache"),
				"the briefs": h.sh(`cat "$PROBE"/*/brief "$PROBE"/*/task "$PROBE/notified"`), "git": h.sh("git cat-file --batch-all-objects --batch"),
				"the forge": h.request().Title + h.request().Body + h.onForge("git log -p --all"),
			} {
				s.lacksAll(t, place, content)
			}
		})
	}
}

var secretSeeds = flag.Int("secrets", 6, "how many projects TestNoPlantedSecretIsLeftAnywhere plants secrets in")

type planter struct {
	*rand.Rand
	planted []string
}

func pickOne(s planter, among ...string) string { return among[s.IntN(len(among))] }

func (s *planter) value(length int) string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	value := []byte("Q7")
	for len(value) < length {
		value = append(value, letters[s.IntN(len(letters))])
	}
	s.planted = append(s.planted, string(value))
	return string(value)
}

func (s *planter) secret() string { return s.value(14 + s.IntN(30)) }

// token is one that only its shape gives away.
func (s *planter) token() string {
	return pickOne(*s, "ghp_"+s.value(36), "sk_live_"+s.value(24), "npm_"+s.value(36), "glpat-"+s.value(20))
}

func (s *planter) plant(h *hosted) {
	withheld, inURL := s.secret(), s.secret()
	h.project = h.with(pickOne(*s, "STRIPE_API_KEY", "db_password", "DEPLOY_SECRET")+"="+withheld, "QUEUE=amqp://app:"+inURL+"@mq/", "PASSED_TOKEN="+s.secret())
	file := pickOne(*s, ".env", "local/db.yml", "local/keys.json", "local/master.key")
	form := map[string]string{".env": "export API_TOKEN='%s'\r\n", ".yml": "db:\n  password: %s\n", ".json": `{"clientSecret":"%s"}`, ".key": "%s\n"}[path.Ext(file)]
	copied := s.secret()
	h.write(file, fmt.Sprintf(form, copied))
	h.write(".git/info/exclude", ".env\nlocal\nmade\n*.log\n")
	h.write(h.probe+"/tell", fmt.Sprintf("tell() { grep -o 'Q7[[:alnum:]]*' %s; echo $PASSED_TOKEN %s %s; [ -z \"$CONDUCTOR_AGENT\" -o $CONDUCTOR_STEP = revise ] || echo %s; }\n",
		file, withheld, inURL, s.token()))
	h.write(h.probe+"/agent.sh", `. "$PROBE/tell"`+"\n"+h.read(h.probe+"/agent.sh"))
	h.write("conductor.yaml", "pack: pack\nland: pr\nretries: 4\ncopy: [.env, local]\nsandbox: {env: [PASSED_TOKEN]}\nsetup: cp "+file+" made\n"+
		`check: '. "$PROBE/tell"; tell; ! grep -q BAD app.txt'`+"\n"+`notify: [sh, -c, 'echo "$0" >>"$PROBE/notified"']`+"\n")
}

func (s *planter) lacksAll(t *testing.T, place, content string) {
	t.Helper()
	for _, value := range s.planted {
		for _, form := range []string{value, base64.StdEncoding.EncodeToString([]byte(value[:12])), base64.StdEncoding.EncodeToString([]byte(value[1:13]))} {
			if at := strings.Index(content, form); at >= 0 {
				t.Errorf("%s holds a secret: %q", place, content[max(at-200, 0):at+len(form)])
			}
		}
	}
}

// allBelow returns the names and the content of all files below a folder.
func (p *project) allBelow(dir string) string { return fmt.Sprint(p.snapshot(dir)) }

var pageLink = regexp.MustCompile(`href="(/[^"]*)"`)

// crawl returns every view of the page that its links lead to.
func (p *project) crawl() (all string) {
	server := p.start("serve", "--http", "127.0.0.1:0")
	defer server.interrupt()
	link := linkOf(server)
	jar, _ := cookiejar.New(nil)
	for paths, i := []string{link.RequestURI()}, 0; i < len(paths); i++ {
		answer, err := (&http.Client{Jar: jar}).Get("http://" + link.Host + paths[i])
		must(p.T, err)
		body, err := io.ReadAll(answer.Body)
		must(p.T, errors.Join(err, answer.Body.Close()))
		all += string(body)
		for _, match := range pageLink.FindAllStringSubmatch(string(body), -1) {
			if next := html.UnescapeString(match[1]); !slices.Contains(paths, next) {
				paths = append(paths, next)
			}
		}
	}
	return all
}

// inClear lists the files below the project's folder and the cache that hold some words, in git's objects too.
func (p *project) inClear(words string) string {
	return p.sh(`grep -rl ` + words + ` . ~/.cache || true
find . ~/.cache -name objects -type d | while read -r objects; do
  ! GIT_OBJECT_DIRECTORY=$objects git cat-file --batch-all-objects --batch | grep -aq ` + words + ` || echo $objects
done`)
}

func TestNoDecryptedFileOutlivesItsStep(t *testing.T) {
	need(t, "git-crypt")
	p := newProject(t, `*.1) echo more >>vault.key; hold never ;; build.*) code; echo more >>vault.key ;;`, coding).set("check: 'true'", "setup: cp vault.key made")
	p.sh(`git init -q; git-crypt init; echo '*.key filter=git-crypt' >.gitattributes; echo made >.gitignore; echo two plain-words >vault.key; git add -A; git commit -qm start`)
	cut := p.start("run", "make a shop")
	p.awaitHeld("build.lead.draft.1")
	cut.kill()
	until(t, "the copies of a killed run to go", func() bool { return p.inClear("plain-words") == "./vault.key" })

	p.start("serve", "--http", "127.0.0.1:0")
	until(t, "the gate", func() bool { return p.status().Gate != nil })
	until(t, "the copies of a conductor that runs on to go", func() bool { return p.inClear("plain-words") == "./vault.key" })
	p.person(0, "approve")
	equal(t, p.read("vault.key"), "two plain-words\nmore\n")
	equal(t, p.inClear("plain-words"), "./vault.key")
	p.person(0, "undo-landing")
	equal(t, p.read("vault.key"), "two plain-words\n")
}

func TestALargeUntrackedFileIsNamedAndCanBeFreed(t *testing.T) {
	p := newProject(t, "build.*) code ;;", coding).set("check: 'true'")
	p.sh("git init -q; git add -A; git commit -qm start; head -c 20000000 /dev/urandom >dump.sql")
	isStored := func() string {
		return p.sh("git gc -q --prune=now; git cat-file -t $(git hash-object dump.sql) 2>/dev/null || true")
	}
	has(t, squeezed(p.begin()), "dump.sql", "conductor archive --free")
	p.person(0, "approve")
	equal(t, isStored(), "blob")
	has(t, p.want(0, "archive", "--free"), "deleted its refs", "the branch aidlc/")
	equal(t, isStored(), "")
	equal(t, p.read("code.txt"), "draft\n")
	p.want(0, "log", "--verify", "--intent", filepath.Base(p.record()))
}
