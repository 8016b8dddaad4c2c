package layout

import (
	"fmt"
	"testing"
)

func TestNoTwoStudiesShareAName(t *testing.T) {
	r := NewRepos([]string{".tools/lint", "libs/money", "libs-money", "shop"}, "shop", true)
	got := ""
	for _, study := range r.Studies() {
		got += fmt.Sprintf("%s=%s ", study, r.Studied(study))
	}
	if got != "tools-lint=.tools/lint libs-money-2=libs/money libs-money=libs-money shop=shop shop-workspace=. " {
		t.Error(got)
	}
	if alone := NewRepos(nil, "shop", true); alone.Studies() != nil {
		t.Error(alone.Studies())
	}
}
