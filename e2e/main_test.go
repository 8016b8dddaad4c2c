// Package e2e tests the built programs from outside, with real NATS, git, processes and scripted agents.
package e2e

import (
	"flag"
	"log"
	"os"
	"os/exec"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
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
	args := []string{"build", "-o", bin + "/"}
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	if out, err := exec.Command("go", append(args, "../cmd/...")...).CombinedOutput(); err != nil {
		log.Fatalf("%v\n%s", err, out)
	}
	m.Run()
	_ = os.RemoveAll(bin)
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
