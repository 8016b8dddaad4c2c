package source

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type testRepo struct {
	*Repo
	t *testing.T
}

func newRepo(t *testing.T) testRepo {
	repo, err := Init(t.TempDir())
	must(t, err)
	t.Cleanup(repo.Close)
	return testRepo{repo, t}
}

func (r testRepo) path(file string) string { return filepath.Join(r.git.Dir, file) }

func (r testRepo) write(file, content string) {
	r.t.Helper()
	must(r.t, os.WriteFile(r.path(file), []byte(content), 0o644))
}

func (r testRepo) run(args ...string) {
	r.t.Helper()
	_, err := r.git.Run(args...)
	must(r.t, err)
}

// Git's clock counts seconds, so it tells such an edit only by the age of its index.
func TestSnapshotHoldsAnEditOfTheSameSizeAndSecond(t *testing.T) {
	repo := newRepo(t)
	then := time.Now().Add(-time.Hour)
	backdate := func(file string) { must(t, os.Chtimes(file, then, then)) }
	repo.write("a", "five")
	backdate(repo.path("a"))
	repo.run("config", "core.trustctime", "false")
	repo.run("add", "a")
	repo.write("a", "mine")
	backdate(repo.path("a"))
	backdate(repo.index)

	tree, err := repo.Snapshot()
	must(t, err)
	if repo.Read(tree, "a") != "mine" {
		t.Fatal("the edit is missing")
	}
}

func TestSnapshotOfALargeRepositoryHoldsEveryKindOfEdit(t *testing.T) {
	repo := newRepo(t)
	for i := range largeIndex / 200 {
		repo.write(fmt.Sprintf("%0200d", i), "")
	}
	repo.write("edited", "old")
	repo.write("deleted", "old")
	repo.write(".gitignore", "ignored\n")
	repo.run("add", ".")
	repo.write("edited", "mine")
	repo.write("added", "mine")
	repo.write("ignored", "mine")
	must(t, os.Remove(repo.path("deleted")))

	tree, err := repo.Snapshot()
	must(t, err)
	for file, want := range map[string]string{"edited": "mine", "added": "mine", "deleted": "", "ignored": ""} {
		if got := repo.Read(tree, file); got != want {
			t.Errorf("%s holds %q, want %q", file, got, want)
		}
	}
}
