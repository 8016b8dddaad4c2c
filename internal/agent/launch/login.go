package launch

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/conductor/conductor/internal/agent/harness"
	"github.com/conductor/conductor/internal/base/stamp"
)

const maxLoginFile = 1 << 20

// linkLogins links the user's login files into the agent's state folder, so that all agents refresh one token.
// It returns those that exist.
func (a *Agent) linkLogins(logins []harness.LoginFile) (linked []harness.LoginFile) {
	for _, login := range logins {
		if !stamp.Of(login.Path).Exists() {
			continue
		}
		link := filepath.Join(a.State, login.Link)
		// If either fails, the CLI says that it has no login.
		_ = os.MkdirAll(filepath.Dir(link), 0o700)
		_ = os.Symlink(login.Path, link)
		linked = append(linked, login)
	}
	return linked
}

// saveLogins writes a new token back to the user's file, if the CLI has replaced a link with a file of its own.
func (a *Agent) saveLogins(logins []harness.LoginFile) {
	state, err := os.OpenRoot(a.State)
	if err != nil {
		return
	}
	defer state.Close()
	for _, login := range logins {
		info, err := state.Lstat(login.Link)
		if err != nil || !info.Mode().IsRegular() || info.Size() > maxLoginFile {
			continue
		}
		// The file is overwritten, not replaced, since the sandboxes of running agents know it by its inode.
		if fresh, err := state.ReadFile(login.Link); err == nil && json.Valid(fresh) {
			_ = os.WriteFile(login.Path, fresh, 0o600)
		}
	}
}
