package login

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A provider takes each of its refresh tokens once. Its CLI blanks the file of a refresh that has failed.
type provider struct {
	file, dir string
	mu        sync.Mutex
	refreshes int
}

func contentOf(number int, expires time.Time) string {
	return fmt.Sprintf(`{"own":{"access":"access-%d","refresh":"refresh-%[1]d","expires":%d,"plan":"max"},"other":{"refresh":"other's"}}`, number, expires.UnixMilli())
}

func newProvider(t *testing.T, expires time.Time) *provider {
	p := &provider{file: t.TempDir() + "/auth.json", dir: t.TempDir()}
	must(t, os.WriteFile(p.file, []byte("\ufeff"+contentOf(0, expires)), 0o600))
	return p
}

func (p *provider) run(ctx context.Context, state string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	given, _ := os.ReadFile(state + "/auth.json")
	if !strings.Contains(string(given), fmt.Sprintf(`"refresh-%d"`, p.refreshes)) {
		return errors.Join(errors.New("that token is spent"), os.WriteFile(state+"/auth.json", []byte(`{"own":{"access":"","refresh":""}}`), 0o600))
	}
	p.refreshes++
	err := os.WriteFile(state+"/auth.json", []byte(contentOf(p.refreshes, time.Now().Add(time.Hour))), 0o600)
	<-ctx.Done() // A CLI goes on trying to reach its model.
	return err
}

func (p *provider) lender() *Lender {
	form := Form{Within: "own", Access: "access", Refresh: "refresh", Expires: "expires"}
	return &Lender{File: File{Path: p.file, Place: "auth.json", Form: form}, Dir: p.dir, Run: p.run}
}

func (p *provider) has(t *testing.T, parts ...string) {
	t.Helper()
	content, _ := os.ReadFile(p.file)
	for _, part := range parts {
		if !strings.Contains(string(content), part) {
			t.Errorf("%s is missing from %s", part, content)
		}
	}
}

func TestAnAgentGetsTheAccessTokenAndNoOther(t *testing.T) {
	p := newProvider(t, time.Now().Add(time.Hour))
	content, _, err := p.lender().Lend(t.Context(), false)
	must(t, err)
	if got := string(content); !strings.Contains(got, "access-0") || !strings.Contains(got, "max") || strings.Contains(got, "refresh-") || strings.Contains(got, "other") {
		t.Error(got)
	}
	must(t, os.Remove(p.file))
	if content, _, err := p.lender().Lend(t.Context(), false); content != nil || err != nil || p.refreshes != 0 {
		t.Errorf("after a logout: %s, %v", content, err)
	}
}

func TestAgentsThatStartTogetherCauseOneRefresh(t *testing.T) {
	p := newProvider(t, time.Now())
	var agents sync.WaitGroup
	for range 8 {
		agents.Go(func() {
			if content, _, err := p.lender().Lend(t.Context(), false); !strings.Contains(string(content), "access-1") {
				t.Errorf("%s, %v", content, err)
			}
		})
	}
	agents.Wait()
	p.has(t, "refresh-1", "other's")
}

func TestARefusedTokenIsRenewedOnceForAll(t *testing.T) {
	p := newProvider(t, time.Now().Add(time.Hour))
	first, second := p.lender(), p.lender()
	for _, refused := range []bool{false, true} {
		for _, l := range []*Lender{first, second} {
			if _, isNew, err := l.Lend(t.Context(), refused); !isNew || err != nil {
				t.Errorf("%t, %v", isNew, err)
			}
		}
	}
	if first.Lent() != "access-1" || second.Lent() != "access-1" {
		t.Error(first.Lent(), second.Lent())
	}
}

func TestAFailedRefreshLeavesTheUsersFile(t *testing.T) {
	p := newProvider(t, time.Now().Add(-time.Hour))
	p.refreshes = 5
	if _, _, err := p.lender().Lend(t.Context(), false); !errors.Is(err, ErrNotRenewed) || !strings.Contains(err.Error(), "spent") {
		t.Error(err)
	}
	p.has(t, "refresh-0")
}

func TestTheTokenOfAKilledWorkerReachesTheUser(t *testing.T) {
	const blanked = `{"own":{"access":"","refresh":"","expires":0}}`
	for users, want := range map[string]string{"": "refresh-1", contentOf(7, time.Now()): "refresh-8", blanked: "refresh-1"} {
		p := newProvider(t, time.Now())
		killed := p.lender()
		before, err := killed.read()
		must(t, err)
		_ = killed.renew(t.Context(), before)
		if users != "" { // The user has signed in again meanwhile, or their CLI has found its token spent.
			p.refreshes = 7
			must(t, os.WriteFile(p.file, []byte(users), 0o600))
		}
		_, _, err = p.lender().Lend(t.Context(), false)
		must(t, err)
		p.has(t, want)
	}
}

func TestANewTokenWaitsForAFileThatIsAway(t *testing.T) {
	p := newProvider(t, time.Now())
	l := p.lender()
	l.Run = func(ctx context.Context, state string) error {
		return errors.Join(os.Rename(p.file, p.file+".away"), p.run(ctx, state))
	}
	_, _, err := l.Lend(t.Context(), false)
	must(t, errors.Join(err, os.Rename(p.file+".away", p.file)))
	_, _, err = p.lender().Lend(t.Context(), false)
	must(t, err)
	p.has(t, "refresh-1")
}

func TestATokenThatStillHoldsIsLentWhileItsProviderIsDown(t *testing.T) {
	l := newProvider(t, time.Now().Add(4*time.Minute)).lender()
	l.Run = func(context.Context, string) error { return errors.New("down") }
	for range 2 {
		_, _, err := l.Lend(t.Context(), false)
		must(t, err)
	}
}

func TestALockThatAStoppedCLILeavesHoldsUpNoLaterRenewal(t *testing.T) {
	p := newProvider(t, time.Now().Add(-time.Hour))
	l := p.lender()
	l.Run = func(ctx context.Context, state string) error {
		if err := os.Mkdir(state+".lock", 0o700); err != nil {
			return err
		}
		return p.run(ctx, state)
	}
	for _, refused := range []bool{false, true} {
		_, _, err := l.Lend(t.Context(), refused)
		must(t, err)
	}
	p.has(t, "access-2")
}
