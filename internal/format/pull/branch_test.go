package pull

import "testing"

func TestBranchNames(t *testing.T) {
	ticket := Naming{Intent: "261101-refunds-1a2b", Slug: "refunds", Scope: "quick", Issue: 7}
	for template, want := range map[string]string{
		"":                      "conductor/261101-refunds-1a2b",
		"fix/{issue}-{slug}":    "fix/7-refunds",
		"{{ .Scope }}/{{slug}}": "quick/refunds",
		"--upload-pack=x":       "upload-pack=x",
		"{ticket}":              "",
		"a b":                   "",
		"a..b":                  "",
		"a.lock":                "",
		"refs/heads/main":       "",
		"x:main":                "",
	} {
		if got, err := ticket.Branch(template); (err != nil) != (want == "") || err == nil && got != want {
			t.Errorf("%q gives %q, %v", template, got, err)
		}
	}
	if got, _ := (Naming{Slug: "refunds"}).Branch("fix/{issue}-{slug}"); got != "fix/refunds" {
		t.Errorf("with no ticket: %q", got)
	}
}
