package harness

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// Call is what a CLI is told of one run.
type Call struct {
	Model string
	// Args are the user's own additions to the command line.
	Args []string
	// Dir is the folder that the agent works in, and Env the variables that it gets anyway.
	Dir string
	Env []string
	// State is an empty folder for the CLI's own files, and Home the user's real home.
	State, Home string
	// OwnSandbox asks for the CLI's own sandbox, where there is no other.
	OwnSandbox bool
}

// writeState puts a file into the agent's state folder.
func (c *Call) writeState(name string, content []byte) error {
	file := filepath.Join(c.State, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return os.WriteFile(file, content, 0o600)
}

// copyState gives the agent a copy of one of the user's settings files, if there is one.
func (c *Call) copyState(from, name string) error {
	content, err := os.ReadFile(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return c.writeState(name, content)
}

// withModel adds the model's flag, and then the user's own arguments.
func (c *Call) withModel(flag string, args ...string) []string {
	if c.Model != "" {
		args = append(args, flag, c.Model)
	}
	return append(args, c.Args...)
}

// getenv looks a variable up as the agent will see it.
func (c *Call) getenv(name string) (value string) {
	for _, pair := range c.Env {
		if found, ok := strings.CutPrefix(pair, name+"="); ok {
			value = found
		}
	}
	return value
}

// onMac is true where the CLIs keep their logins in the Keychain, and must bring their own sandboxes.
const onMac = runtime.GOOS == "darwin"

func dataHome(home string) string {
	return cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share"))
}
