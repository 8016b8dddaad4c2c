package bench

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/conductor/conductor/bench/workload"
	"github.com/conductor/conductor/internal/record/status"
)

// runSwarm builds a random graph whose agents sleep for up to longest. The clock runs from the choice of autonomy to the final gate.
func runSwarm(b *testing.B, units, slots int, longest time.Duration) (took, criticalPath, barriers time.Duration) {
	random := rand.New(rand.NewPCG(1, 2))
	graph, sleeps := "{name: skeleton}", ""
	ends, levels, slowest := make([]time.Duration, units), make([]int, units), map[int]time.Duration{}
	for i := range units {
		sleep := time.Duration(float64(longest) * (0.1 + 0.9*random.Float64())).Round(time.Millisecond)
		var needs []string
		for _, earlier := range random.Perm(i)[:min(i, random.IntN(3))] {
			needs = append(needs, fmt.Sprint("u", earlier))
			ends[i], levels[i] = max(ends[i], ends[earlier]), max(levels[i], levels[earlier]+1)
		}
		ends[i], slowest[levels[i]] = ends[i]+sleep, max(slowest[levels[i]], sleep)
		if graph += fmt.Sprintf(", {name: u%d, depends_on: [%s]}", i, strings.Join(needs, ", ")); sleep > 0 {
			sleeps += fmt.Sprintf("u%d) sleep %.3f;; ", i, sleep.Seconds())
		}
	}
	p := workload.Project{
		Dir: b.TempDir(), Settings: fmt.Sprintf("check: 'true'\nworkers: %d", slots),
		Stages: []string{"mode: inline, produces: [unit-of-work-dependency]", "mode: subagent, produces: [summary], for_each: unit-of-work, workspace_requires: true"},
		Agent: `[ -n "$CONDUCTOR_UNIT" ] || exec cp graph.md "$CONDUCTOR_OUTPUTS"; case $CONDUCTOR_UNIT in ` + sleeps +
			`esac; echo code >"$CONDUCTOR_UNIT.txt"; ` + workload.Writer,
	}
	must(b, cmp.Or(p.Write(), os.WriteFile(p.Dir+"/graph.md", []byte("```yaml\nunits: ["+graph+"]\n```\n"), 0o644)))
	var last time.Time
	must(b, p.Run(func(*status.Status) { took, last = time.Since(last), time.Now() }))
	for _, level := range slowest {
		barriers += level
	}
	return took, slices.Max(ends), barriers
}

func BenchmarkSwarmAgainstItsCriticalPath(b *testing.B) {
	took, criticalPath, barriers := runSwarm(b, 50, 50, 5*time.Second)
	b.ReportMetric(criticalPath.Seconds(), "path-s")
	b.ReportMetric(took.Seconds()/criticalPath.Seconds(), "swarm/path")
	b.ReportMetric(barriers.Seconds()/criticalPath.Seconds(), "barriers/path")
}

func BenchmarkSwarmOverhead(b *testing.B) {
	each := map[int][]time.Duration{}
	for range 3 {
		for _, units := range []int{50, 500} {
			took, _, _ := runSwarm(b, units, 8, 0)
			each[units] = append(each[units], took/time.Duration(units))
		}
	}
	b.ReportMetric(median(each[50])*1000, "ms-each-of-50")
	b.ReportMetric(median(each[500])/median(each[50]), "each-of-500/50")
}
