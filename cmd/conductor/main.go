// Conductor takes a request through gated stages, with a team of coding agents and a person who approves each one.
package main

import (
	"os"

	"github.com/conductor/conductor/internal/base/heap"
	"github.com/conductor/conductor/internal/ui/cli"
)

func main() {
	heap.Pace()
	os.Exit(cli.Conductor(os.Args[1:]))
}
