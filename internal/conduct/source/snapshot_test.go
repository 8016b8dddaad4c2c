package source

import (
	"cmp"
	"fmt"
	"os"
	"testing"
	"time"
)

// Git's clock counts seconds, so it tells such an edit only by the age of its index.
func TestSnapshotHoldsAnEditOfTheSameSizeAndSecond(t *testing.T) {
	dir, then := t.TempDir(), time.Now().Add(-time.Hour)
	write := func(content string) error {
		return cmp.Or(os.WriteFile(dir+"/a", []byte(content), 0o644), os.Chtimes(dir+"/a", then, then))
	}
	repo, err := Init(dir)
	if err = cmp.Or(err, write("five")); err != nil {
		t.Fatal(err)
	}
	defer repo.Close()
	_, configErr := repo.git.Run("config", "core.trustctime", "false")
	_, addErr := repo.git.Run("add", "a")
	if err := cmp.Or(configErr, addErr, write("mine"), os.Chtimes(repo.index, then, then)); err != nil {
		t.Fatal(err)
	}
	if tree, err := repo.Snapshot(); repo.Read(tree, "a") != "mine" {
		t.Fatal("the edit is missing", err)
	}
}

func TestSnapshotOfALargeRepositoryHoldsEveryKindOfEdit(t *testing.T) {
	dir := t.TempDir()
	write := func(name, content string) error { return os.WriteFile(dir+"/"+name, []byte(content), 0o644) }
	repo, err := Init(dir)
	for i := range largeIndex / 200 {
		err = cmp.Or(err, write(fmt.Sprintf("%0200d", i), ""))
	}
	if err = cmp.Or(err, write("edited", "old"), write("deleted", "old"), write(".gitignore", "ignored\n")); err != nil {
		t.Fatal(err)
	}
	defer repo.Close()
	_, err = repo.git.Run("add", ".")
	if err := cmp.Or(err, write("edited", "mine"), write("added", "mine"), write("ignored", "mine"), os.Remove(dir+"/deleted")); err != nil {
		t.Fatal(err)
	}
	tree, err := repo.Snapshot()
	for file, want := range map[string]string{"edited": "mine", "added": "mine", "deleted": "", "ignored": ""} {
		if got := repo.Read(tree, file); err != nil || got != want {
			t.Errorf("%s holds %q, want %q; error: %v", file, got, want, err)
		}
	}
}
