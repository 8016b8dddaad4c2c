package pack

import (
	"os"
	"os/exec"
	"testing"

	"github.com/conductor/conductor/configs"
)

func TestAPackIsCurrentUntilAnyOfItChanges(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, configs.Pack()); err != nil {
		t.Fatal(err)
	}
	for _, script := range []string{"echo more >>stages/inception/plan.md", "cp scopes/aidlc-poc.md poc; sed s/poc/other/ poc >scopes/other.md", "rm scopes/other.md"} {
		if out, err := exec.Command("find", dir, "-exec", "touch", "-t", "202001010000", "{}", "+").CombinedOutput(); err != nil {
			t.Fatal(err, string(out))
		}
		p, err := Open(dir, ".")
		if err != nil || !p.IsCurrent() {
			t.Fatalf("before %q: %v", script, err)
		}
		if err := exec.Command("sh", "-ec", "cd "+dir+"; "+script).Run(); err != nil || p.IsCurrent() {
			t.Errorf("after %q: %v", script, err)
		}
	}
}
