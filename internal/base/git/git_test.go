package git

import (
	"errors"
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

func TestGitReadsTheObjectsThatWeWrite(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			repo := Repo{Dir: t.TempDir()}
			_, err := repo.Run("init", "--bare", "--object-format="+format)
			must(t, err)
			objects := Objects{Dir: repo.Dir + "/objects", SHA256: format == "sha256"}
			blob, err := objects.Write("blob", []byte("text\n"))
			must(t, err)
			folder, err := objects.WriteTree(Tree{"file": {File, blob}})
			must(t, err)
			top, err := objects.WriteTree(Tree{"a": {Folder, folder}, "a.txt": {File, blob}})
			must(t, err)
			commit, err := objects.Commit(top, "Add a", time.Unix(0, 0))
			must(t, err)
			_, err = repo.Run("fsck", "--strict", commit)
			must(t, err)

			reader := repo.NewReader()
			defer reader.Close()
			for _, revision := range []string{"refs/heads/missing", "", commit + ":release notes 2.md", "a\n" + blob} {
				if _, _, err := reader.Read(revision); !errors.Is(err, ErrMissing) {
					t.Errorf("%q gives %v", revision, err)
				}
			}
			id, body, err := reader.Read(blob)
			must(t, err)
			if id != blob || string(body) != "text\n" {
				t.Errorf("read %s as %q", id, body)
			}
		})
	}
}

func TestOnlyAUnionMergesAConflict(t *testing.T) {
	_, clean, err := MergeText("base", "ours", "theirs", false)
	must(t, err)
	if clean {
		t.Error("a conflict was called clean")
	}
	merged, clean, err := MergeText("base", "ours", "theirs", true)
	must(t, err)
	if !clean || merged != "ours\ntheirs\n" {
		t.Errorf("the union is %q", merged)
	}
}
