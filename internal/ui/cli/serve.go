package cli

import (
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/sourcegraph/conc"
	"github.com/spf13/cobra"

	"github.com/conductor/conductor/internal/conduct/driver"
	"github.com/conductor/conductor/internal/conduct/ship"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/ui/terminal"
	"github.com/conductor/conductor/internal/ui/web"
)

const defaultHTTP = "127.0.0.1:7878"

func (a *app) serve() *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Run every intent, and decide in a web page",
		Example: "  conductor serve\n  conductor serve --http 127.0.0.1:0",
		Args:    cobra.NoArgs,
	}
	flags := addRunFlags(cmd)
	cmd.Flags().StringVar(&address, "http", defaultHTTP, "the address of the page")
	cmd.RunE = func(*cobra.Command, []string) error {
		h, err := a.hub(flags)
		if err != nil {
			return err
		}
		return a.servePage(h, address)
	}
	return cmd
}

func (a *app) servePage(h *driver.Hub, address string) error {
	ctx, stop := untilSignal(func() bool { return true })
	defer stop()
	defer h.Close()
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("%w; give --http a free address, such as 127.0.0.1:0", err)
	}
	defer listener.Close()
	if h.Remote() {
		if err := h.Start(ctx); err != nil {
			return err
		}
	}
	page := web.New(a.project, h.Settings, listener.Addr().(*net.TCPAddr))
	defer page.Close()
	server := &http.Server{Handler: page, ReadHeaderTimeout: 10 * time.Second}
	defer server.Close()
	go func() { _ = server.Serve(listener) }()
	a.out.Line(terminal.Bold, "Open this link to sign in: "+page.Link())
	var following conc.WaitGroup
	following.Go(func() {
		ship.Follow(ctx, a.project, h.Settings, func(intent record.Intent, line string) {
			h.Observer.Say(intent.ID()+": "+line, "intent", intent.ID())
		})
	})
	h.Serve(ctx)
	following.Wait()
	a.errs.Line(terminal.Plain, "\nStopped. Every finished step is kept. Resume with `conductor serve`.")
	return nil
}
