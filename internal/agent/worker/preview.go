package worker

import (
	"os"
	"slices"
	"strings"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/harness"
	"github.com/conductor/conductor/internal/agent/launch"
	"github.com/conductor/conductor/internal/base/text"
)

// Preview is the call that a step on this machine would make, as far as that is known before it has a view.
func Preview(settings configs.Settings, project string, choice configs.Choice) *harness.Call {
	w := &Worker{Options: Options{Settings: settings, Project: project}}
	w.home, _ = os.UserHomeDir()
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return settings.Effects.Names(name)
	})
	own := settings.Harnesses[choice.Harness]
	return &harness.Call{
		Model: choice.Model, Effort: choice.Effort, Args: own.Args, Env: append(env, own.Env...), Grants: w.grantsAll,
		Home: w.home, Project: project, Repository: repositoryOf(project, w.home), Withholds: w.onlyForActs,
	}
}

// CheckServers finds a name under mcp that a step on this machine could not start a server for.
func CheckServers(settings configs.Settings, project string) error {
	names := slices.Clone(settings.MCP)
	for agent := range settings.Agents {
		names = append(names, settings.SeatOf(agent).MCP...)
	}
	call := Preview(settings, project, settings.ChoiceOf(settings.Harness))
	_, err := launch.PickServers(text.SortedSet(names), settings.Servers, call, harness.Find(settings.Harness))
	return err
}
