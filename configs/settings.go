// Package configs holds Conductor's settings and its built-in pack.
//
// [Load] reads the user's config folder, then conductor.yaml in a project, then CONDUCTOR_* variables.
// Each wins over the one before.
package configs

import (
	"path"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/dustin/go-humanize"
)

// FileName is the settings file of a project, and of the user's config folder.
const FileName = "conductor.yaml"

// Settings is conductor.yaml.
type Settings struct {
	// Harness is the program behind the agents: claude, codex, opencode, gemini, kiro, copilot, qwen, or a name under `harnesses`. Unless it is set, the first one that is installed.
	Harness string
	// Harnesses are agent programs of your own, or additions to a built-in one, by name.
	Harnesses map[string]Harness
	// Agents are settings for single agents, by name. `quality` stands for `aidlc-quality-agent`.
	Agents map[string]Agent
	// Fallback lists the harnesses that take a step while its own is limited or unusable.
	Fallback []string
	// Effort is how hard a model should think, in its CLI's own words.
	Effort string
	// WebSearch gives agents their CLI's tools to search and fetch.
	WebSearch bool `mapstructure:"web_search"`
	// MCP names the MCP servers that every agent may use. A server is defined here, in `.mcp.json`, or in a CLI's own settings.
	MCP []string
	// Servers holds those that a settings file has defined under any mcp key.
	Servers map[string]Server `mapstructure:"-"`
	// Prices are in dollars for a million tokens, by the name of a model or a harness. They count where a CLI reports no dollars.
	Prices Prices
	// Pack is the folder of your own stages and agents. Unless it is set, the built-in ones run.
	Pack string
	// Scope is the scope of every new intent, unless a flag names one. Unless it is set, the request's words propose one, and tickets that are handed over get `quick`.
	Scope string
	// Repos are the repositories within the project that a new intent works in. Unless it is set, all that belong to it.
	Repos []string
	// Stages are changes to stages of the pack, by their slugs.
	Stages map[string]Stage
	// Workers is how many agents and checks run at once on this machine, over all processes of the project.
	Workers int
	// Timeout is how long one step may run.
	Timeout time.Duration
	// Silence is how long an agent may print nothing.
	Silence time.Duration
	// Patience is how long an outage is waited out, and how long a step that has begun waits for a limit to lift.
	Patience time.Duration
	// Retries is how many more attempts follow a failed step or a red check.
	Retries int
	// Setup is the shell command that prepares a view, such as `npm ci`. It runs again when its inputs change. What it changes in tracked files is part of the work.
	Setup string
	// Copy are globs of the ignored files that views need. Agents can read them.
	Copy []string
	// Check is the shell command that code must pass, in each of its lines. Unless it is set, you are asked before the first Bolt.
	Check string
	// Evidence has each change of the source examined for its gate, at the cost of up to two more runs of the check. It is on unless you turn it off.
	Evidence bool
	// Tests says where the project's tests are, for where Conductor guesses wrong.
	Tests Tests
	// Sensors are commands of your own that advise on the work of every stage, by name. One named `linter` or `type-check` takes the place of that guess.
	Sensors map[string]Sensor
	// Land is where approved code goes: into your working tree, only onto the intent's branch, or from there into a pull request at the last approval.
	Land LandMode `jsonschema:"enum=worktree,enum=branch,enum=pr"`
	// Forge says where pull requests go. What is not set is found from the repository's remote.
	Forge Forge
	// Forges take the place of `forge` for the repositories within the project, by their folders.
	Forges map[string]Forge
	// Intake says how tickets are handed over.
	Intake Intake
	// Branch is the name of the branch that is shipped. It may hold {intent}, {issue}, {slug} and {scope}. Unless it is set, conductor/{intent}.
	Branch string
	// CommitRecord puts the intent's folder of `aidlc/` into the commits that are shipped.
	CommitRecord bool `mapstructure:"commit_record"`
	// SignOff ends each commit's message with your Signed-off-by line.
	SignOff bool `mapstructure:"signoff"`
	// Hooks has this clone's pre-commit, commit-msg and pre-push hooks run on the work. It is on unless you turn it off.
	Hooks bool
	// Protect are globs of the files that agents may not change or delete.
	Protect []string
	// Budget limits each intent, and all of them together. When it is spent nothing new starts, and running agents finish.
	Budget Budget
	// Effects are the credentials that only a step which acts, such as a deployment, gets.
	Effects Effects
	// Presence says which of your messages in a chat can decide a gate: any that no decision has used yet, or with strict only one sent after the gate opened.
	Presence string `jsonschema:"enum=turn,enum=strict"`
	// Sandbox says how agents and checks are confined.
	Sandbox Sandbox
	// Notify is a command that is run when you are needed. The message is added as its last argument.
	Notify []string
	// NATS is the URL of your own NATS server, or several with commas.
	NATS string
	// Listen is the address on which the built-in bus takes remote workers.
	Listen string
	// Bus holds the details of a bus that other machines reach.
	Bus Bus
	// Metrics is the address on which Prometheus metrics are served.
	Metrics string
	// Logs is the form of a worker's and a server's log.
	Logs string `jsonschema:"enum=text,enum=json"`
}

// Tests says where a project's tests are.
type Tests struct {
	// Files are globs of the test files, with their fixtures and helpers. Unless it is set, they are told by their names.
	Files []string
	// Report is the JUnit or TAP file that the check writes, or a glob of several. Unless it is set, the check's output is read.
	Report string
}

// Sensor is a command that advises, and blocks nothing. Only exit 0 passes.
type Sensor struct {
	// Command is a shell command.
	Command string
	// Matches is a glob. The command then runs for each such file that the work writes, which `$CONDUCTOR_FILE` names. Unless it is set, it runs once on changed source, and only its new findings are shown.
	Matches string
}

// Harness defines an agent program, or adds to a built-in one.
type Harness struct {
	// Command is a program that takes the brief on stdin, with its arguments.
	Command []string
	// ACP is a program that speaks the Agent Client Protocol, with its arguments.
	ACP []string
	// Args are added to a built-in harness's command line.
	Args []string
	// Env are more variables for the program, each as NAME=value. A NAME alone passes yours, also if it is a credential.
	Env []string
	// Model is the model, by the name that this program knows.
	Model string
	// Effort is how hard that model should think.
	Effort string
	// Reads names the project's instruction files that the program loads by itself, and so is not given again.
	Reads []string
}

// Agent overrides the settings for one agent.
type Agent struct {
	// Harness is this agent's program.
	Harness string
	// Model is this agent's model.
	Model string
	// Effort is how hard it should think.
	Effort string
	// WebSearch says whether it may search and fetch.
	WebSearch *bool `mapstructure:"web_search"`
	// Fallback takes the place of the general `fallback`.
	Fallback []string
	// MCP names servers beyond those of every agent.
	MCP []string
}

// Stage changes who works in a stage, and how. What is not set stays as the pack has it.
type Stage struct {
	// Mode is the topology: inline, subagent, pipeline, mob or contest.
	Mode string
	// Attempts is how many times a contest has the lead do the work, or a harness for each time. Unless it is set, a contest has 3.
	Attempts []string
	// Supports are the agents who answer the lead's draft, or `none`.
	Supports []string
	// Reviewer is the agent who reviews the work. A file says `none` for no review.
	Reviewer *string
	// PlanFirst puts the lead's plan to the person before any code is written.
	PlanFirst *bool `mapstructure:"plan_first"`
}

// Forge says where pull requests go. What is empty is found from the repository's remote.
type Forge struct {
	// Kind is the kind of forge.
	Kind string `jsonschema:"enum=github,enum=gitlab,enum=gitea"`
	// URL is the address of its pages.
	URL string
	// Remote is git's name for the repository there. Unless it is set, origin or the only one, or upstream if origin is a fork of that.
	Remote string
	// Base is the branch that pull requests are for. Unless it is set, the one that the work was cut from.
	Base string
	// Bots are the accounts of those bots whose comments on a pull request are work, though nobody has answered them.
	Bots []string
}

// Intake says how tickets are handed over.
type Intake struct {
	// Label has `serve` take each ticket on which someone with write access puts it.
	Label string
	// Draft pushes a ticket's work as a draft pull request once it reaches its last gate, which a decision there then closes.
	Draft bool
}

// UsesForge reports whether the settings alone show that the project works with a forge.
func (s Settings) UsesForge() bool {
	return s.Land == LandInPullRequest || s.Intake != Intake{} || !reflect.ValueOf(s.Forge).IsZero() || len(s.Forges) > 0
}

// ForgeOf returns the forge's settings for the repository in a folder of the project. The names of a remote and a base are the project's own alone.
func (s Settings) ForgeOf(folder string) Forge {
	if folder == "" {
		return s.Forge
	}
	for name, own := range s.Forges {
		if strings.EqualFold(path.Clean(name), folder) {
			own.Kind = strings.ToLower(own.Kind)
			own.Bots = slices.Concat(s.Forge.Bots, own.Bots)
			if own.Kind == "" && own.URL == "" {
				own.Kind = s.Forge.Kind
				own.URL = s.Forge.URL
			}
			return own
		}
	}
	return Forge{Kind: s.Forge.Kind, URL: s.Forge.URL, Bots: s.Forge.Bots}
}

// Budget limits each intent, and all of them together. Zero means no limit.
type Budget struct {
	// DailyDelegations is the most agent calls of all intents in any 24 hours.
	DailyDelegations int `mapstructure:"daily_delegations"`
	// DailyUSD is the most dollars of all intents in any 24 hours.
	DailyUSD float64 `mapstructure:"daily_usd"`
	// Delegations is the most agent calls of one intent.
	Delegations int
	// USD is the most dollars of one intent. Only those count that a CLI reports or `prices` gives.
	USD float64
}

// IsDaily reports whether any limit holds over all intents.
func (b Budget) IsDaily() bool { return b.DailyDelegations > 0 || b.DailyUSD > 0 }

// CountsDollars reports whether any limit is in dollars.
func (b Budget) CountsDollars() bool { return b.USD > 0 || b.DailyUSD > 0 }

// Effects are the credentials that only an act step gets.
type Effects struct {
	// Env are names of variables, or globs of them.
	Env []string
	// Paths are files and folders.
	Paths []string
}

// Names reports whether Env covers a variable.
func (e Effects) Names(variable string) bool {
	return slices.ContainsFunc(e.Env, func(glob string) bool { return doublestar.MatchUnvalidated(glob, variable) })
}

// Sandbox says how agents are confined.
type Sandbox struct {
	// Mode can turn the sandbox off, without which nothing runs on a machine that has none. With required, a remote worker's own off is refused too.
	Mode SandboxMode `jsonschema:"enum=auto,enum=required,enum=off"`
	// Read are more paths that agents and checks may read.
	Read []string
	// Write are more paths that they may write.
	Write []string
	// Kind is the sandbox to use. With auto, the first of the three that works.
	Kind string `jsonschema:"enum=auto,enum=namespaces,enum=landlock,enum=runtime"`
	// Network are the only hosts that a step may reach, beside those of its harness. Unless it is set, or with `open`, a step reaches any other machine.
	Network []string
	// Env are names, or globs, of variables that steps get although they look like credentials.
	Env []string
	// Ports are the ports of your machine that a step may connect to, such as 5432 or 8000-8099, or `all`.
	Ports []string
	// Strangers are more hosts for work from a ticket or a pull request whose author has no write access. With `open`, such work is like any other.
	Strangers []string
	// Limits hold for each step.
	Limits Limits
}

// Limits hold for each step. What is not set has its default.
type Limits struct {
	// Memory is a size, such as 8GB. Unless it is set, three quarters of the machine's.
	Memory string
	// Processes counts threads too. Unless it is set, 4096.
	Processes int
	// Disk is the size of all that a step writes, temporary files included. Unless it is set, half of what is free.
	Disk string
}

// Sizes returns Memory and Disk in bytes, each 0 if it is not set.
func (l Limits) Sizes() (memory, disk int64) {
	inBytes := func(size string) int64 {
		bytes, _ := humanize.ParseBytes(size) // The settings were checked.
		return int64(bytes)
	}
	return inBytes(l.Memory), inBytes(l.Disk)
}

// Passes reports whether Env covers a variable.
func (s Sandbox) Passes(variable string) bool { return Effects{Env: s.Env}.Names(variable) }

// TrustsStrangers reports whether their work has the network of any other.
func (s Sandbox) TrustsStrangers() bool { return isOpen(s.Strangers) }

func isOpen(list []string) bool { return len(list) == 1 && strings.EqualFold(list[0], openNetwork) }

// openNetwork is how a file says that there is no list of hosts.
const openNetwork = "open"

// Closed reports whether a step reaches only the hosts of a list, which may be empty.
func (s Sandbox) Closed() bool { return s.Network != nil }

// NeedsNamespaces reports whether the settings allow no other sandbox.
func (s Sandbox) NeedsNamespaces() bool { return s.Kind == "namespaces" && s.Mode != SandboxOff }

// Bus holds the details of a bus that other machines reach.
type Bus struct {
	// Project names this project's subjects and streams. Unless it is set, the folder's name does.
	Project string
	// Creds is a NATS credentials file.
	Creds string
	// CA is the PEM file of the authority to trust.
	CA string
	// Cert is the PEM file of a certificate: the server's with `listen`, and the client's with `nats`.
	Cert string
	// Key is the PEM file of that certificate's key.
	Key string
	// Insecure lets the embedded bus listen beyond loopback without TLS.
	Insecure bool
	// Advertise is the host name in the workers' URL.
	Advertise string
	// URLFile is a file that holds the workers' URL. A worker dials it, and a conductor takes the password from it.
	URLFile string `mapstructure:"url_file"`
	// Replicas is how many copies your own NATS keeps of each stream. Unless it is set, three if it can, and otherwise one.
	Replicas int
	// Lease is how long a silent worker keeps its steps, before they go to another.
	Lease time.Duration
}

// Defaults are the settings of a project with no conductor.yaml.
func Defaults() Settings {
	return Settings{
		Workers: 4, Timeout: 30 * time.Minute, Silence: 15 * time.Minute, Retries: 2, Evidence: true, Hooks: true,
		Patience: 6 * time.Hour, // A subscription's window is five hours long.
		Land:     LandInWorkingTree, Presence: "turn", Logs: "text",
		Sandbox: Sandbox{Mode: SandboxAuto, Kind: "auto"}, Bus: Bus{Lease: 15 * time.Second},
	}
}
