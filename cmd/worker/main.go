// Worker takes delegations from a Conductor's bus, and runs their agents.
package main

import (
	"os"

	"github.com/conductor/conductor/internal/ui/cli"
)

func main() { os.Exit(cli.Worker(os.Args[1:])) }
