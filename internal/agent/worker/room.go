package worker

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/agent/proxy"
	"github.com/conductor/conductor/internal/agent/sandbox"
	"github.com/conductor/conductor/internal/agent/setups"
	"github.com/conductor/conductor/internal/base/hosts"
	"github.com/conductor/conductor/internal/base/stamp"
)

// A room is where a step's programs run, with all that was set up around it.
type room struct {
	process.Room
	policy sandbox.Policy
	// env holds the variables that only this room's programs get.
	env   []string
	proxy *proxy.Proxy
	// borrowed maps the folder that takes the changes to each lent folder to that one's path in the view.
	borrowed map[string]string
	// warming is set if the room keeps what its programs write to the tools' caches.
	warming *warming
}

// layers says which results of the setup a room is given, and which it is to fill. Either may be nil.
type layers struct{ given, filled *setups.Result }

// placeOfView is the path at which a job's programs see its view: the project's own, if that can be done.
func (s *step) placeOfView() string {
	w := s.worker
	if !w.enclosed() || !filepath.IsAbs(s.Place) {
		return s.view.Top
	}
	place := sandbox.Resolve(s.Place)
	needed := slices.Concat(sandbox.System, []string{"/proc", "/dev", "/tmp", sandbox.Resolve(w.enclosedHome()), w.cache})
	coversNeeded := slices.ContainsFunc(needed, func(path string) bool { return sandbox.Within(path, place) })
	cannotBeMade := !stamp.Of(place).Folder() && w.base.Access(place) >= sandbox.Readable
	if coversNeeded || cannotBeMade {
		return s.view.Top
	}
	return place
}

// dir is the project's folder, as the job's programs see it.
func (s *step) dir() string { return s.place + strings.TrimPrefix(s.view.Dir, s.view.Top) }

// openRoom replaces the step's room.
func (s *step) openRoom(l layers) (err error) {
	s.closeRoom()
	r := &room{}
	switch s.worker.confinement.Kind {
	case sandbox.Namespaces:
		err = s.enclose(r, l)
	case sandbox.Landlock:
		err = s.restrict(r)
	default:
		r.Room = &process.Local{Mark: s.view.Home}
	}
	if err != nil {
		return &bus.Failure{Cause: bus.Unusable, Message: fmt.Sprintf("the sandbox could not be made: %v", err)}
	}
	s.room = r
	return nil
}

func (s *step) closeRoom() {
	if s.room == nil {
		return
	}
	if keeps := func(m sandbox.Mount) bool { return m.Work != "" }; s.worker.enclosed() && !slices.ContainsFunc(s.room.policy.Mounts, keeps) {
		s.room.Clear()
		s.worker.closing.Go(s.room.Close) // Unmounting takes a while, and only an overlay that is kept must wait for it.
	} else {
		s.room.Close()
	}
	if s.room.proxy != nil {
		s.room.proxy.Close()
		s.result.Refused = append(s.result.Refused, s.room.proxy.Refused()...)
	}
	if s.room.warming != nil && s.checked {
		s.keepWarmth(s.room.warming)
	}
	s.room = nil
}

// grants is what a job may use under either kind of sandbox, beyond its view.
func (s *step) grants() sandbox.Policy {
	w := s.worker
	return w.base.With(sandbox.Policy{
		Read:  append(sandbox.Outside(s.needs.Read, w.forbidden), w.store(s.Project).Objects()),
		Write: slices.Concat(s.needs.Write, s.effectPaths(), []string{s.view.Private}),
	})
}

func (s *step) effectPaths() []string {
	if !s.Once {
		return nil
	}
	return s.worker.expand(s.worker.Settings.Effects.Paths)
}

func (s *step) restrict(r *room) (err error) {
	w := s.worker
	r.policy = s.grants().With(sandbox.Policy{
		Read: w.toolchainPaths(), Write: []string{s.view.Top, w.buildCaches(s.Job)},
		SharedMemory: s.Agent == "", // Two agents could pass their work through it.
	})
	r.Room, err = sandbox.Restrict(r.policy, s.view.Home)
	return err
}

func (s *step) enclose(r *room, l layers) (err error) {
	allowed, closed, err := s.allowedHosts()
	if err != nil {
		return err
	}
	tmp := sandbox.Mount{At: "/tmp", Changes: s.view.Private + "/tmp"}
	r.policy = s.grants().With(s.worker.overlaidTools).With(sandbox.Policy{Mounts: []sandbox.Mount{tmp}, OwnNetwork: closed})
	if err := s.addWarmth(r, l.filled == nil); err != nil {
		return err
	}
	view, err := s.lend(r)
	if err != nil {
		return err
	}
	if err := s.addLayers(r, l); err != nil {
		return err
	}
	if l.given != nil && !s.copiesSetup && stamp.Of(l.given.Added()).Exists() {
		view.Layers = append(view.Layers, l.given.Added())
	}
	if err := s.mountNested(r, l.given); err != nil {
		return err
	}
	s.replaceMissingLayers(r)
	if view.Layers != nil {
		s.view.Overlaid()
		if view.Work, err = s.scratch(); err != nil {
			return err
		}
	}
	r.policy.Mounts = append(r.policy.Mounts, view)
	enclosure, err := sandbox.Enclose(r.policy, s.view.Home)
	if err != nil {
		return err
	}
	r.Room = enclosure
	if !closed {
		return nil
	}
	if r.proxy, err = proxy.Start(allowed, enclosure.Listen); err != nil {
		enclosure.Close()
		return err
	}
	r.env = r.proxy.Env
	return nil
}

// mountNested shows each large folder that a setup has made inside the source through an overlay of its own.
func (s *step) mountNested(r *room, given *setups.Result) error {
	if given == nil || s.copiesSetup {
		return nil
	}
	for _, name := range given.Mounted {
		m := sandbox.Mount{At: filepath.Join(s.place, name), Layers: []string{filepath.Join(given.Nested(), name)}}
		changes, err := s.scratch()
		if err != nil {
			return err
		}
		if err := errors.Join(s.keepChanges(&m, changes), makeMountPoint(filepath.Join(s.view.Top, name), true)); err != nil {
			return err
		}
		r.policy.Mounts = append(r.policy.Mounts, m)
	}
	return nil
}

// replaceMissingLayers shows as empty each cache of the user's that has been deleted since the worker found it.
func (s *step) replaceMissingLayers(r *room) {
	for i, m := range r.policy.Mounts {
		if len(m.Layers) > 0 && !stamp.Of(m.Layers[0]).Exists() {
			r.policy.Mounts[i].Layers = append([]string{s.worker.emptyFolder()}, m.Layers[1:]...)
		}
	}
}

// allowedHosts is what both the project's list and the worker's own allow, and the hosts of the job's model.
func (s *step) allowedHosts() (allowed hosts.List, closed bool, err error) {
	var lists [][]string
	if s.Network != nil {
		lists = append(lists, s.Network.Hosts)
	}
	if own := s.worker.Settings.Sandbox; own.Closed() {
		lists = append(lists, own.Network)
	}
	for i, items := range lists {
		list, err := hosts.ParseList(items)
		if err != nil {
			return nil, true, err
		}
		if i > 0 {
			list = list.And(allowed)
		}
		allowed = list
	}
	return append(allowed, s.needs.Hosts...), lists != nil, nil
}

// addLayers gives each overlay what a setup has written there, or has it keep what a setup writes.
func (s *step) addLayers(r *room, l layers) error {
	for i := range r.policy.Mounts {
		m := &r.policy.Mounts[i]
		switch {
		case m.Layers == nil:
		case l.given != nil && stamp.Of(l.given.Overlay(m.At)).Exists():
			m.Layers = append(slices.Clip(m.Layers), l.given.Overlay(m.At))
		case l.filled != nil:
			if err := s.keepChanges(m, l.filled.Overlay(m.At)); err != nil {
				return err
			}
		}
	}
	return nil
}

// scratch makes an empty folder that no program of the step can reach, and that goes with the step.
func (s *step) scratch() (string, error) {
	s.scratches++
	dir := filepath.Join(s.view.Scratch, strconv.Itoa(s.scratches))
	return dir, os.MkdirAll(dir, 0o700)
}
