package worker

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/agent/harness"
	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/agent/proxy"
	"github.com/conductor/conductor/internal/agent/sandbox"
	"github.com/conductor/conductor/internal/agent/setups"
)

// A room is where a step's programs run, with all that was set up around it.
type room struct {
	process.Room
	// sandbox is the same room, unless there is none.
	sandbox *sandbox.Room
	policy  sandbox.Policy
	terms   sandbox.Terms
	// env holds the variables that only this room's programs get, and java the same for the JVM.
	env, java []string
	// apart is true if the room has a network of its own, which the proxy leads out of.
	apart bool
	proxy *proxy.Proxy
	// ownPorts are those on which the sandbox itself listens there.
	ownPorts []uint16
	// borrowed maps the folder that takes the changes to each lent folder to that one's path in the view.
	borrowed map[string]string
	// cacheLayer is set if the room keeps what its programs write to the tools' caches.
	cacheLayer *cacheLayer
}

// layers says which results of the setup a room is given, and which it is to fill. Either may be nil.
type layers struct{ given, filled *setups.Result }

// dir is the project's folder, as the job's programs see it.
func (s *step) dir() string { return s.place + strings.TrimPrefix(s.view.Dir, s.view.Top) }

// openRoom replaces the step's room.
func (s *step) openRoom(l layers) (err error) {
	s.closeRoom()
	r := &room{terms: sandbox.Terms{Mark: s.view.Home, Caches: s.caches, Limits: s.worker.limits()}, java: slices.Clone(s.java)}
	if r.terms.Reach, err = s.reach(); err == nil {
		err = s.worker.confiner.open(s, r, l)
	}
	if err != nil {
		r.Close()
		return &wire.Failure{Cause: wire.Unusable, Message: fmt.Sprintf("the sandbox could not be made: %v", err)}
	}
	if r.java != nil {
		r.env = append(r.env, javaVariable(harness.Getenv(s.env, javaOptions), r.java))
	}
	if s.shown && r.apart {
		r.ownPorts = r.sandbox.Ports()
	}
	s.room = r
	return nil
}

const javaOptions = "JAVA_TOOL_OPTIONS"

// javaVariable adds options to the user's own. The JVM heeds neither HOME, nor TMPDIR, nor a proxy's variables.
func javaVariable(own string, options []string) string {
	for _, option := range options {
		if strings.Contains(option, " ") {
			option = `"` + option + `"`
		}
		own += " " + option
	}
	return javaOptions + "=" + strings.TrimSpace(own)
}

// take makes a sandbox the room's, if it has been opened.
func (r *room) take(opened *sandbox.Room, err error) error {
	if err == nil {
		r.Room = opened
		r.sandbox = opened
	}
	return err
}

// Close ends as much of the room as has been made.
func (r *room) Close() {
	if r.Room != nil {
		r.Room.Close()
	}
	if r.proxy != nil {
		r.proxy.Close()
	}
}

func (s *step) closeRoom() {
	if s.room == nil {
		return
	}
	s.room.Clear()
	if keeps := func(m sandbox.Mount) bool { return m.Work != "" }; slices.ContainsFunc(s.room.policy.Mounts, keeps) {
		s.room.Close()
	} else {
		s.worker.closing.Go(s.room.Close) // That takes a while, and only an overlay that is kept must wait for it.
	}
	s.result.Refused = append(s.result.Refused, s.room.terms.Reach.Refused()...)
	if s.room.cacheLayer != nil && s.checked {
		s.saveCacheLayer(s.room.cacheLayer)
	}
	s.room = nil
}

// grants is what a job may use under any kind of sandbox, beyond its view.
func (s *step) grants() sandbox.Policy {
	w := s.worker
	return w.base.With(sandbox.Policy{
		Read:  append(sandbox.Outside(s.needs.Read, w.forbidden), s.store.Objects()),
		Write: slices.Concat(s.effectPaths(), []string{s.view.Private}),
	})
}

func (s *step) effectPaths() []string {
	if !s.Once {
		return nil
	}
	return s.worker.expand(s.worker.Settings.Effects.Paths)
}

// scratch makes an empty folder that no program of the step can reach, and that goes with the step.
func (s *step) scratch() (string, error) {
	s.scratches++
	dir := filepath.Join(s.view.Scratch, strconv.Itoa(s.scratches))
	return dir, os.MkdirAll(dir, 0o700)
}
