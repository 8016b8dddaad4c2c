package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// tryCheck runs a script as the project's check, in a view.
func (p *project) tryCheck(code int, script string) string {
	p.Helper()
	p.write("check.sh", script+"\n")
	return p.with("CONDUCTOR_CHECK=sh -e check.sh").want(code, "doctor", "--check")
}

func TestChecksThatPassInTheCheckoutPassInAView(t *testing.T) {
	need(t, "python3")
	eachKind(t, func(t *testing.T, kind string) {
		p := newProject(t, "", coding).confined(kind)
		p = p.with("PATH=" + p.home + "/.local/bin:" + bin + ":" + os.Getenv("PATH"))
		p.write(p.home+"/.npmrc", "fund=false\n")
		p.write(p.home+"/.gitconfig", "[user]\nname = Test Person\nemail = test@localhost\n")
		p.sh(`tool=$HOME/.local/share/pipx/venvs/tool; python3 -m venv --without-pip $tool
printf '#!%s\nprint("from pipx")\n' $tool/bin/python >$tool/bin/tool; chmod +x $tool/bin/tool
mkdir $HOME/.local/bin; ln -s $tool/bin/tool $HOME/.local/bin
git init -q; git add -A; git commit -qm First; git tag -a -m One v1.0
for n in $(seq 35); do echo $n >n.txt; git add -A; git commit -qm "Number $n"; done; git tag light`)
		script := `python3 -c 'import multiprocessing; multiprocessing.Pool(2).map(abs, [1])'
python3 -c 'import pty; pty.openpty()'
[ "$(tool)" = 'from pipx' ]
grep fund=false ~/.npmrc
git describe | grep '^v1.0-'
git describe --tags | grep ^light
(cd $(mktemp -d) && git init -q && git commit -q --allow-empty -m x && git log -1 --format=%an | grep 'Test Person')
mkdir -p ~/.config/tool && touch ~/.config/tool/state
`
		if kind == namespaces {
			script += `rm $(mktemp /tmp/test.XXXXXX); [ "$PWD" = ` + p.dir + ` ]; [ "$HOME" = ` + p.home + ` ]`
		}
		has(t, p.tryCheck(0, script), "The check is green in a view")
		equal(t, p.exists(p.home+"/.config/tool"), false)
		equal(t, p.exists("aidlc"), false)
	})
}

func TestAnEditableInstallImportsTheAgentsCode(t *testing.T) {
	need(t, "python3")
	t.Parallel()
	for _, kind := range []string{namespaces, landlock, "off"} {
		t.Run(kind, func(t *testing.T) {
			p := newProject(t, `build.*.draft.*) work; echo 'n = 2' >src/shop.py ;;`, coding).set("retries: 0", "check: python -c 'import shop; assert shop.n == 1, shop.n'")
			if kind == "off" {
				p.set("sandbox: {mode: off}")
			} else {
				p = p.confined(kind)
			}
			p.write("src/shop.py", "n = 1\n")
			p.sh(`mkdir bin; echo .venv >.gitignore; python3 -m venv --without-pip .venv; echo $PWD/src >$(echo .venv/lib/*/site-packages)/shop.pth`)
			p = p.with("PATH=" + p.dir + "/bin:" + p.dir + "/.venv/bin:" + os.Getenv("PATH"))
			has(t, p.begin(), "baseline: green", "check: red", "AssertionError: 2")
		})
	}
}

func TestARedCheckSaysWhatTheSandboxRefusedAndTheSettingAllowsIt(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		p := newProject(t, "", coding).confined(kind)
		outside := strings.TrimSuffix(p.dir, "shop") + "data"
		p.write(outside+"/rows.csv", "1\n")
		p.write(".gitignore", ".env\n")
		p.write(".env", "A=1\n")
		p.sh("git init -q")
		has(t, p.tryCheck(1, "cat "+outside+"/rows.csv"), outside+"/rows.csv is on this machine", "sandbox.read")
		p = p.with("CONDUCTOR_SANDBOX_READ=" + outside)
		p.tryCheck(0, "cat "+outside+"/rows.csv")
		has(t, p.tryCheck(1, "touch "+outside+"/new"), outside+" cannot be written", "sandbox.write")
		p.with("CONDUCTOR_SANDBOX_WRITE="+outside).tryCheck(0, "touch "+outside+"/new")
		has(t, p.tryCheck(1, "cat .env"), ".env is in the checkout, but git ignores it", "copy")
		p.with("CONDUCTOR_COPY=.env").tryCheck(0, "cat .env")
		has(t, p.with("DB_URL=x", "CONDUCTOR_EFFECTS_ENV=DB_*").tryCheck(1, `: "${DB_URL:?}"`), "DB_URL is in effects.env")
		lacks(t, p.tryCheck(1, "echo 1 is not 2; false"), "may be the cause")
	})
}

func TestASettingsFileWithACredentialIsGivenOnlyWhenListed(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		p := newProject(t, "", coding).confined(kind)
		p.write(p.home+"/.npmrc", "//registry.example/:_authToken=abc\n")
		has(t, p.tryCheck(1, "grep abc ~/.npmrc"), ".npmrc holds a credential", "sandbox.read")
		lacks(t, p.with("CONDUCTOR_SANDBOX_READ=~/.npmrc").tryCheck(0, "grep abc ~/.npmrc"), "holds a credential")
	})
}

func TestCachesAreWarmAndPassNothingOn(t *testing.T) {
	const look = `ls ~/.cache/go-build ~/.cache/pip 2>/dev/null | grep -v : | xargs >"$seen/caches"; mkdir -p ~/.cache/pip
  touch ~/.cache/go-build/agents ~/.cache/pip/agents; ls ~ >"$seen/home"`
	p := newProject(t, "build.*) "+look+"; code ;;", inline, coding+", reviewer: judge").confined(namespaces)
	p.write(p.home+"/.cache/go-build/users", "")
	p.write("main.go", "package main\n")
	p.set(`check: 'mkdir -p ~/.cache/pip; [ -e code.txt ] && who=checks || who=baselines; touch ~/.cache/go-build/$who ~/.cache/pip/$who ~/$who'`)
	p.begin()
	has(t, p.decide("approve"), "check: green")
	for _, step := range []string{"build.lead.draft.1", "build.judge.review.1"} {
		equal(t, p.seen(step, "caches"), "baselines users baselines\n")
		equal(t, p.seen(step, "home"), "")
	}
	equal(t, p.sh("ls ~/.cache/go-build"), "users")
}

func TestCopyIsLentAndNeverChanged(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		p := newProject(t, `build.*.draft.*) cat vendor/lib/a .env >"$seen/lent"; stat -c %Y vendor/lib/a >"$seen/time"
  echo changed | tee vendor/lib/a >.env; code ;;`, coding).confined(kind)
		p.set("copy: [vendor, .env]", "check: grep original vendor/lib/a && grep A=1 .env")
		p.sh(`printf 'vendor\n.env\n' >.gitignore; mkdir -p vendor/lib; echo original >vendor/lib/a; touch -d @1000 vendor/lib/a; echo A=1 >.env`)
		has(t, p.begin(), "check: green")
		equal(t, p.seen("build.lead.draft.1", "lent"), "original\nA=1\n")
		equal(t, p.seen("build.lead.draft.1", "time") == "1000\n", kind == namespaces) // A copy has a time of its own.
		equal(t, slices.Contains(p.status().Gate.Dropped, ".env"), true)
		p.person(0, "approve")
		equal(t, p.sh("cat vendor/lib/a .env"), "original\nA=1")
	})
}

func TestTheBaselineRunsBesideTheFirstStage(t *testing.T) {
	p := newProject(t, "plan.*) await checked; work ;;", inline, second, coding)
	p.write("main.go", "package main\n")
	p.set(`check: 'echo >>"$PROBE/checked"; while [ ! -e "$PROBE/steps" ]; do sleep 0.02; done; echo 3 tests fail; false'`)
	has(t, p.begin(), "baseline: red", "The baseline is red", "3 tests fail", "doctor --check")
	before := p.read(p.probe + "/checked")
	lacks(t, p.decide("approve"), "baseline")
	equal(t, p.read(p.probe+"/checked"), before)
}
