package sandbox

import (
	"os"
	"os/exec"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestOnlyTheCommandIsConfined(t *testing.T) {
	if _, err := Available(); err != nil {
		t.Skip(err)
	}
	dir := t.TempDir()
	granted, hidden := dir+"/granted", dir+"/hidden"
	must(t, os.WriteFile(granted, nil, 0o600))
	must(t, os.WriteFile(hidden, nil, 0o600))
	policy := Base([]string{dir}, nil, []string{hidden})
	for file, readable := range map[string]bool{granted: true, hidden: false} {
		cmd := exec.Command("cat", file)
		must(t, Start(cmd, policy))
		if err := cmd.Wait(); (err == nil) != readable {
			t.Errorf("cat %s ended with %v", file, err)
		}
	}
	_, err := os.ReadFile(hidden)
	must(t, err)
}
