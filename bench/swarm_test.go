package bench

import (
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
