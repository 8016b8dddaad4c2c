package wire

import (
	"fmt"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
)

// Worker is a worker's heartbeat.
type Worker struct {
	Version   int      `json:"version"`
	Name      string   `json:"name"`
	Slots     int      `json:"slots"`
	Harnesses []string `json:"harnesses"`
	// Agents and Project, if set, are all that the worker serves.
	Agents    []string `json:"agents,omitempty"`
	Project   string   `json:"project,omitempty"`
	Sandboxed bool     `json:"sandboxed"`
	// Namespaces is true if that sandbox is made of them.
	Namespaces bool `json:"namespaces,omitempty"`
	// Runtime is true if it is the sandbox runtime.
	Runtime  bool `json:"runtime,omitempty"`
	Draining bool `json:"draining,omitempty"`
	// Holds maps each delegation that the worker runs, or has a result for, to its owner.
	Holds map[string]string `json:"holds,omitempty"`
}

// Pool names the queue of all workers that can do the same.
func (w Worker) Pool() string {
	return text.Digest(strings.Join(w.Harnesses, ","), strings.Join(w.Agents, ","), fmt.Sprint(Version, w.Namespaces, w.Runtime))[:10]
}

// Serves reports whether the worker may take a delegation.
func (w Worker) Serves(d *Delegation) bool {
	if w.Version != Version || w.Draining || !w.Confines(d) {
		return false
	}
	if d.Agent == "" {
		return true // Any worker can run commands.
	}
	return slices.Contains(w.Harnesses, d.Harness) && w.takesAgent(d.Agent)
}

// Confines reports whether the worker's sandbox can do what a delegation asks.
func (w Worker) Confines(d *Delegation) bool {
	return w.Namespaces || !d.Namespaces && (d.Network == nil || w.Runtime)
}

func (w Worker) takesAgent(agent string) bool {
	return len(w.Agents) == 0 || slices.Contains(w.Agents, agent) || slices.Contains(w.Agents, text.ShortName(agent))
}
