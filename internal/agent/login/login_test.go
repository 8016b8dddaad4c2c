package login

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"testing"
	"time"
)

func token(secret string, expires int64) string {
	return fmt.Sprintf(`{"Secret":%q,"Expires":%d}`, secret, expires)
}

func parse(content []byte) Tokens {
	var t struct {
		Secret  string
		Expires int64
	}
	_ = json.Unmarshal(content, &t)
	return Tokens{"one": {t.Secret, time.Unix(t.Expires, 0)}}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// write makes a file whose writer has long finished.
func write(t *testing.T, file, content string) {
	t.Helper()
	must(t, os.WriteFile(file, []byte(content), 0o600))
	must(t, os.Chtimes(file, time.Time{}, time.Unix(1, 0)))
}

func holds(t *testing.T, file, want string) {
	t.Helper()
	if got, _ := os.ReadFile(file); string(got) != want {
		t.Errorf("%s holds %q, not %q", file, got, want)
	}
}

func join(t *testing.T, dir string) *Share {
	share, err := Join(dir+"/logins", t.TempDir(), File{Path: dir + "/auth.json", Link: "auth.json", Parse: parse, Spends: "one"})
	must(t, err)
	t.Cleanup(func() { _ = share.members.Close() })
	return share
}

func start(t *testing.T, content string) (dir string, share *Share) {
	dir = t.TempDir()
	write(t, dir+"/auth.json", content)
	return dir, join(t, dir)
}

func TestWhichContentBothFilesGet(t *testing.T) {
	first, newer, newest, older, blank := token("a", 10), token("b", 20), token("c", 30), token("z", 5), token("", 0)
	for name, c := range map[string]struct{ users, shared, want string }{
		"an agent refreshes":             {first, newer, newer},
		"an agent blanks it":             {first, blank, first},
		"an agent blanks it, dated":      {first, token("", 99), first},
		"an agent empties it":            {first, "", first},
		"an agent writes an older token": {first, older, first},
		"the user refreshes":             {newer, first, newer},
		"the user logs out":              {blank, first, blank},
		"the user changes the account":   {older, first, older},
		"the user loses the race":        {blank, newer, newer},
		"an agent loses the race":        {newer, blank, newer},
		"both refresh, the user last":    {newest, newer, newest},
		"both refresh, an agent last":    {newer, newest, newest},
		"an older token after a logout":  {blank, older, blank},
	} {
		t.Run(name, func(t *testing.T) {
			_, share := start(t, first)
			write(t, share.Path, c.users)
			write(t, share.Copy(), c.shared)
			must(t, share.Sync())
			holds(t, share.Path, c.want)
			holds(t, share.Copy(), c.want)
		})
	}
}

func TestAFileThatIsBeingWrittenIsLeftAlone(t *testing.T) {
	_, share := start(t, token("a", 10))
	must(t, os.WriteFile(share.Copy(), []byte(`{"Sec`), 0o600))
	must(t, share.Sync())
	holds(t, share.Copy(), `{"Sec`)
	holds(t, share.Path, token("a", 10))
}

func TestALinkInPlaceOfTheCopyLeadsNowhere(t *testing.T) {
	dir, share := start(t, token("a", 10))
	write(t, dir+"/other", token("b", 20))
	must(t, os.Remove(share.Copy()))
	must(t, os.Symlink(dir+"/other", share.Copy()))
	must(t, share.Sync())
	holds(t, dir+"/other", token("b", 20))
	holds(t, share.Path, token("a", 10))
	holds(t, share.Copy(), token("a", 10))
}

func TestAPrivateFileIsAdoptedOnlyIfItIsNewer(t *testing.T) {
	_, share := start(t, token("a", 10))
	for _, content := range []string{token("b", 20), token("", 0), token("a", 10)} {
		must(t, os.Remove(share.state+"/auth.json"))
		write(t, share.state+"/auth.json", content)
		must(t, share.Relink())
		holds(t, share.state+"/auth.json", token("b", 20))
		holds(t, share.Path, token("b", 20))
	}
}

func TestATokenOutlivesAKilledWorker(t *testing.T) {
	dir, share := start(t, token("a", 10))
	write(t, share.Copy(), token("b", 20))
	join(t, dir)
	holds(t, share.Path, token("b", 20))
}

func TestTheLastToLeaveRemovesTheCopy(t *testing.T) {
	dir, first := start(t, token("a", 10))
	second := join(t, dir)
	first.Leave()
	holds(t, first.Copy(), token("a", 10))
	second.Leave()
	holds(t, first.Copy(), "")
	holds(t, first.agreedFile(), "")
}

func TestOthersWaitWhileOneRefreshes(t *testing.T) {
	dir, first := start(t, token("a", 10))
	second := join(t, dir)
	stop, err := first.Keep(t.Context(), nil)
	must(t, err)
	defer stop()
	brief, cancel := context.WithTimeout(t.Context(), syncEvery/10)
	defer cancel()
	if _, err := second.Keep(brief, nil); err == nil {
		t.Fatal("a second agent has started with a token that is due")
	}
	write(t, first.Copy(), token("b", 20))
	stopSecond, err := second.Keep(t.Context(), nil)
	must(t, err)
	stopSecond()
	holds(t, first.Path, token("b", 20))
}
