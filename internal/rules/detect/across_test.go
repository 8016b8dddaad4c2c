package detect

import (
	"fmt"
	"testing"
)

func TestSeveralRepositoriesAreCheckedInTurn(t *testing.T) {
	members := []string{"api", "my web"}
	inMembers := []string{"api/go.mod", "api/main.go", "my web/package-lock.json", "my web/package.json"}
	for own, want := range map[string]string{
		"up.sh":    "true false [Go modules npm] [React] (cd api && go test ./...) && (cd 'my web' && npm test); (cd 'my web' && npm ci)",
		"tool.py":  "true true [Go modules npm] [React] (cd api && go test ./...) && (cd 'my web' && npm test); (cd 'my web' && npm ci)",
		"Makefile": "true false [Make Go modules npm] [React] make test; ",
	} {
		p := Across(members, append(inMembers, own), func(file string) string {
			return map[string]string{"my web/package.json": `{"scripts": {"test": "jest"}, "react": ""}`, "Makefile": "test:"}[file]
		})
		if got := fmt.Sprintf("%v %v %v %v %s; %s", p.Brownfield, p.HasOwnSource, p.BuildSystems, p.Frameworks, p.Check, p.Setup); got != want {
			t.Errorf("with %s: %s", own, got)
		}
	}
}
