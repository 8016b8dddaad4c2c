// Worker takes delegations from a Conductor's bus, and runs their agents.
package main

import (
	"os"

	"github.com/conductor/conductor/internal/base/heap"
	"github.com/conductor/conductor/internal/ui/cli"
)

func main() {
	heap.Pace()
	os.Exit(cli.Worker(os.Args[1:]))
}
