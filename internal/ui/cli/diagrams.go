package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/conductor/conductor/internal/ui/mermaid"
	"github.com/conductor/conductor/internal/ui/terminal"
)

func (a *app) diagrams() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:     "diagrams",
		Short:   "Fetch Mermaid with npm, so that the page draws diagrams",
		Example: "  conductor diagrams",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.fetchMermaid(cmd.Context(), dir) },
	}
	cmd.Flags().StringVar(&dir, "to", mermaid.Cache(), "the folder for it; the page also looks beside the program")
	cmd.Flags().Lookup("to").DefValue = "your cache"
	return cmd
}

func (a *app) fetchMermaid(ctx context.Context, dir string) error {
	if err := mermaid.Fetch(ctx, dir); err != nil {
		return err
	}
	a.out.Prose(terminal.Green, "", "Mermaid "+mermaid.Version()+" is in "+dir+".")
	return nil
}

// offerMermaid names the command, and asks nothing, since scripts run init on a terminal too.
func (a *app) offerMermaid() {
	if mermaid.Find() == "" {
		a.out.Prose(terminal.Plain, "", "To have the page draw diagrams, fetch Mermaid with `"+mermaid.Command+"`.")
	}
}
