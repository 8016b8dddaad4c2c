package signin

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestATokenLastsUntilItExpiresOrIsRevoked(t *testing.T) {
	tokens, now := Tokens{t.TempDir()}, time.Now()
	first, _ := tokens.Issue(now)
	second, err := tokens.Issue(now.Add(time.Hour))
	stored, _ := os.ReadFile(filepath.Join(tokens.Project, tokensFile))
	if err != nil || strings.Contains(string(stored), first) {
		t.Fatal(err, string(stored))
	}
	got := [5]bool{
		tokens.Admit(first, now), tokens.Admit(first, now.Add(Lasts)), tokens.Admit(second, now.Add(Lasts)),
		tokens.Admit("", now), tokens.Admit(string(stored[:64]), now),
	}
	if got != [5]bool{true, false, true, false, false} {
		t.Error(got)
	}
	once, again := tokens.Revoke(), tokens.Revoke()
	if once != nil || again != nil || tokens.Admit(second, now) {
		t.Error("a revoked token counts")
	}
}
