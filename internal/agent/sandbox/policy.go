// Package sandbox confines the programs of a step, and all that they start, to what they were given.
package sandbox

import (
	"slices"
)

// Kind is what confines a step.
type Kind string

// The kinds.
const (
	None Kind = ""
	// Landlock can only refuse: a step sees the machine's own paths, and is kept out of most.
	Landlock Kind = "landlock"
	// Namespaces give a step its own tree of files, its own processes and, if asked, its own network.
	Namespaces Kind = "namespaces"
	// Runtime is Anthropic's sandbox runtime, which is the only kind on macOS. Its only way out is a proxy.
	Runtime Kind = "runtime"
)

// Policy lists what a step may use. All else is out of reach. Where paths hold one another, the innermost decides.
type Policy struct {
	Read, Write []string
	// Hidden paths are out of reach, though a granted folder holds them.
	Hidden []string

	// Mounts and OwnNetwork need [Namespaces].
	Mounts []Mount
	// OwnNetwork leaves a step only a loopback of its own.
	OwnNetwork bool

	// SharedMemory lets a step under [Landlock] use the machine's /dev/shm, though not list it.
	SharedMemory bool
}

// A Mount shows folders at another path.
type Mount struct {
	At string
	// Layers are read, and never changed. A later one covers an earlier one.
	Layers []string
	// Changes is the folder that is written, and covers all layers. Without one, what is written is thrown away.
	Changes string
	// Work is an empty folder beside Changes, which the kernel needs if there are layers.
	Work string
}

// With returns the policy with all of another added.
func (p Policy) With(more Policy) Policy {
	return Policy{
		Read: slices.Concat(p.Read, more.Read), Write: slices.Concat(p.Write, more.Write), Hidden: slices.Concat(p.Hidden, more.Hidden),
		Mounts:     slices.Concat(p.Mounts, more.Mounts),
		OwnNetwork: p.OwnNetwork || more.OwnNetwork, SharedMemory: p.SharedMemory || more.SharedMemory,
	}
}

// Access is what a step can do with one of the machine's paths.
type Access int

// The degrees of access.
const (
	// Withheld is for a hidden path, which no setting should give.
	Withheld Access = iota
	Absent
	Readable
	Writable
)

// Access tells what the policy makes of one of the machine's paths.
func (p Policy) Access(path string) Access {
	path = Resolve(path)
	access, depth := Absent, -1
	consider := func(folders []string, then Access) {
		for _, folder := range folders {
			folder = Resolve(folder)
			if Within(path, folder) && len(folder) >= depth {
				access = then
				depth = len(folder)
			}
		}
	}
	consider(p.Hidden, Withheld)
	consider(p.Read, Readable)
	consider(p.Write, Writable)
	for _, m := range p.Mounts {
		if m.showsOwnPlace() {
			consider([]string{m.At}, Writable)
		}
	}
	return access
}

// showsOwnPlace reports whether the mount shows what the machine has at that same path.
func (m Mount) showsOwnPlace() bool { return slices.Contains(m.Layers, Resolve(m.At)) }
