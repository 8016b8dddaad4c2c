package login

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/conductor/conductor/internal/base/durable"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
)

const (
	lookEvery  = 20 * time.Millisecond
	renewTakes = 90 * time.Second
)

// A Lender lends one login to one agent.
type Lender struct {
	File
	// Dir is the folder in which all workers of the machine take turns. No step reaches it.
	Dir string
	// Run runs the file's [Renewal] in a state folder, until it ends or ctx does. Its error has the CLI's last words.
	Run func(ctx context.Context, state string) error

	lent string // The access token that the agent has.
}

// ErrNotRenewed means that the login has run out, and that its provider has given no new token.
var ErrNotRenewed = errors.New("the login has run out, and could not be renewed")

// Lend returns the content of an agent's file, or nil if the user has none. It first renews a token that is due,
// or that the provider has refused. It reports whether the token differs from the one that it has lent before.
func (l *Lender) Lend(ctx context.Context, refused bool) (content []byte, isNew bool, err error) {
	stale := func(users login) bool {
		return users.due(time.Now()) || refused && users.refresh() != "" && users.access() == l.lent
	}
	users, err := l.read()
	if err == nil && (stale(users) || stamp.Of(l.state()).Exists()) {
		users, err = l.renewInTurn(ctx, stale, refused)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, err
	}
	isNew = users.access() != l.lent
	l.lent = users.access()
	return users.lent(time.Now()), isNew, nil
}

// Lent is the access token that the agent has.
func (l *Lender) Lent() string { return l.lent }

// Exists reports whether the user has such a login.
func (f File) Exists() bool {
	_, err := f.read()
	return err == nil
}

func (f File) read() (login, error) {
	if f.Keychain != nil {
		if content, err := exec.Command(f.Keychain[0], f.Keychain[1:]...).Output(); err == nil {
			return f.parse(content), nil
		}
	}
	const writeTakes = time.Second // The user's own CLI may be half way through the file.
	for began := time.Now(); ; time.Sleep(lookEvery) {
		content, err := os.ReadFile(f.Path)
		if whole := []byte(text.Decode(content)); err != nil || json.Valid(whole) || time.Since(began) > writeTakes {
			return f.parse(whole), err
		}
	}
}

func (l *Lender) state() string { return filepath.Join(l.Dir, text.Digest(l.Path, l.Within)) }

// cliState is the folder that a renewal's CLI gets. It lies within the renewal's own, since Claude Code keeps a lock beside its
// folder. That lock may outlast a CLI that is stopped, and would hold up the next renewal.
func (l *Lender) cliState() string { return filepath.Join(l.state(), "cli") }

// spentFile holds the hash of the refresh token that a renewal has started from.
const spentFile = "spent"

func (l *Lender) renewInTurn(ctx context.Context, stale func(login) bool, refused bool) (users login, err error) {
	if err := os.MkdirAll(l.Dir, 0o700); err != nil {
		return users, err
	}
	turn := flock.New(filepath.Join(l.Dir, text.Digest(l.Path)+".lock"))
	if _, err := turn.TryLockContext(ctx, lookEvery); err != nil {
		return users, err
	}
	defer turn.Close()
	// A worker that was killed may have left the only token that works.
	if users, err = l.takeRenewed(); err != nil || !stale(users) {
		return users, err
	}
	said := l.renew(ctx, users)
	before := users
	if users, err = l.takeRenewed(); err == nil && users.access() == before.access() && (refused && l.lent == users.access() || !users.expires().After(time.Now())) {
		return users, fmt.Errorf("%w: %w", ErrNotRenewed, said)
	}
	return users, err
}

// renew runs the CLI until it has stored a new token. It is not cancelled, since the old one may be spent by then.
func (l *Lender) renew(ctx context.Context, users login) error {
	files := map[string]string{spentFile: text.HashOf(users.refresh()), l.Place: string(users.runOut())}
	maps.Copy(files, l.Renewal.Files)
	for name, content := range files {
		file := filepath.Join(l.cliState(), name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(content), 0o600)); err != nil {
			return err
		}
	}
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), renewTakes)
	defer stop()
	ended := make(chan error, 1)
	go func() { ended <- l.Run(ctx, l.cliState()) }()
	for ticks := time.Tick(lookEvery); ; {
		select {
		case err := <-ended:
			return cmp.Or(err, errors.New("its CLI has stored no new token"))
		case <-ticks:
		}
		if _, done := l.renewedLogin(); done {
			stop()
		}
	}
}

func (l *Lender) renewedLogin() (_ login, done bool) {
	content, _ := os.ReadFile(filepath.Join(l.cliState(), l.Place)) // It is missing unless a renewal has begun.
	renewed := l.parse(content)
	return renewed, renewed.access() != "" && renewed.access() != endedJWT
}

// takeRenewed carries a renewal's token to the user's file, unless that has another login by now, and returns what the file holds.
func (l *Lender) takeRenewed() (login, error) {
	users, err := l.read()
	if err != nil || len(users.tokens) == 0 {
		return users, err // The renewal's token stays until the file can be read again.
	}
	spent, _ := os.ReadFile(filepath.Join(l.cliState(), spentFile))
	// The user's own CLI blanks its file when it finds its token spent.
	isSame := string(spent) == text.HashOf(users.refresh()) || users.refresh() == "" && users.access() == ""
	if renewed, done := l.renewedLogin(); done && isSame {
		content := users.withRenewed(renewed, time.Now().UTC())
		if err := replace(l.Path, content); err != nil {
			return users, fmt.Errorf("a new token cannot be stored: %w; let that file be written", err)
		}
		users = l.parse(content)
	}
	return users, os.RemoveAll(l.state())
}

// replace writes a file in one step if it can. One that is mounted by itself, as in a container, can only be overwritten.
func replace(file string, content []byte) error {
	if target, err := filepath.EvalSymlinks(file); err == nil && durable.Replace(target, content, 0o600) == nil {
		return nil
	}
	return os.WriteFile(file, content, 0o600)
}
