// Package e2e tests the built programs from outside, with real NATS, git, processes and scripted agents.
package e2e

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// bin holds the programs under test.
var bin string

func TestMain(m *testing.M) {
	if config := os.Getenv(nodeVariable); config != "" {
		serveNode(config)
		return
	} else if crash := os.Getenv(crashVariable); crash != "" {
		os.Exit(crashingConductor(crash))
	}
	flag.Parse()
	if testing.Short() {
		return // Every test here runs the built programs.
	}
	var err error
	if bin, err = os.MkdirTemp("", "conductor-bin-"); err != nil {
		log.Fatal(err)
	}
	// Tests that load settings in this process must not find those of whoever runs them.
	if err := errors.Join(chooseTests(), build(bin), os.Setenv("XDG_CONFIG_HOME", bin+"/no-settings")); err != nil {
		log.Fatal(err)
	}
	m.Run()
	_ = os.RemoveAll(bin)
}

func build(dir string, flags ...string) error {
	args := slices.Concat([]string{"build", "-o", dir + "/"}, flags, []string{"github.com/conductor/conductor/cmd/..."})
	if out, err := exec.Command("go", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("build the programs: %w\n%s", err, out)
	}
	return nil
}

// racedPrograms returns the folder of programs that have the race detector, if the tests have it.
var racedPrograms = sync.OnceValues(func() (string, error) {
	if info, _ := debug.ReadBuildInfo(); !slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return bin, nil
	}
	return bin + "/race", build(bin+"/race", "-race")
})

// raced gives a scenario about concurrency the programs with the race detector, which take five times as long to start.
func (p *project) raced() *project {
	programs, err := racedPrograms()
	must(p.T, err)
	return p.using(programs)
}

// need skips a test whose program is missing, except in CI.
func need(t *testing.T, program string) string {
	t.Helper()
	found, err := exec.LookPath(program)
	if err != nil && os.Getenv("CI") != "" {
		t.Fatalf("%s must be installed in CI", program)
	} else if err != nil {
		t.Skipf("%s is not installed", program)
	}
	return found
}

// given returns the path in a variable that names outside test data.
func given(t *testing.T, variable string) string {
	t.Helper()
	if os.Getenv(variable) == "" {
		t.Skipf("%s is not set", variable)
	}
	return os.Getenv(variable)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("\n got: %+v\nwant: %+v", got, want)
	}
}

func has(t *testing.T, whole string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(whole, part) {
			t.Fatalf("%q is missing from:\n%s", part, whole)
		}
	}
}

func lacks(t *testing.T, whole string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(whole, part) {
			t.Fatalf("%q should not be in:\n%s", part, whole)
		}
	}
}

// until waits for something that another process does.
func until(t *testing.T, what string, happened func() bool) {
	t.Helper()
	deadline := time.After(2 * time.Minute)
	for ticks := time.Tick(20 * time.Millisecond); !happened(); {
		select {
		case <-ticks:
		case <-deadline:
			t.Fatal("gave up waiting for " + what)
		}
	}
}

// testdata returns the full path of a file there.
func testdata(t *testing.T, name string) string {
	file, err := filepath.Abs("testdata/" + name)
	must(t, err)
	return file
}
