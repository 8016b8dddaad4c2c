// Package bench measures what docs/performance.md reports. Each benchmark does its own repeats, so use -benchtime 1x.
package bench

import (
	"bytes"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/conductor/conductor/bench/workload"
	"github.com/conductor/conductor/internal/record/status"
)

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// build returns the folder of the programs.
func build(b *testing.B) string {
	dir := b.TempDir()
	must(b, exec.Command("go", "build", "-o", dir+"/", "../cmd/...").Run())
	return dir
}

func median(samples []time.Duration) float64 {
	return slices.Sorted(slices.Values(samples))[len(samples)/2].Seconds()
}

func timed(do func()) time.Duration {
	began := time.Now()
	do()
	return time.Since(began)
}

// BenchmarkLongAudit times commands, in turns with --version, on the record of a real workflow of over 10,000 entries.
func BenchmarkLongAudit(b *testing.B) {
	conductor := build(b) + "/conductor"
	p := workload.Mobs(b.TempDir(), 32, 160)
	must(b, p.Write())
	must(b, p.Run(func(*status.Status) {}))
	must(b, p.Command(conductor, "jump", "stage-0031").Run())
	_ = p.Command(conductor, "run").Run() // It exits 3 at the gate.
	trail, err := p.Command(conductor, "log").Output()
	must(b, err)
	b.ReportMetric(float64(bytes.Count(trail, []byte("\n"))), "entries")
	samples := map[string][]time.Duration{}
	for range 41 {
		for _, args := range []string{"--version", "status", "hook record-human-turn", "hook enforce-approval-gate"} {
			took := timed(func() { must(b, p.Command(conductor, strings.Fields(args)...).Run()) })
			samples[args] = append(samples[args], took)
		}
	}
	for args, took := range samples {
		b.ReportMetric(median(took)/median(samples["--version"]), strings.TrimPrefix(args, "hook ")+"/version")
	}
	b.ReportMetric(median(samples["--version"])*1000, "version-ms")
}

func residentMB(b *testing.B, pid int) float64 {
	proc, err := procfs.NewProc(pid)
	must(b, err)
	statm, err := proc.Statm()
	must(b, err)
	return float64(statm.ResidentBytes()) / (1 << 20)
}
