package cli

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"time"

	"github.com/sourcegraph/conc"
	"github.com/spf13/cobra"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/conduct/driver"
	"github.com/conductor/conductor/internal/conduct/ship"
	"github.com/conductor/conductor/internal/format/hint"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/ui/signin"
	"github.com/conductor/conductor/internal/ui/terminal"
	"github.com/conductor/conductor/internal/ui/web"
)

const defaultHTTP = "127.0.0.1:7878"

type serveFlags struct {
	*runFlags
	address, public string
}

func (a *app) serve() *cobra.Command {
	var revoke bool
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Run every intent, and work in a web page",
		Example: "  conductor serve\n  conductor serve --url https://conductor.example.com\n  conductor serve --revoke",
		Args:    cobra.NoArgs,
	}
	flags := serveFlags{runFlags: addRunFlags(cmd)}
	cmd.Flags().StringVar(&flags.address, "http", defaultHTTP, "the address on which the page listens")
	cmd.Flags().StringVar(&flags.public, "url", "", "the address at which a proxy of yours offers the page")
	cmd.Flags().BoolVar(&revoke, "revoke", false, "end every sign-in and every link, and exit")
	cmd.RunE = func(*cobra.Command, []string) error {
		if !revoke {
			return a.servePage(flags)
		}
		if err := (signin.Tokens{Project: a.project}).Revoke(); err != nil {
			return err
		}
		a.out.Prose(terminal.Green, "", "Everyone is signed out. A running `conductor serve` prints a new link.")
		return nil
	}
	return cmd
}

func (f serveFlags) publicURL() (*url.URL, error) {
	if f.public == "" {
		return nil, nil
	}
	public, err := url.Parse(strings.ToLower(strings.TrimRight(f.public, "/")))
	if err != nil || public.Host == "" || public.String() != "https://"+public.Host && public.String() != "http://"+public.Host {
		return nil, refusal.Misuse("--url takes a scheme and a host with no path, such as https://conductor.example.com")
	}
	return public, nil
}

func (a *app) servePage(flags serveFlags) error {
	public, err := flags.publicURL()
	if err != nil {
		return err
	}
	settings, err := a.settings(flags.runFlags)
	if err != nil {
		return err
	}
	ctx, stop := untilSignal(func() bool { return true })
	defer stop()
	listener, err := net.Listen("tcp", flags.address)
	if err != nil {
		return fmt.Errorf("%w; give --http a free address, such as 127.0.0.1:0", err)
	}
	defer listener.Close()
	s := &server{app: a, flags: flags.runFlags, page: web.New(a.project, settings, listener.Addr().(*net.TCPAddr), public)}
	defer s.page.Close()
	h, err := s.startHub(ctx, settings)
	if err != nil {
		return err
	}
	defer driver.Announce(a.project)()
	pages := &http.Server{Handler: s.page, ReadHeaderTimeout: 10 * time.Second}
	defer pages.Close()
	go func() { _ = pages.Serve(listener) }()
	for ; h != nil; h = s.nextHub(ctx) {
		s.work(ctx, h)
		s.page.SetChanging(false)
	}
	a.errs.Line(terminal.Plain, "\nStopped. Every finished step is kept. Resume with `conductor serve`.")
	return nil
}

// A server runs one hub after another, each with the settings as they then are.
type server struct {
	*app
	flags *runFlags
	page  *web.Page
}

// lookEvery is how often a server looks at its settings and its sign-ins.
const lookEvery = 500 * time.Millisecond

func (s *server) startHub(ctx context.Context, settings configs.Settings) (*driver.Hub, error) {
	h := s.hubOf(settings, s.flags)
	h.Link = s.page.AddressOf
	h.Outdated = func() bool {
		now, err := s.settings(s.flags)
		return err == nil && needsNewHub(settings, now)
	}
	if !h.Remote() {
		return h, nil
	}
	if err := h.Start(ctx); err != nil {
		h.Close()
		return nil, err
	}
	return h, nil
}

func needsNewHub(before, now configs.Settings) bool {
	now.Budget = before.Budget // Drivers follow the budget by themselves.
	return !reflect.DeepEqual(now, before)
}

// nextHub waits for settings with which one starts, and returns nil if ctx ends first.
func (s *server) nextHub(ctx context.Context) *driver.Hub {
	for ticks := time.Tick(lookEvery); ctx.Err() == nil; <-ticks {
		settings, err := s.settings(s.flags)
		var h *driver.Hub
		if err == nil {
			h, err = s.startHub(ctx, settings)
		}
		s.page.Configure(settings, err)
		if err == nil {
			return h
		}
	}
	return nil
}

// work returns when ctx ends, or when the settings have changed and the steps under way have ended.
func (s *server) work(ctx context.Context, h *driver.Hub) {
	defer h.Close()
	var beside conc.WaitGroup
	defer beside.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	beside.Go(func() { s.watch(ctx, h) })
	beside.Go(func() {
		ship.Follow(ctx, s.project, h.Settings, func(intent record.Intent, line string) {
			h.Observer.Say(intent.ID()+": "+hint.For(intent.ID(), line), "intent", intent.ID())
		})
	})
	h.Serve(ctx)
}

// watch retires a hub whose settings have changed, and keeps a link that works on the terminal.
func (s *server) watch(ctx context.Context, h *driver.Hub) {
	for ticks, said := time.Tick(lookEvery), ""; ctx.Err() == nil; {
		link, isNew, linkErr := s.page.Link()
		if isNew {
			s.out.Line(terminal.Bold, "Open this link to sign in: "+link)
		}
		settings, err := s.settings(s.flags)
		s.page.Configure(settings, err)
		news := ""
		switch {
		case linkErr != nil:
			news = "Nobody can sign in: " + linkErr.Error()
		case err != nil:
			news = "The settings have a mistake, so the work goes on with them as they were: " + err.Error()
		case needsNewHub(h.Settings, settings):
			news = "The settings have changed. They take effect once the steps under way have ended."
			h.Retire()
			s.page.SetChanging(true)
		}
		if news != said && news != "" {
			h.Observer.Say(news)
		}
		said = news
		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
}
