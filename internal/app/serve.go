package app

import (
	"context"
	"os"
	"reflect"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/sourcegraph/conc"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/conduct/driver"
	"github.com/conductor/conductor/internal/conduct/ship"
	"github.com/conductor/conductor/internal/format/hint"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/live"
)

// Served reports whether a process serves a project.
func Served(project string) bool { return record.Locked(record.ServerFile(project)) }

// askServerToRetry has the project's server take the intent up again, if it has given that up.
func (i *Intent) askServerToRetry() {
	live.Stop(i.Intent).Set(next.Advice{})
	_ = os.Chtimes(i.Abs(i.Dir()+"/"+record.StateFile), time.Time{}, time.Now()) // The server goes by that file's stamp.
	record.NotifyServer(i.Project)
}

// ServeOptions say how a [Server] runs a project.
type ServeOptions struct {
	Overrides
	// Observer returns the observer of the work under some settings, which choose the form of the log.
	Observer func(configs.Settings) Observer
	// Link returns the address of an intent in the page or, for the zero intent, that of the inbox. It is for the notify command.
	Link func(record.Intent) string
}

// A Server runs every intent of a project, and follows their pull requests. It takes up changed settings once the steps under way
// have ended. It is safe for concurrent use.
type Server struct {
	options ServeOptions

	mu    sync.Mutex
	state ServerState
}

// ServerState is what a server works by.
type ServerState struct {
	// Project has the latest settings that had no mistake.
	Project Project
	// Mistake is why the settings as they are written cannot be used, or nil.
	Mistake error
	// Changing is true while new settings wait for the steps under way to end.
	Changing bool
}

// NewServer reads a project's settings for a server, which does nothing until [Server.Run].
func NewServer(dir string, o ServeOptions) (*Server, error) {
	p, err := LoadToRun(dir, o.Overrides)
	return &Server{options: o, state: ServerState{Project: p}}, err
}

// State returns what the server works by now.
func (s *Server) State() ServerState {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state
}

func (s *Server) update(edit func(*ServerState)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit(&s.state)
}

// load reads the settings as they are now.
func (s *Server) load() (Project, error) {
	return LoadToRun(s.State().Project.Dir, s.options.Overrides)
}

// noteSettings keeps newly read settings or, if they have a mistake, that.
func (s *Server) noteSettings(p Project, mistake error) {
	s.update(func(state *ServerState) {
		state.Mistake = mistake
		if mistake == nil {
			state.Project = p
		}
	})
}

// Run serves the project until ctx ends. It calls ready once other commands leave their intents to the server.
// It fails only if the bus cannot start with the first settings.
func (s *Server) Run(ctx context.Context, ready func()) error {
	p := s.State().Project
	scheduler, err := s.startScheduler(ctx, p)
	if err != nil {
		return err
	}
	lock := flock.New(record.ServerFile(p.Dir))
	defer lock.Close()
	if record.Prepare(p.Dir) == nil {
		_, _ = lock.TryLock() // Without the lock, a new intent goes to whichever conductor claims it first.
	}
	ready()
	for ; scheduler != nil; scheduler = s.nextScheduler(ctx) {
		s.work(ctx, scheduler)
		s.update(func(state *ServerState) { state.Changing = false })
	}
	return nil
}

// settingsInterval is how often a server reads its settings.
const settingsInterval = 500 * time.Millisecond

// startScheduler starts the bus at once if other processes are to join it.
func (s *Server) startScheduler(ctx context.Context, p Project) (*driver.Scheduler, error) {
	scheduler := p.newScheduler(s.options.Observer(p.Settings))
	scheduler.Shared = true
	scheduler.Outdated = func() bool {
		now, err := s.load()
		return err == nil && needsNewScheduler(p.Settings, now.Settings)
	}
	if !scheduler.Remote() {
		return scheduler, nil
	}
	if err := scheduler.Start(ctx); err != nil {
		scheduler.Close()
		return nil, err
	}
	return scheduler, nil
}

func needsNewScheduler(before, now configs.Settings) bool {
	now.Budget = before.Budget // Drivers follow the budget by themselves.
	return !reflect.DeepEqual(now, before)
}

// nextScheduler waits for settings with which a scheduler starts, and returns nil if ctx ends first.
func (s *Server) nextScheduler(ctx context.Context) *driver.Scheduler {
	for ticks := time.Tick(settingsInterval); ctx.Err() == nil; <-ticks {
		p, err := s.load()
		var scheduler *driver.Scheduler
		if err == nil {
			scheduler, err = s.startScheduler(ctx, p)
		}
		s.noteSettings(p, err)
		if err == nil {
			return scheduler
		}
	}
	return nil
}

// work returns when ctx ends, or when the settings have changed and the steps under way have ended.
func (s *Server) work(ctx context.Context, scheduler *driver.Scheduler) {
	defer scheduler.Close()
	var beside conc.WaitGroup
	defer beside.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	beside.Go(func() { s.watchSettings(ctx, scheduler) })
	beside.Go(func() {
		ship.Follow(ctx, scheduler.Project, scheduler.Settings, func(intent record.Intent, line string) {
			scheduler.Observer.Say(intent.ID()+": "+hint.For(intent.ID(), line), "intent", intent.ID())
		})
	})
	p := Project{Dir: scheduler.Project, Settings: scheduler.Settings}
	beside.Go(func() { p.takeLabelled(ctx, scheduler.Observer) })
	beside.Go(func() {
		p.watchTickets(ctx, notifier{project: p, observer: scheduler.Observer, link: s.options.Link(record.Intent{})})
	})
	supervise(ctx, scheduler, s.options.Link)
}

// watchSettings retires a scheduler whose settings have changed.
func (s *Server) watchSettings(ctx context.Context, scheduler *driver.Scheduler) {
	said := ""
	for ticks := time.Tick(settingsInterval); ctx.Err() == nil; {
		p, err := s.load()
		s.noteSettings(p, err)
		news := ""
		switch {
		case err != nil:
			news = "The settings have a mistake, so the work goes on with them as they were: " + err.Error()
		case needsNewScheduler(scheduler.Settings, p.Settings):
			news = "The settings have changed. They take effect once the steps under way have ended."
			scheduler.Retire()
			s.update(func(state *ServerState) { state.Changing = true })
		}
		if news != said && news != "" {
			scheduler.Observer.Say(news)
		}
		said = news
		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
}
