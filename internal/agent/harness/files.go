package harness

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/subosito/gotenv"
	"github.com/tailscale/hujson"

	"github.com/conductor/conductor/internal/agent/instructions"
	"github.com/conductor/conductor/internal/agent/mcp"
	"github.com/conductor/conductor/internal/base/text"
)

// read returns one of the user's files as text. A missing one is empty.
func (c *Call) read(file string) ([]byte, error) {
	data, err := os.ReadFile(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("%w; make that file readable, or remove it", err)
	case c.Withholds != nil && c.Withholds(file):
		return nil, fmt.Errorf("%s is needed to reach the model, but effects.paths keeps it from agents; "+
			"take it out there, or give the harness a key of its own in its env", file)
	}
	return []byte(text.Decode(data)), nil
}

// readJSON fills a value from one of the user's settings files, if they have it.
func (c *Call) readJSON(file string, value any) error {
	data, err := c.read(file)
	if err != nil {
		return err
	}
	return decodeJSON(file, data, value)
}

// decodeJSON allows comments, as the CLIs do. A field of another shape than the one that is asked for stays empty.
func decodeJSON(name string, data []byte, value any) error {
	if strings.TrimSpace(string(data)) == "" {
		return nil
	}
	plain, err := hujson.Standardize(data)
	if err != nil {
		return fmt.Errorf("%s is no JSON (%w); correct it", name, err)
	}
	_ = json.Unmarshal(plain, value)
	return nil
}

// addVariables gives a CLI those of a .env file that are wanted, and that it does not have yet.
func (p *Plan) addVariables(c *Call, file string, wanted func(name string) bool) {
	data, _ := c.read(file) // Such a file is not only the CLI's, and may well be kept from agents.
	variables := gotenv.Parse(bytes.NewReader(data))
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if wanted(name) && p.getenv(c, name) == "" {
			p.Env = append(p.Env, name+"="+variables[name])
		}
	}
}

func encodeJSON(value any) []byte {
	data, _ := json.Marshal(value) // Settings hold nothing that JSON cannot.
	return data
}

// An object is settings of which only some keys are known here.
type object map[string]json.RawMessage

// merge lays other settings over these, at any depth.
func (o object) merge(over object) {
	for key, value := range over {
		var old, updated object
		if json.Unmarshal(o[key], &old) == nil && json.Unmarshal(value, &updated) == nil && old != nil {
			old.merge(updated)
			value = encodeJSON(old)
		}
		o[key] = value
	}
}

// absolute reads a path from a settings file in a folder.
func (c *Call) absolute(path, folder string) string {
	if rest, found := strings.CutPrefix(path, "~/"); found {
		return filepath.Join(c.Home, rest)
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(folder, path)
}

// inProject returns the paths of some files in the user's checkout, if that is on this machine.
func (c *Call) inProject(names ...string) (files []string) {
	for _, name := range names {
		if c.Project != "" {
			files = append(files, filepath.Join(c.Project, name))
		}
	}
	return files
}

// fromTopDown is inProject for files that also count in the folders above the project, up to the top of its repository.
func (c *Call) fromTopDown(names ...string) (files []string) {
	if c.Repository == "" {
		return c.inProject(names...)
	}
	below, _ := filepath.Rel(c.Repository, c.Project) // One holds the other.
	for _, folder := range instructions.FoldersDownTo(below) {
		for _, name := range names {
			files = append(files, filepath.Join(c.Repository, folder, name))
		}
	}
	return files
}

// serversIn reads files of the form of .mcp.json. A later one wins, and one that cannot be read defines nothing.
func (c *Call) serversIn(files ...string) mcp.Servers {
	var all mcp.File
	for _, file := range files {
		_ = c.readJSON(file, &all)
	}
	return all.Servers()
}

// DefinedServers returns the MCP servers of the project's .mcp.json, and then those of each CLI, the given one first.
func DefinedServers(c *Call, first *CLI) ([]mcp.Servers, error) {
	var project mcp.File
	for _, file := range c.fromTopDown(".mcp.json") {
		if err := c.readJSON(file, &project); err != nil {
			return nil, err
		}
	}
	sources := []mcp.Servers{project.Servers()}
	for _, cli := range append([]*CLI{first}, Known...) {
		if cli != nil && cli.Servers != nil {
			sources = append(sources, cli.Servers(c))
		}
	}
	return sources, nil
}
