package bench

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/conductor/conductor/bench/workload"
	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/agent/view"
	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/conduct/viewsource"
	"github.com/conductor/conductor/internal/conduct/workspace"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/record/status"
)

// repository commits so many small files, a hundred to a folder.
func repository(b *testing.B, p workload.Project, files int) git.Repo {
	must(b, p.Write())
	for i := range files {
		dir := fmt.Sprint(p.Dir, "/src/", i/100)
		must(b, os.MkdirAll(dir, 0o755))
		must(b, os.WriteFile(fmt.Sprint(dir, "/", i, ".txt"), fmt.Appendln(nil, "file", i), 0o644))
	}
	repo := git.Repo{Dir: p.Dir}
	for _, args := range []string{"init -q", "add -A", "-c user.name=bench -c user.email=bench@localhost commit -qm files", "gc -q"} {
		_, err := repo.Run(strings.Fields(args)...)
		must(b, err)
	}
	return repo
}

// BenchmarkStepInALargeRepository spreads all of a stage's time, its gate too, over its five steps. The first stage makes the views.
func BenchmarkStepInALargeRepository(b *testing.B) {
	step := map[int]float64{}
	for _, files := range []int{200, 20000} {
		p := workload.Mobs(b.TempDir(), 21, 3)
		repository(b, p, files)
		var stages []time.Duration
		last := time.Now()
		must(b, p.Run(func(*status.Status) {
			stages = append(stages, time.Since(last))
			last = time.Now()
		}))
		step[files] = median(stages) / 5
		b.ReportMetric(stages[0].Seconds(), fmt.Sprint("first-stage-s-", files))
	}
	b.ReportMetric(step[200]*1000, "step-ms-200")
	b.ReportMetric(step[20000]/step[200], "20000/200")
}

type origin struct {
	view.Origin
	views  *viewsource.Builder
	commit string
}

func (o origin) Source(_ context.Context, has []string) ([]byte, error) {
	return o.views.Pack(o.commit, nil, has)
}

func (o origin) BasePack(context.Context) ([]byte, error) { return o.views.Pack(o.commit, nil, nil) }

func (origin) Blobs(context.Context, []string) (map[string][]byte, error) { return nil, nil }

// BenchmarkSecondView makes a view of a new commit after an agent has changed the first, and one beside the first.
func BenchmarkSecondView(b *testing.B) {
	p := workload.Mobs(b.TempDir(), 1, 1)
	plain := repository(b, p, 20000)
	repo, err := workspace.Open(p.Dir, nil)
	must(b, err)
	defer repo.Close()
	base, err := repo.Snapshot()
	must(b, err)
	views, err := viewsource.New(repo, b.TempDir())
	must(b, err)
	defer views.Close()
	store := view.NewStore(b.TempDir())
	defer store.Close()
	open := func(n int, before func()) (v *view.View, took time.Duration) {
		blob, err := repo.Blob(fmt.Appendln(nil, n))
		must(b, err)
		tree, err := repo.Edit(base, map[string]git.Entry{"src/0/0.txt": {Mode: git.File, ID: blob}})
		must(b, err)
		made, err := views.Build(code.Trail{Work: code.Change{From: base, To: tree}})
		must(b, err)
		took = timed(func() {
			before()
			v, err = store.Open(b.Context(), &wire.Delegation{Source: wire.Source{Commit: made.Commit}}, origin{views: views, commit: made.Commit})
		})
		must(b, err)
		return v, took
	}
	var worktrees, seconds []time.Duration
	v, _ := open(0, func() {})
	for n := 1; n <= 5; n++ {
		worktrees = append(worktrees, timed(func() { _, err = plain.Run("worktree", "add", "-q", "--detach", b.TempDir()) }))
		must(b, err)
		must(b, os.WriteFile(v.Dir+"/src/1/100.txt", []byte("an agent's change"), 0o644))
		v.Changed()
		next, took := open(n, v.Release)
		v = next
		seconds = append(seconds, took)
	}
	_, beside := open(9, func() {})
	b.ReportMetric(median(worktrees), "worktree-s")
	b.ReportMetric(median(seconds)/median(worktrees), "second/worktree")
	b.ReportMetric(beside.Seconds()/median(worktrees), "beside/worktree")
}

// BenchmarkLargeFile has a step change one line beside a committed file of 200 MB, in each of three stages.
func BenchmarkLargeFile(b *testing.B) {
	conductor := build(b) + "/conductor"
	var worktrees, runs, laterStages []time.Duration
	var peakKB int64
	for range 5 {
		p := workload.Project{Dir: b.TempDir(), Agent: workload.Writer + "; echo more >>src/0/0.txt"}
		p.Stages = slices.Repeat([]string{"mode: inline, produces: [notes], workspace_requires: true"}, 3)
		large, err := os.Create(p.Dir + "/model.bin")
		must(b, err)
		_, err = io.CopyN(large, rand.Reader, 200<<20)
		must(b, errors.Join(err, large.Close()))
		plain := repository(b, p, 1)
		worktrees = append(worktrees, timed(func() { _, err = plain.Run("worktree", "add", "-q", "--detach", b.TempDir()) }))
		must(b, err)

		run := p.Command(conductor, "run", "benchmark")
		runs = append(runs, timed(func() { _ = run.Run() }))
		if code := run.ProcessState.ExitCode(); code != 3 {
			b.Fatalf("the run exits %d", code)
		}
		usage, _ := run.ProcessState.SysUsage().(*syscall.Rusage) // It is the largest of the process and its children.
		peakKB = max(peakKB, usage.Maxrss)

		var gates []time.Time
		must(b, p.Run(func(*status.Status) { gates = append(gates, time.Now()) }))
		laterStages = append(laterStages, gates[2].Sub(gates[1]))
	}
	b.ReportMetric(median(worktrees), "worktree-s")
	b.ReportMetric(median(runs)/median(worktrees), "run/worktree")
	b.ReportMetric(median(laterStages)*1000, "later-stage-ms")
	b.ReportMetric(float64(peakKB)/1024, "peak-MB")
}
