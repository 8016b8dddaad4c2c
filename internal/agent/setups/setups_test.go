package setups

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func save(t *testing.T, s Store, recipe, lock string) *Result {
	r, err := s.Begin()
	must(t, err)
	r.Record = Record{Recipe: recipe, Inputs: map[string]string{"lock": lock}}
	must(t, r.Save())
	return r
}

func lockIs(digest string) Digests {
	return func([]string) map[string]string { return map[string]string{"lock": digest} }
}

func TestAResultIsFoundByItsRecipeAndInputs(t *testing.T) {
	s := Store{Dir: t.TempDir()}
	old := save(t, s, "npm ci", "1")
	old.Release()
	save(t, s, "npm ci", "2").Release()
	found, _ := s.Find("npm ci", lockIs("1"))
	if found == nil || found.Dir != old.Dir {
		t.Fatalf("found %+v", found)
	}
	found.Release()
	if found, likely := s.Find("npm ci", lockIs("3")); found != nil || !slices.Equal(likely, []string{"lock"}) {
		t.Errorf("for other inputs: %+v, %q", found, likely)
	}
	if found, _ := s.Find("yarn", lockIs("1")); found != nil {
		t.Errorf("for another recipe: %+v", found)
	}
	s.Forget()
	if found := s.Latest("npm ci"); found != nil {
		t.Errorf("after all was forgotten: %+v", found)
	}
}

func TestOnlyResultsThatNobodyUsesAreRemoved(t *testing.T) {
	s := Store{Dir: t.TempDir()}
	held, idle, fresh := save(t, s, "a", "1"), save(t, s, "a", "2"), save(t, s, "a", "3")
	defer held.Release()
	unsaved, err := s.Begin()
	must(t, err)
	defer unsaved.Release()
	abandoned, err := s.Begin()
	must(t, err)
	for _, r := range []*Result{held, idle} {
		must(t, os.Chtimes(r.recordFile(), time.Time{}, time.Now().Add(-2*maxIdle)))
	}
	for _, r := range []*Result{idle, fresh, abandoned} {
		r.Release()
	}
	s.Prune()
	want := []string{held.Dir, fresh.Dir, unsaved.Dir}
	if got := s.latestFirst(); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("left: %q, of which %q should be", got, want)
	}
	for range 2 * maxResults {
		save(t, s, "b", "1").Release()
	}
	if got := len(s.latestFirst()); got != maxResults+2 {
		t.Errorf("%d results are kept", got)
	}
}

func TestOneRunsARecipeAtATime(t *testing.T) {
	s, inputs := Store{Dir: t.TempDir()}, map[string]string{"lock": "1"}
	done, err := s.Turn(t.Context(), "a", inputs)
	must(t, err)
	impatient, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if _, err := s.Turn(impatient, "a", inputs); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a second turn: %v", err)
	}
	done()
	done, err = s.Turn(t.Context(), "a", inputs)
	must(t, err)
	done()
}

func TestCopyFollowsNoLink(t *testing.T) {
	from, to, outside := t.TempDir(), t.TempDir(), t.TempDir()
	must(t, os.Mkdir(from+"/deps", 0o700))
	must(t, os.WriteFile(from+"/deps/tool", []byte("new"), 0o755))
	must(t, os.Chtimes(from+"/deps/tool", time.Time{}, time.Unix(1000, 0)))
	must(t, os.Symlink(outside, from+"/link"))
	must(t, os.WriteFile(from+"/left-out", nil, 0o600))
	must(t, os.Symlink(outside, to+"/deps"))
	must(t, Copy(from, to, "left-out"))

	info, err := os.Stat(to + "/deps/tool")
	must(t, err)
	target, _ := os.Readlink(to + "/link")
	escaped, _ := filepath.Glob(outside + "/*")
	copied, _ := filepath.Glob(to + "/*")
	if info.Mode()&0o100 == 0 || info.ModTime().Unix() != 1000 || target != outside || escaped != nil || len(copied) != 2 {
		t.Errorf("%v %v %s %q %q", info.Mode(), info.ModTime(), target, escaped, copied)
	}
}
