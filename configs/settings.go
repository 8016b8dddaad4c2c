// Package configs holds Conductor's settings and its built-in pack.
//
// [Load] reads the user's config folder, then conductor.yaml in a project, then CONDUCTOR_* variables.
// Each wins over the one before.
package configs

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

// FileName is the settings file of a project, and of the user's config folder.
const FileName = "conductor.yaml"

// Settings is conductor.yaml.
type Settings struct {
	// Harness is a built-in harness, or a key of Harnesses.
	Harness   string
	Harnesses map[string]Harness
	Agents    map[string]Agent
	// Fallback lists the harnesses that take a step while its own is limited or unusable.
	Fallback []string
	// Effort is how hard a model should think, in its CLI's own words.
	Effort    string
	WebSearch bool `mapstructure:"web_search"`
	// MCP names the servers that every agent may use. Servers holds those that a settings file has defined under any mcp key.
	MCP     []string
	Servers map[string]Server `mapstructure:"-"`
	// Prices are by the name of a model, or of a harness.
	Prices Prices
	// Pack is the folder of the lifecycle. Empty means the built-in one.
	Pack string
	// Scope is that of a new intent for which no flag names one. Empty leaves it to the request's words.
	Scope string
	// Repos names the repositories within the project that a new intent works in. Nil means all that belong to it.
	Repos []string
	// Stages changes stages of the pack, by their slugs.
	Stages  map[string]Stage
	Workers int
	// Timeout bounds one delegation, and Silence the time that an agent may print nothing.
	Timeout time.Duration
	Silence time.Duration
	// Patience is how long an outage is waited out, and how long a step that has begun waits for a limit to lift.
	Patience time.Duration
	Retries  int
	Setup    string
	Copy     []string
	Check    string
	// Land is "worktree", "branch" or "pr".
	Land  string
	Forge Forge
	// Forges take the place of Forge for the repositories within the project, by their folders.
	Forges map[string]Forge
	// Branch is the template for the name of the branch that is shipped.
	Branch string
	// CommitRecord puts the intent's folder of aidlc/ into the commits that are shipped.
	CommitRecord bool `mapstructure:"commit_record"`
	Protect      []string
	Budget       Budget
	Effects      Effects
	// Presence is "turn" or "strict".
	Presence string
	Sandbox  Sandbox
	Notify   []string
	// NATS is the URL of an outside bus, and Listen the address on which the embedded one takes workers.
	NATS   string
	Listen string
	Bus    Bus
	// Metrics is the address on which Prometheus metrics are served.
	Metrics string
	// Logs is "text" or "json".
	Logs string
}

// Harness defines an agent program, or adds to a built-in one.
type Harness struct {
	// Command is any program that takes the brief on stdin.
	Command []string
	// ACP is a program that speaks the Agent Client Protocol.
	ACP []string
	// Args are added to a built-in harness's command line.
	Args []string
	// Env holds NAME=value pairs.
	Env    []string
	Model  string
	Effort string
	// Reads names the project's instruction files that the program loads by itself, and so is not given again.
	Reads []string
}

// Agent overrides the settings for one agent. Its lists are pointers, so that it can be compared.
type Agent struct {
	Harness   string
	Model     string
	Effort    string
	WebSearch *bool `mapstructure:"web_search"`
	Fallback  *[]string
	// MCP names servers beyond those of every agent.
	MCP *[]string
}

// Stage changes who works in a stage, and how. What is not set stays as the pack has it.
type Stage struct {
	Mode     string
	Supports *[]string
	// Reviewer is empty for no review.
	Reviewer *string
	// PlanFirst puts the lead's plan to the person before any code is written.
	PlanFirst *bool `mapstructure:"plan_first"`
}

// Forge says where pull requests go. What is empty is found from the repository's remote.
type Forge struct {
	// Kind is "github", "gitlab" or "gitea", and URL the address of its pages.
	Kind string
	URL  string
	// Remote is git's name for the repository there, and Base the branch that pull requests are for.
	Remote string
	Base   string
}

// UsesForge reports whether the settings alone show that the project works with a forge.
func (s Settings) UsesForge() bool { return s.Land == "pr" || s.Forge != Forge{} || len(s.Forges) > 0 }

// ForgeOf is that of the repository in a folder of the project. The names of a remote and a base are the project's own alone.
func (s Settings) ForgeOf(folder string) Forge {
	if folder == "" {
		return s.Forge
	}
	for name, own := range s.Forges {
		if strings.EqualFold(path.Clean(name), folder) {
			own.Kind = strings.ToLower(own.Kind)
			if own.Kind == "" && own.URL == "" {
				own.Kind, own.URL = s.Forge.Kind, s.Forge.URL
			}
			return own
		}
	}
	return Forge{Kind: s.Forge.Kind, URL: s.Forge.URL}
}

// Budget limits one intent. Zero means no limit.
type Budget struct {
	Delegations int
	USD         float64
}

// Effects are the credentials that only an act step gets.
type Effects struct {
	// Env holds names of variables, or globs of them.
	Env   []string
	Paths []string
}

// Names reports whether Env covers a variable.
func (e Effects) Names(variable string) bool {
	return slices.ContainsFunc(e.Env, func(glob string) bool { return doublestar.MatchUnvalidated(glob, variable) })
}

// Sandbox says how agents are confined.
type Sandbox struct {
	// Mode is "auto", "required" or "off".
	Mode  string
	Read  []string
	Write []string
	// Kind is "auto", "namespaces" or "landlock".
	Kind string
	// Network lists the hosts that a step may reach, beside those of its harness. Nil leaves the network open.
	Network []string
}

// openNetwork is how a file says that there is no list of hosts.
const openNetwork = "open"

// Closed reports whether a step reaches only the hosts of a list, which may be empty.
func (s Sandbox) Closed() bool { return s.Network != nil }

// NeedsNamespaces reports whether no other sandbox can do what the settings ask.
func (s Sandbox) NeedsNamespaces() bool {
	return s.Closed() || s.Kind == "namespaces" && s.Mode != "off"
}

// Bus holds the details of a bus that other machines reach.
type Bus struct {
	// Project names this project's subjects and streams. The default is the folder's name.
	Project string
	// Creds is a NATS credentials file. CA, Cert and Key are PEM files.
	Creds string
	CA    string
	Cert  string
	Key   string
	// Insecure lets the embedded bus listen beyond loopback without TLS.
	Insecure bool
	// Advertise is the host name that workers dial.
	Advertise string
	// URLFile is a second place for the workers' URL, and where a worker reads it.
	URLFile string `mapstructure:"url_file"`
	// Replicas is how many copies an outside server keeps of the streams. Zero takes three if it can, and otherwise one.
	Replicas int
	// Lease is how long a silent worker keeps its delegations.
	Lease time.Duration
}

// Defaults are the settings of a project with no conductor.yaml.
func Defaults() Settings {
	return Settings{
		Workers: 4, Timeout: 30 * time.Minute, Silence: 15 * time.Minute, Retries: 2,
		Patience: 6 * time.Hour, // A subscription's window is five hours long.
		Land:     "worktree", Presence: "turn", Logs: "text",
		Sandbox: Sandbox{Mode: "auto", Kind: "auto"}, Bus: Bus{Lease: 15 * time.Second},
	}
}
