package pack

import "testing"

func TestWhichWordsChooseAScope(t *testing.T) {
	p, err := Open("", "")
	if err != nil {
		t.Fatal(err)
	}
	for want, requests := range map[string][]string{
		"feature": {
			"add a PATCH endpoint for profiles", "PATCH /users should take a name", "build a bug tracker with comments",
			"Bug tracker with search", "the bug tracker needs search", "a real booking system, not a prototype",
			"Do not refactor anything; add CSV export", "export CSV without refactoring", "don’t deploy, only export", "no need to simplify it",
			"add a button to report a bug", "let users deploy their sites", "add a training log", "show lab results",
			"add CSV export, and fix the typo", "please add a list of broken links", "add a --prefix flag",
			"add tests for the prototype chain helper", "alert on a traffic spike", "a prototype is not what I want", "document how to deploy",
			"add a column to the mvp leaderboard", "export results for training", "Patch endpoint returns 500", "refactoring is not wanted; add a flag",
		},
		"bugfix": {
			"fix login", "Please fix the login", "we need to fix rounding", "login is broken", "mend the broken link", "Bug: refunds round down",
			"there is a bug in login", "write a fix for the crash", "login does not work on Safari because of a bug", "ログインのbugを直す",
			"fix the bug tracker's search", "don't refactor, just fix the crash",
		},
		"poc":            {"build a prototype", "build a prototype dashboard", "Build a booking system. It is a proof of concept.", "spike on caching"},
		"mvp":            {"build an MVP for a rota", "a minimum viable shop"},
		"refactor":       {"refactor billing", "clean up the parser", "I want to simplify routing"},
		"security-patch": {"CVE-2026-1234 in yaml", "patch log4j", "close the security hole in login", "a security vulnerability in upload"},
		"infra":          {"deploy the shop", "build the infrastructure for the shop"},
	} {
		for _, request := range requests {
			if got, matched, _ := p.Pick(request, "feature"); got.Name != want {
				t.Errorf("%q gets %s by %q, want %s", request, got.Name, matched, want)
			}
		}
	}
}
