package bench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/conductor/conductor/bench/workload"
	"github.com/conductor/conductor/internal/record/status"
)

// A graph is a set of units that depend on each other, and whose agents sleep.
type graph struct {
	units  string // As YAML.
	sleeps string // As the branches of a shell's case.
	// criticalPath is the least time that the graph can take, and withBarriers the time if each level waited for the last.
	criticalPath, withBarriers time.Duration
}

func randomGraph(units int, longest time.Duration) graph {
	random := rand.New(rand.NewPCG(1, 2))
	g := graph{units: "{name: skeleton}"}
	ends := make([]time.Duration, units)
	levels := make([]int, units)
	slowest := map[int]time.Duration{} // By level.
	for i := range units {
		sleep := time.Duration(float64(longest) * (0.1 + 0.9*random.Float64())).Round(time.Millisecond)
		var needs []string
		for _, earlier := range random.Perm(i)[:min(i, random.IntN(3))] {
			needs = append(needs, fmt.Sprint("u", earlier))
			ends[i] = max(ends[i], ends[earlier])
			levels[i] = max(levels[i], levels[earlier]+1)
		}
		ends[i] += sleep
		slowest[levels[i]] = max(slowest[levels[i]], sleep)
		g.units += fmt.Sprintf(", {name: u%d, depends_on: [%s]}", i, strings.Join(needs, ", "))
		if sleep > 0 {
			g.sleeps += fmt.Sprintf("u%d) sleep %.3f;; ", i, sleep.Seconds())
		}
	}
	g.criticalPath = slices.Max(ends)
	for _, sleep := range slowest {
		g.withBarriers += sleep
	}
	return g
}

// runSwarm builds a graph. The clock runs from the choice of autonomy to the final gate.
func runSwarm(b *testing.B, g graph, slots int) (took time.Duration) {
	p := workload.Project{
		Dir:      b.TempDir(),
		Settings: fmt.Sprintf("check: 'true'\nworkers: %d", slots),
		Stages: []string{
			"mode: inline, produces: [unit-of-work-dependency]",
			"mode: subagent, produces: [summary], for_each: unit-of-work, workspace_requires: true",
		},
		Agent: `[ -n "$CONDUCTOR_UNIT" ] || exec cp graph.md "$CONDUCTOR_OUTPUTS"; case $CONDUCTOR_UNIT in ` + g.sleeps +
			`esac; echo code >"$CONDUCTOR_UNIT.txt"; ` + workload.Writer,
	}
	must(b, p.Write())
	must(b, os.WriteFile(p.Dir+"/graph.md", []byte("```yaml\nunits: ["+g.units+"]\n```\n"), 0o644))
	var last time.Time
	must(b, p.Run(func(*status.Status) {
		took = time.Since(last)
		last = time.Now()
	}))
	return took
}

// runTimedSwarm builds independent Bolts, whose drafts and checks sleep as some branches of a shell's case say. It returns how many
// checks have run on them too.
func runTimedSwarm(b *testing.B, bolts, slots int, stage, steps, check string) (took time.Duration, checks int) {
	log := b.TempDir() + "/checks"
	p := workload.Project{
		Dir: b.TempDir(),
		Settings: fmt.Sprintf("workers: %d\nevidence: off\ncheck: %q", slots,
			`ls u*.txt >/dev/null 2>&1 || exit 0; echo >>`+log+`; `+check),
		Stages: []string{
			"mode: inline, produces: [unit-of-work-dependency]",
			"mode: subagent, produces: [summary], for_each: unit-of-work, workspace_requires: true" + stage,
		},
		Agent: `[ -n "$CONDUCTOR_UNIT" ] || exec cp graph.md "$CONDUCTOR_OUTPUTS"; case $CONDUCTOR_STEP.$CONDUCTOR_UNIT in ` + steps + ` esac; ` +
			`[ $CONDUCTOR_STEP != review ] || { echo '{"verdict": "READY"}' >"$CONDUCTOR_REPORT"; exit; }; echo $CONDUCTOR_STEP >"$CONDUCTOR_UNIT.txt"; ` + workload.Writer,
		Supports: 1,
		Writes:   filepath.Dir(log),
	}
	must(b, p.Write())
	units := "{name: skeleton}"
	for i := range bolts {
		units += fmt.Sprintf(", {name: u%d}", i)
	}
	must(b, os.WriteFile(p.Dir+"/graph.md", []byte("```yaml\nunits: ["+units+"]\n```\n"), 0o644))
	var last time.Time
	must(b, p.Run(func(*status.Status) { took, last = time.Since(last), time.Now() }))
	logged, err := os.ReadFile(log)
	must(b, err)
	return took, len(logged)
}

// BenchmarkMergeTrainWithFreeSlots has 16 Bolts end together, each after a draft of 8 s, a check of 4 s and a review of 4 s.
func BenchmarkMergeTrainWithFreeSlots(b *testing.B) {
	took, checks := runTimedSwarm(b, 16, 16, ", reviewer: support-0", "draft.u*) sleep 8;; review.u*) sleep 4;;", "sleep 4")
	b.ReportMetric(took.Seconds()/16, "swarm/path")
	b.ReportMetric(float64(checks)/16, "checks/bolt")
}

// BenchmarkMergeTrainWithBusySlots has 50 drafts of 1 to 7 s on 8 slots, and a check of 4 s. Three Bolts are red together with another,
// until one of the two is revised. No schedule is shorter than each draft and revision, with one check, spread over all slots.
func BenchmarkMergeTrainWithBusySlots(b *testing.B) {
	const bolts, slots, check, revision = 50, 8, 4.0, 4.0
	random := rand.New(rand.NewPCG(3, 4))
	steps, script, work := fmt.Sprintf("revise.*) sleep %f;; ", revision), fmt.Sprintf("sleep %f", check), 0.0
	for i := range bolts {
		draft := 1 + 6*random.Float64()
		steps += fmt.Sprintf("draft.u%d) sleep %.3f;; ", i, draft)
		work += draft + check
	}
	for pair := range slices.Chunk(random.Perm(bolts)[:6], 2) {
		script += fmt.Sprintf(`; [ "$(cat u%d.txt u%d.txt 2>/dev/null | xargs)" != "draft draft" ] || exit 1`, pair[0], pair[1])
		work += revision + check
	}
	took, checks := runTimedSwarm(b, bolts, slots, "", steps, script)
	b.ReportMetric(work/slots, "least-s")
	b.ReportMetric(took.Seconds()/(work/slots), "swarm/least")
	b.ReportMetric(float64(checks)/bolts, "checks/bolt")
}

func BenchmarkSwarmAgainstItsCriticalPath(b *testing.B) {
	g := randomGraph(50, 5*time.Second)
	took := runSwarm(b, g, 50)
	b.ReportMetric(g.criticalPath.Seconds(), "path-s")
	b.ReportMetric(took.Seconds()/g.criticalPath.Seconds(), "swarm/path")
	b.ReportMetric(g.withBarriers.Seconds()/g.criticalPath.Seconds(), "barriers/path")
}

func BenchmarkSwarmOverhead(b *testing.B) {
	each := map[int][]time.Duration{}
	for range 3 {
		for _, units := range []int{50, 500} {
			took := runSwarm(b, randomGraph(units, 0), 8)
			each[units] = append(each[units], took/time.Duration(units))
		}
	}
	b.ReportMetric(median(each[50])*1000, "ms-each-of-50")
	b.ReportMetric(median(each[500])/median(each[50]), "each-of-500/50")
}
