// Contender runs a row of mob stages, for a runner that times it beside other orchestrators:
//
//	contender [-plain CONDUCTOR] [-profile FILE] STAGES DIR
package main

import (
	"errors"
	"flag"
	"log"
	"os"
	"path/filepath"
	"runtime/pprof"
	"strconv"

	"github.com/conductor/conductor/bench/workload"
	"github.com/conductor/conductor/internal/agent/process"
	"github.com/conductor/conductor/internal/agent/worker"
	"github.com/conductor/conductor/internal/base/heap"
	"github.com/conductor/conductor/internal/record/status"
)

func main() {
	plain := flag.String("plain", "", "run and approve each stage with this built conductor")
	profile := flag.String("profile", "", "write a CPU profile")
	flag.Parse()
	heap.Pace() // As the conductor does.
	if err := run(*plain, *profile); err != nil {
		log.Fatal(err)
	}
}

func run(plain, profile string) error {
	if flag.Arg(0) == process.SweepArgument {
		return worker.Sweep(flag.Arg(1))
	}
	stages, err := strconv.Atoi(flag.Arg(0))
	if err != nil || !filepath.IsAbs(flag.Arg(1)) {
		return errors.New("give a number of stages, and the full path of an empty folder")
	}
	if profile != "" {
		f, err := os.Create(profile)
		if err != nil {
			return err
		}
		if err := pprof.StartCPUProfile(f); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	project := workload.Mobs(flag.Arg(1), stages, 3)
	if err := project.Write(); err != nil {
		return err
	}
	if plain != "" {
		return project.RunPlain(plain)
	}
	return project.Run(func(*status.Status) {})
}
