package bench

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/conductor/conductor/bench/workload"
	"github.com/conductor/conductor/internal/record"
)

// oneStep is a project whose one stage has one step, which changes a line. Its caches are its own.
func oneStep(b *testing.B, settings string) workload.Project {
	b.Setenv("XDG_CACHE_HOME", b.TempDir())
	return workload.Project{
		Dir: b.TempDir(), Agent: workload.Writer + "; echo more >>src/0/0.txt", Settings: settings,
		Stages: []string{"mode: inline, produces: [notes], workspace_requires: true"},
	}
}

// call runs a command to its end, which may be at a gate. It returns how long that took, and how many MB it has written to files.
func call(b *testing.B, cmd *exec.Cmd) (took time.Duration, writtenMB float64) {
	var out []byte
	took = timed(func() { out, _ = cmd.CombinedOutput() })
	if code := cmd.ProcessState.ExitCode(); code != 0 && code != 3 {
		b.Fatalf("%v exits %d: %s", cmd.Args, code, out)
	}
	const block = 512
	return took, float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Oublock*block) / (1 << 20)
}

// BenchmarkLaterRun times run and try in 60,000 files, after a first run, in turns with `git worktree add`.
func BenchmarkLaterRun(b *testing.B) {
	conductor, p := build(b)+"/conductor", oneStep(b, "")
	plain := repository(b, p, 60000)
	samples := map[string][]time.Duration{}
	sample := func(name string, args ...string) {
		took, _ := call(b, p.Command(conductor, args...))
		samples[name] = append(samples[name], took)
	}
	sample("first", "run", "benchmark")
	for n := range 5 {
		samples["worktree"] = append(samples["worktree"], timed(func() {
			_, err := plain.Run("worktree", "add", "-q", "--detach", b.TempDir())
			must(b, err)
		}))
		sample("run", "run", "benchmark")
		sample("try", "try", "--", "true")
		must(b, os.WriteFile(p.Dir+"/src/1/100.txt", fmt.Appendln(nil, n), 0o644))
		_, err := plain.Run("-c", "user.name=bench", "-c", "user.email=bench@localhost", "commit", "-qam", "change")
		must(b, err)
		sample("after-commit", "run", "benchmark")
	}
	b.ReportMetric(median(samples["worktree"]), "worktree-s")
	for _, name := range []string{"first", "run", "try", "after-commit"} {
		b.ReportMetric(median(samples[name])/median(samples["worktree"]), name+"/worktree")
	}
}

// BenchmarkLargeSetup has a setup make 100,000 files of 4 KB under Landlock, and counts how often a draft and a check copy them.
func BenchmarkLargeSetup(b *testing.B) {
	b.Setenv("CONDUCTOR_SANDBOX_KIND", "landlock")
	const sizeMB = 100000 * 4096.0 / (1 << 20)
	conductor := build(b) + "/conductor"
	p := oneStep(b, "workers: 1\ncheck: test -e made/1/xaa\n"+
		"setup: 'for i in $(seq 1000); do mkdir -p made/$i; head -c 409600 /dev/zero | (cd made/$i; split -b 4096); done'")
	repository(b, p, 1)
	must(b, os.WriteFile(p.Dir+"/.git/info/exclude", []byte("made\n"), 0o644))
	_, first := call(b, p.Command(conductor, "run", "benchmark"))
	took, next := call(b, p.Command(conductor, "run", "benchmark"))
	b.ReportMetric(first/sizeMB-1, "copies-in-first-run")
	b.ReportMetric(next/sizeMB, "copies-in-next-run")
	b.ReportMetric(took.Seconds(), "next-run-s")
}

// BenchmarkLargeUntrackedFile counts what each command writes beside a file of 200 MB that the first run has seen.
func BenchmarkLargeUntrackedFile(b *testing.B) {
	conductor, p := build(b)+"/conductor", oneStep(b, "")
	repository(b, p, 1)
	large, err := os.Create(p.Dir + "/dump.sql")
	must(b, err)
	_, err = io.CopyN(large, rand.Reader, 200<<20)
	must(b, errors.Join(err, large.Close(), os.Chtimes(large.Name(), time.Time{}, time.Now().Add(-time.Hour))))
	call(b, p.Command(conductor, "run", "benchmark"))
	for _, args := range [][]string{{"reject", "again"}, {"run"}, {"approve"}} {
		_, written := call(b, p.Command(conductor, args...))
		b.ReportMetric(written, args[0]+"-MB")
	}
}

// withFinished returns a project that has so many copies of a finished intent.
func withFinished(b *testing.B, conductor string, intents int) workload.Project {
	p := oneStep(b, "")
	repository(b, p, 1)
	must(b, p.RunPlain(conductor))
	first := record.List(p.Dir)[0]
	for i := range intents - 1 {
		copied := record.NewIntent(p.Dir, first.Space, fmt.Sprint("260101-earlier-", i))
		must(b, os.CopyFS(copied.Abs(copied.Dir()), os.DirFS(first.Abs(first.Dir()))))
	}
	return p
}

// serveHome starts a server, and returns a function that fetches its home, once it has done so itself.
func serveHome(b *testing.B, server *exec.Cmd) (fetch func()) {
	out, err := server.StdoutPipe()
	must(b, err)
	must(b, server.Start())
	line, err := bufio.NewReader(out).ReadString('\n')
	must(b, err)
	jar, _ := cookiejar.New(nil)
	browser, address := &http.Client{Jar: jar}, strings.TrimSpace(line[strings.Index(line, "http"):])
	fetch = func() {
		answer, err := browser.Get(address)
		must(b, err)
		defer answer.Body.Close()
		if page, _ := io.ReadAll(answer.Body); !bytes.Contains(page, []byte("260101-earlier-")) {
			b.Fatalf("that is not the home: %s", page)
		}
		address = answer.Request.URL.String()
	}
	fetch()
	return fetch
}

// BenchmarkManyFinishedIntents compares a project that has 1,000 with one that has 100. The start of serve lasts until its home is there.
func BenchmarkManyFinishedIntents(b *testing.B) {
	conductor := build(b) + "/conductor"
	projects := [2]workload.Project{withFinished(b, conductor, 100), withFinished(b, conductor, 1000)}
	samples, handles := [2]map[string][]time.Duration{{}, {}}, [2]int{}
	for range 11 {
		for i, p := range projects {
			sample := func(name string, do func()) { samples[i][name] = append(samples[i][name], timed(do)) }
			sample("status", func() { call(b, p.Command(conductor, "status")) })
			var fetch func()
			server := p.Command(conductor, "serve", "--http", "127.0.0.1:0")
			sample("serve", func() { fetch = serveHome(b, server) })
			sample("home", fetch)
			open, err := os.ReadDir(fmt.Sprint("/proc/", server.Process.Pid, "/fd"))
			handles[i] = len(open)
			must(b, errors.Join(err, server.Process.Signal(os.Interrupt), server.Wait()))
		}
	}
	for name := range samples[0] {
		b.ReportMetric(median(samples[1][name])/median(samples[0][name]), name+"-1000/100")
		b.ReportMetric(median(samples[1][name])*1000, name+"-ms")
	}
	b.ReportMetric(float64(handles[1]-handles[0]), "more-handles")
}
