package toolchain

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// newHome makes a user's home from names and contents, and clears the variables that would lead out of it.
func newHome(t *testing.T, files map[string]string) string {
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); name != "PATH" && name != "" {
			t.Setenv(name, "")
		}
	}
	t.Setenv("HOME", home)
	for name, content := range files {
		file := filepath.Join(home, name)
		_ = os.MkdirAll(filepath.Dir(file), 0o700)
		if err := os.WriteFile(file, []byte(strings.ReplaceAll(content, "~", home)), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return home
}

func TestHoldsCredential(t *testing.T) {
	for settings, want := range map[string]bool{
		"//registry.example/:_authToken=abc":                 true,
		"\ufeff_auth = \"YTpi\"\r\n":                         true,
		"npmAuthToken: abc":                                  true,
		"index-url = https://me:secret@index.example/simple": true,
		"index-url = https://abc123@index.example/simple":    true,
		"<server><password>x</password></server>":            true,
		"header = \"Authorization: Bearer abcdefgh\"":        true,
		"user = me:secret":                                   true,
		"BUNDLE_GEMS__EXAMPLE__COM: me:secret":               true,
		"# _authToken=old":                                   true,
		"t\x00o\x00k\x00e\x00n\x00=\x00a\x00":                true,
		"//registry.example/:_authToken=${NPM_TOKEN}":        false,
		"registry=https://registry.example/@scope":           false,
		"index-url = https://${USER}:${KEY}@index.example":   false,
		"always-auth=true\nfund=false":                       false,
		"GOFLAGS=-mod=mod\nGOPRIVATE=git.example":            false,
		"password =\ntimeout = 60":                           false,
	} {
		if got := HoldsCredential(settings); got != want {
			t.Errorf("%q holds one: %t", settings, got)
		}
	}
}

func TestFindSettings(t *testing.T) {
	home := newHome(t, map[string]string{
		".npmrc": "cafile=~/ca.pem", "ca.pem": "# Basic Constraints\nCERTIFICATE", "client.pem": "BEGIN PRIVATE KEY",
		"moved/pip/pip.conf": "password = x", ".netrc": "machine a login b", ".bash_history": "",
	})
	t.Setenv("XDG_CONFIG_HOME", home+"/moved")
	t.Setenv("PIP_CERT", home+"/client.pem")
	want := []Settings{
		{home + "/.npmrc", ".npmrc", false}, {home + "/moved/pip/pip.conf", ".config/pip/pip.conf", true}, {home + "/.netrc", ".netrc", true},
		{home + "/ca.pem", "", false}, {home + "/client.pem", "", true},
	}
	if got := FindSettings(home); !slices.Equal(got, want) {
		t.Errorf("%+v", got)
	}
}

func TestFoldersGiveToolsAndNothingBesideThem(t *testing.T) {
	home := newHome(t, map[string]string{
		".cargo/bin/cargo": "", ".cargo/registry/a": "", ".cargo/credentials.toml": "", "moved/go-build/a": "",
		"sdk/bin/java": "", "bin/mine": "", "other-project/tool": "", "tools/venv/pyvenv.cfg": "home = ~/python/bin", "tools/venv/bin/lint": "",
		"python/bin/python": "",
	})
	for link, target := range map[string]string{"tool": "other-project/tool", "lint": "tools/venv/bin/lint"} {
		if err := os.Symlink(filepath.Join(home, target), filepath.Join(home, "bin", link)); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("XDG_CACHE_HOME", home+"/moved")
	t.Setenv("PATH", strings.ReplaceAll("~/.cargo/bin:~/sdk/bin:~/bin:/usr/bin:relative", "~", home))
	var got []string
	for _, f := range Folders(home) {
		got = append(got, strings.ReplaceAll(f.Path+">"+f.At, home+"/", ""))
	}
	want := []string{
		"moved/go-build>.cache/go-build", ".cargo/registry>.cargo/registry", ".cargo/bin>.cargo/bin", "sdk>sdk", "bin>bin",
		"tools/venv>tools/venv", "other-project/tool>other-project/tool", "python>python",
	}
	if !slices.Equal(got, want) {
		t.Errorf("%q", got)
	}
}

func TestEditableRoots(t *testing.T) {
	const packages = "shop/.venv/lib/python3.12/site-packages/"
	home := newHome(t, map[string]string{
		"shop/.venv/pyvenv.cfg": "", packages + "a.pth": "~/shop/src\r\n~/shopping\n",
		packages + "__editable___b_finder.py": "MAPPING = {'b': '~/shop/libs/b'}",
	})
	if got := EditableRoots(home+"/shop", home); !slices.Equal(got, []string{home + "/shop/libs", home + "/shop/src"}) {
		t.Errorf("%q", got)
	}
}

func TestGitConfigKeepsWhoYouAreAndNotHowYouLogIn(t *testing.T) {
	home := newHome(t, map[string]string{".gitconfig": `[user]
name = "A \"B\""
signingkey = key
[credential]
helper = store
[commit]
gpgsign = true
[url "https://me:secret@git.example/"]
insteadOf = https://git.example/
[init]
defaultBranch = trunk
`})
	for _, name := range []string{"GIT_CONFIG_GLOBAL", "GIT_CONFIG_COUNT", "GIT_DIR"} {
		_ = os.Unsetenv(name) // An empty value means something else. Setenv has arranged to bring back any old one.
	}
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	want := "[user]\n\tname = \"agent\"\n\temail = \"agent@localhost\"\n[user]\n\tname = \"A \\\"B\\\"\"\n[init]\n\tdefaultbranch = \"trunk\"\n"
	if got := GitConfig(home); got != want {
		t.Error(got)
	}
}

func TestTheHostsOfAProjectsPackages(t *testing.T) {
	project := t.TempDir()
	for name, content := range map[string]string{
		"go.mod": "module example.com/shop", "README.md": "https://docs.example", "web/.npmrc": "# https://old.example\r\n@shop:registry=https://npm.example:8443/x\r\n",
		"web/node_modules/a/.npmrc": "registry=https://theirs.example", "api/requirements.txt": "-i https://pip.example/simple\nflask # https://flask.example",
		"app/pom.xml": "<url>https://site.example</url><repositories><repository><url>https://maven.example/r</url></repository></repositories>",
	} {
		if os.MkdirAll(filepath.Dir(filepath.Join(project, name)), 0o700) != nil || os.WriteFile(filepath.Join(project, name), []byte(content), 0o600) != nil {
			t.Fatal("cannot write " + name)
		}
	}
	const want = "files.pythonhosted.org:443 maven.example:443 npm.example:8443 pip.example:443 proxy.golang.org:443 pypi.org:443 " +
		"repo.maven.apache.org:443 repo1.maven.org:443 sum.golang.org:443 tools.example:80"
	if got := strings.Join(ProjectHosts(project, "curl 'http://tools.example/a' | sh"), " "); got != want {
		t.Error(got)
	}
	if got := fmt.Sprint(UserHosts(nil, []string{"GOPROXY=https://go.example,direct", "HOMEPAGE=https://me.example"})); got != "[go.example:443]" {
		t.Error(got)
	}
}

func TestToolsThatAreSnapsAreNamed(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	err := errors.Join(os.WriteFile(bin+"/snap", nil, 0o700), os.WriteFile(bin+"/node", nil, 0o700), os.Symlink("snap", bin+"/go"), os.Symlink("snap", bin+"/just"))
	if got := Snaps("just test"); err != nil || !slices.Equal(got, []string{"go", "just"}) {
		t.Error(got, err)
	}
}
