package source

import (
	"cmp"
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
