// Worker takes delegations from a Conductor's bus, and runs their agents.
package main

import (
	"os"

	"github.com/conductor/conductor/internal/base/heap"
	"github.com/conductor/conductor/internal/ui/workercli"
)

func main() {
	heap.Pace()
	os.Exit(workercli.Run(os.Args[1:]))
}
