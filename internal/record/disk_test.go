package record

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/conductor/conductor/internal/format/layout"
)

func TestAPrivateFileIsTheUsersAloneWhateverItWasBefore(t *testing.T) {
	project := t.TempDir()
	file := filepath.Join(project, layout.BusURLFile)
	for _, content := range []string{"first", "second"} {
		if err := WritePrivate(project, layout.BusURLFile, []byte(content)); err != nil {
			t.Fatal(err)
		}
		got, _ := os.ReadFile(file)
		if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 || string(got) != content {
			t.Fatalf("the file holds %q: %v, %v", got, info, err)
		}
		if err := os.Chmod(file, 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
