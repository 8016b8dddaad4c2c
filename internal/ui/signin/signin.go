// Package signin keeps who may use a project's page. It stores only hashes, so reading its file signs nobody in.
package signin

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/conductor/conductor/internal/base/lazy"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/record"
)

// Lasts is how long a token is good for.
const Lasts = 30 * 24 * time.Hour

// Tokens are the sign-in tokens of one project.
type Tokens struct{ Project string }

const (
	tokensFile = layout.Root + "/.aidlc-sign-ins"
	rootFile   = layout.Root + "/.aidlc-page-path"
)

// Root is the path below which a project's page lies. A browser sends a cookie to every port of a host, but only for
// its path. So the path is one that no other server can guess.
func Root(project string) string {
	if known, found := roots.Load(project); found {
		return known.(string)
	}
	made := "/" + strings.ToLower(rand.Text()[:20])
	if stored, _ := os.ReadFile(filepath.Join(project, rootFile)); validRoot().Match(stored) {
		made = string(stored)
	} else {
		_ = record.WritePrivate(project, rootFile, []byte(made)) // Without the file, a sign-in lasts only as long as this process.
	}
	known, _ := roots.LoadOrStore(project, made)
	return known.(string)
}

var (
	roots     sync.Map
	validRoot = lazy.MustCompile(`^/[a-z2-7]{20}$`)
)

// hash ties a token to the root, so that none counts whose cookie was for all paths.
func (t Tokens) hash(token string) string { return text.HashOf(Root(t.Project) + token) }

// good returns the lines, "HASH END", of the tokens that have not expired.
func (t Tokens) good(now time.Time) (lines string) {
	data, _ := os.ReadFile(filepath.Join(t.Project, tokensFile)) // Without the file, nobody is signed in.
	for line := range strings.Lines(string(data)) {
		_, written, _ := strings.Cut(strings.TrimSpace(line), " ")
		if end, _ := strconv.ParseInt(written, 10, 64); end > now.Unix() {
			lines += line
		}
	}
	return lines
}

// Issue returns a new token.
func (t Tokens) Issue(now time.Time) (string, error) {
	token := rand.Text()
	return token, record.WritePrivate(t.Project, tokensFile, fmt.Appendf([]byte(t.good(now)), "%s %d\n", t.hash(token), now.Add(Lasts).Unix()))
}

// Admit reports whether a token is good.
func (t Tokens) Admit(token string, now time.Time) bool {
	return strings.Contains(t.good(now), t.hash(token))
}

// Revoke ends every sign-in and every link, at once.
func (t Tokens) Revoke() error {
	if err := os.Remove(filepath.Join(t.Project, tokensFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
