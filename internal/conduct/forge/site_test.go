package forge

import (
	"fmt"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/conductor/conductor/configs"
)

func TestTheForgeOfARemote(t *testing.T) {
	for _, c := range []struct {
		settings     configs.Forge
		remote, want string
	}{
		{remote: "git@github.com:team/shop.git", want: "{github https://github.com team/shop}"},
		{remote: "ssh://git@ssh.github.com:443/team/shop", want: "{github https://github.com team/shop}"},
		{remote: "https://me:secret@gitlab.com/team/web/shop.git/", want: "{gitlab https://gitlab.com team/web/shop}"},
		{remote: "https://codeberg.org/team/shop", want: "{gitea https://codeberg.org team/shop}"},
		{remote: "https://gitea.example.com/code/team/shop.git", want: "{gitea https://gitea.example.com/code team/shop}"},
		{remote: "hub:team/shop", want: "{github https://github.com team/rewritten}"},
		{configs.Forge{Kind: GitLab, URL: "https://example.com/lab/"}, "https://example.com/lab/a/b/c.git", "{gitlab https://example.com/lab a/b/c}"},
		{configs.Forge{Kind: Gitea, URL: "http://localhost:3000"}, "ssh://git@example.com:2222/team/shop.git", "{gitea http://localhost:3000 team/shop}"},
	} {
		if site, err := Locate(t.Context(), "forge", c.settings, c.remote, "https://github.com/team/rewritten"); fmt.Sprint(site) != c.want {
			t.Errorf("%s gives %v, %v", c.remote, site, err)
		}
	}
	if site, err := Locate(t.Context(), "forge", configs.Forge{}, "/srv/git/shop.git", "/srv/git/shop.git"); err == nil {
		t.Errorf("a folder gives %v", site)
	}
}

func TestHowATicketIsNamed(t *testing.T) {
	site := Site{Kind: GitLab, URL: "https://example.com", Path: "team/shop"}
	for named, want := range map[string]int{
		"7": 7, " #7 ": 7, "https://example.com/Team/shop/-/issues/7#note_1": 7, "https://example.com/team/shop/pull/7/files": 7,
		"0": 0, "seven": 0, "https://example.com/team/other/issues/7": 0, "https://example.org/team/shop/issues/7": 0,
	} {
		if got, err := site.Number(named); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q gives %d, %v", named, got, err)
		}
	}
}

func TestTheTokenOfTheGitHubCLI(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"GH_TOKEN", "GITHUB_TOKEN"} {
		t.Setenv(name, "")
	}
	t.Setenv("PATH", dir)
	site := Site{Kind: GitHub, URL: "https://github.com"}
	if _, err := site.Token(t.Context()); err == nil {
		t.Error("there is a token")
	}
	if err := os.WriteFile(dir+"/gh", []byte("#!/bin/sh\necho \"of $*\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	if token, err := site.Token(t.Context()); token != "of auth token --hostname github.com" {
		t.Errorf("%q, %v", token, err)
	}
}

func TestHowLongALimitLasts(t *testing.T) {
	for header, want := range map[[2]string]time.Duration{
		{"Retry-After", "7"}: 7 * time.Second, {"X-RateLimit-Reset", "130"}: 31 * time.Second, {"RateLimit-Reset", "50"}: time.Second, {"Other", ""}: time.Minute,
	} {
		h := http.Header{}
		h.Set(header[0], header[1])
		if got := statedWait(h, time.Unix(100, 0)); got != want {
			t.Errorf("%v gives %v", header, got)
		}
	}
}
