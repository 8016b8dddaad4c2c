package harness

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/stamp"
)

// shareLogins links the user's login files into the agent's state folder, so that all agents refresh one token.
// A CLI that replaces the link with a file has its new token written back by the function returned.
func (c *Call) shareLogins(logins []Shared) (writeBack func()) {
	logins = slices.DeleteFunc(logins, func(login Shared) bool { return !stamp.Of(login.Real).Exists() })
	for _, login := range logins {
		link := filepath.Join(c.State, login.InState)
		// If either fails, the CLI says that it has no login.
		_ = os.MkdirAll(filepath.Dir(link), 0o700)
		_ = os.Symlink(login.Real, link)
		if c.Spec.Policy != nil {
			c.Spec.Policy.Write = append(c.Spec.Policy.Write, login.Real)
		}
	}
	return func() {
		root, err := os.OpenRoot(c.State)
		if err != nil {
			return
		}
		defer root.Close()
		for _, login := range logins {
			if info, err := root.Lstat(login.InState); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
				continue
			}
			// In place, since the sandboxes of running agents know the file by its inode.
			if fresh, err := root.ReadFile(login.InState); err == nil && json.Valid(fresh) {
				_ = os.WriteFile(login.Real, fresh, 0o600)
			}
		}
	}
}

// writeState puts a file into the agent's state folder.
func (c *Call) writeState(name string, content []byte) error {
	file := filepath.Join(c.State, name)
	return cmp.Or(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, content, 0o600))
}

// copyState gives the agent a copy of one of the user's settings files, if there is one.
func (c *Call) copyState(from, name string) error {
	content, err := os.ReadFile(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return cmp.Or(err, c.writeState(name, content))
}

// withModel adds the model's flag, and then the user's own arguments.
func (c *Call) withModel(flag string, args ...string) []string {
	if c.Model != "" {
		args = append(args, flag, c.Model)
	}
	return append(args, c.Definition.Args...)
}

// getenv looks a variable up as the agent will see it.
func (c *Call) getenv(name string) (value string) {
	for _, pair := range slices.Concat(c.Spec.Env, c.Definition.Env) {
		if found, ok := strings.CutPrefix(pair, name+"="); ok {
			value = found
		}
	}
	return value
}

// onMac is true where the CLIs keep their logins in the Keychain, and must bring their own sandboxes.
const onMac = runtime.GOOS == "darwin"
