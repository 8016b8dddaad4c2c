package limits

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/conductor/conductor/internal/agent/process"
)

func write(t *testing.T, file, content string) {
	if os.MkdirAll(filepath.Dir(file), 0o700) != nil || os.WriteFile(file, []byte(content), 0o600) != nil {
		t.Fatal("cannot write " + file)
	}
}

func TestWhereAStepsCgroupIsMade(t *testing.T) {
	root := t.TempDir()
	for file, content := range map[string]string{
		"app/cgroup.procs": "", "app/shell/memory.max": "max\n", "app/service/memory.max": "1000000\n", "locked/shell/memory.max": "max\n",
		"memory/own/cgroup.procs": "", "pids/cgroup.procs": "",
	} {
		write(t, filepath.Join(root, file), content)
	}
	for own, want := range map[string][]string{
		"0::/app/shell\n": {root + "/app"}, "0::/app/service\n": nil, "0::/locked/shell\n": nil, "0::/\n": nil,
		"8:pids:/\n4:memory:/own\n1:cpu:/\n0::/\n": {root + "/pids", root + "/memory/own"},
	} {
		if got := parentsIn(root, own); !slices.Equal(got, want) {
			t.Errorf("%q gives %q", own, got)
		}
	}
}

func TestTheKernelsCountsNameTheLimitOnce(t *testing.T) {
	g := cgroup{dirs: []string{t.TempDir()}}
	for _, c := range [][3]string{
		{"memory.events", "max 9\noom_kill 1\n", "sandbox.limits.memory"}, {"pids.events", "max 3\n", "sandbox.limits.processes"},
	} {
		write(t, filepath.Join(g.dirs[0], c[0]), c[1])
		if first, again := g.met(Limits{}), g.met(Limits{}); first == nil || !strings.Contains(first.Error(), c[2]) || again != nil {
			t.Error(first, again)
		}
	}
}

func TestTheWatchAloneHoldsAStep(t *testing.T) {
	self := process.Member{PID: os.Getpid(), Threads: 40, Resident: 1 << 30}
	for want, l := range map[string]Limits{"processes": {Memory: 1 << 40, Processes: 79}, "memory": {Memory: 1 << 10, Processes: 80}} {
		if err := (&Watch{Limits: l}).lookAt([]process.Member{self, self}, nil); err == nil || !strings.Contains(err.Error(), "limits."+want) {
			t.Errorf("%v gives %v", l, err)
		}
	}
	if err := (&Watch{Limits: Limits{Memory: 1 << 40, Processes: 80}}).lookAt([]process.Member{self, self}, nil); err != nil {
		t.Error(err)
	}
}

func TestOnlyWhatAStepHasWrittenCounts(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/tmp/file", strings.Repeat("x", 1<<20))
	if during, before := writtenSince(time.Now().Add(-time.Hour), dir), writtenSince(time.Now().Add(time.Hour), dir); during == 0 || before != 0 {
		t.Error(during, before)
	}
}
