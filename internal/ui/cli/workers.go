package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/conduct/driver"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/live"
	"github.com/conductor/conductor/internal/ui/terminal"
)

func (a *app) workers() *cobra.Command {
	var url string
	cmd := &cobra.Command{
		Use:     "workers",
		Short:   "List the workers on the project's bus",
		Example: "  conductor workers",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			workers, err := a.findWorkers(cmd.Context(), url)
			if err == nil && len(workers) == 0 {
				a.errs.Prose(terminal.Plain, "", "No worker is connected. "+
					"A conductor that runs with --listen prints the command that starts one.")
			}
			for _, w := range workers {
				a.out.Line(terminal.Plain, describeWorker(w))
			}
			return err
		},
	}
	cmd.Flags().StringVar(&url, "nats", "", "ask the NATS cluster at this URL")
	return cmd
}

func describeWorker(w wire.Worker) string {
	harnesses := strings.Join(w.Harnesses, ",")
	agents := cmp.Or(strings.Join(w.Agents, ","), "all")
	line := fmt.Sprintf("%s  %d of %d slots busy  harnesses: %s  agents: %s  sandbox: %t",
		w.Name, len(w.Holds), w.Slots, harnesses, agents, w.Sandboxed)
	if w.Namespaces {
		line += " (namespaces)"
	}
	if w.Draining {
		line += "  draining"
	}
	return line
}

// findWorkers asks a running conductor or, failing that, an outside bus.
func (a *app) findWorkers(ctx context.Context, url string) ([]wire.Worker, error) {
	if url == "" && driver.Served(a.project) {
		return live.ReadWorkers(a.project), nil
	}
	for _, intent := range record.List(a.project) {
		if board, _ := live.Read(intent); len(board.Workers) > 0 {
			return board.Workers, nil
		}
	}
	settings, err := configs.Load(a.project)
	if err != nil {
		return nil, err
	}
	settings.NATS = cmp.Or(url, settings.NATS)
	if settings.NATS == "" {
		return nil, nil
	}
	settings.Workers = 0
	settings.Metrics = ""
	h := &driver.Hub{Project: a.project, Settings: settings}
	defer h.Close()
	err = h.Start(ctx)
	return h.Workers(), err
}
