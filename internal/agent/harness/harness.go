// Package harness describes the agent CLIs that Conductor knows: how each is found, called and understood.
// Package launch runs them.
//
// To add a CLI, write one file with a [CLI] value, list it in [Known], and run the conformance suite.
package harness

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/conductor/conductor/internal/base/hosts"
	"github.com/conductor/conductor/internal/base/text"
)

// CLI describes an agent program that Conductor knows.
type CLI struct {
	Name, Program string
	// Install and Login tell a person how to get the program, and how to sign in.
	Install, Login string
	// Keys are the variables that pay by API key.
	Keys []string
	// Withheld names the variables that it sets for the programs that it starts. No agent inherits them.
	Withheld []string
	// Marks are the variables by which a shell can be told to be one that the program has started.
	Marks []string
	// Logins lists the files of the user's own login, which all agents share.
	Logins func(home string) []LoginFile
	// Prepare returns the arguments and variables of a call, and may write to its state folder.
	Prepare func(c *Call) (args, env []string, err error)
	// Hosts returns those of its model and its login, for a call that has been prepared.
	Hosts func(c *Call) hosts.List
	// Cloud, if set, returns the prefixes of the variables of the cloud through which it is set to reach its model.
	Cloud func(c *Call) []string
	// Read takes one line of the program's standard output. A nil Read means that the program speaks ACP.
	Read func(line []byte, s Session)
	// ReadLog, if set, takes each line of its standard error.
	ReadLog func(line []byte, s Session)
}

// LoginFile is a file of the user's that every agent's state folder links to.
type LoginFile struct {
	Path string
	// Link is where the CLI looks for the file, relative to the state folder.
	Link string
}

// Known are the built-in harnesses, in the order in which one is chosen when none is set.
var Known = []*CLI{
	claude,
	codex,
	opencode,
	gemini,
	kiro,
}

// Names lists the names of the built-in harnesses.
func Names() []string {
	var names []string
	for _, cli := range Known {
		names = append(names, cli.Name)
	}
	return names
}

// Find returns the built-in harness with a name, or nil.
func Find(name string) *CLI {
	if at := slices.IndexFunc(Known, func(c *CLI) bool { return c.Name == name }); at >= 0 {
		return Known[at]
	}
	return nil
}

// Installed returns the built-in harnesses whose programs are on PATH.
func Installed() []*CLI {
	return slices.DeleteFunc(slices.Clone(Known), func(c *CLI) bool {
		_, err := exec.LookPath(c.Program)
		return err != nil
	})
}

// Payment says what will pay for the CLI's work: a key, a login, or as far as can be seen nothing.
func (c *CLI) Payment() (how string, found bool) {
	for _, key := range c.Keys {
		if os.Getenv(key) != "" {
			return "the key in " + key + " pays", true
		}
	}
	home, _ := os.UserHomeDir()
	for _, login := range c.Logins(home) {
		if _, err := os.Stat(login.Path); err == nil {
			return "your login pays", true
		}
	}
	return "no key or login file found; " + c.Login, false
}

// Needs reports whether the CLI, as the user has set it up, reaches a model with the help of a variable.
func (c *CLI) Needs(model, variable string) bool {
	if slices.Contains(c.Keys, variable) {
		return true
	}
	home, _ := os.UserHomeDir()
	begins := func(prefix string) bool { return strings.HasPrefix(variable, prefix) }
	return c.Cloud != nil && slices.ContainsFunc(c.Cloud(&Call{Model: model, Env: os.Environ(), Home: home}), begins)
}

// Version asks the installed program for its version.
func (c *CLI) Version(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	out, err := exec.CommandContext(ctx, c.Program, "--version").Output()
	if err != nil {
		return "it does not start (" + err.Error() + ")"
	}
	return text.Clip(string(out), 60)
}
