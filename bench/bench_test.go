// Package bench measures what docs/performance.md reports. Each benchmark does its own repeats, so use -benchtime 1x.
package bench

import (
	"bufio"
	"bytes"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/conductor/conductor/bench/workload"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/conduct/driver"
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

// BenchmarkManyWorkers runs 5,000 delegations on 200 slots, and reads the conductor's memory from Linux at each gate.
func BenchmarkManyWorkers(b *testing.B) {
	bin := build(b)
	p := workload.Mobs(b.TempDir(), 25, 198)
	p.Agent = `[ $CONDUCTOR_STEP != contribute ] || sleep 2; ` + p.Agent
	must(b, p.Write())
	run := p.Command(bin+"/conductor", "run", "benchmark", "--wait", "--workers", "0", "--listen", "127.0.0.1:0")
	out, err := run.StdoutPipe()
	must(b, err)
	must(b, run.Start())
	for !stamp.Of(filepath.Join(p.Dir, driver.URLFile)).Exists() {
		time.Sleep(10 * time.Millisecond)
	}
	for range 4 {
		worker := p.Command(bin+"/worker", "--slots", "50")
		worker.Env = append(worker.Env, "CONDUCTOR_BUS_URL_FILE="+driver.URLFile)
		must(b, worker.Start())
		b.Cleanup(func() {
			must(b, worker.Process.Signal(syscall.SIGTERM))
			must(b, worker.Wait())
		})
	}
	var resident []float64
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "Gate: ") {
			resident = append(resident, residentMB(b, run.Process.Pid))
			must(b, p.Command(bin+"/conductor", "approve").Run())
		}
	}
	must(b, run.Wait())
	b.ReportMetric(resident[4], "MB-after-1000")
	b.ReportMetric(resident[14], "MB-after-3000")
	b.ReportMetric(resident[24], "MB-after-5000")
	b.ReportMetric(float64(run.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, "MB-peak")
}
