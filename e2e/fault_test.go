package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/conductor/conductor/internal/conduct/forge"
	"github.com/conductor/conductor/internal/record/status"
)

var (
	faultCount = flag.Int("faults", 12, "how many faults TestFaults injects")
	faultSeed  = flag.Uint64("faults.seed", 1, "the seed of their order and timing")
)

const (
	faultLease = time.Second
	// The agents are deterministic, and slow enough to be caught in the act. They do only what an attempt that was cut short has left undone.
	faultAgents = `
*.ann.contribute.*) sleep 0.2; positions 'OBJECT [knowledge]: it can time out' 'OBJECT [judgment]: too bold' ;;
*.reconsider.*) sleep 0.2; report '{"stances": [{"id": "ann-1", "stance": "maintain", "reason": "it can"}]}' ;;
build.*.draft.*) unit=$CONDUCTOR_UNIT; end_with draft "$unit.txt"; echo "token-$unit." >"$unit.new"; sleep 0.2
[ -e "$unit.sh" ] || mv "parts/$unit" "$unit.sh"; end_with "token-$unit." "$unit.sh"; chmod +x "$unit.sh"; rm -f "old/$unit"
end_with "## draft" $CONDUCTOR_OUTPUTS ;;
finish.*.draft.*) end_with finished finish.txt; echo token-finish. >finish.new; sleep 0.2; end_with "## draft" $CONDUCTOR_OUTPUTS ;;
plan.*.contribute.* | plan.*.review.* | plan.*.collate.*) sleep 0.2; work ;;
plan.*) end_with "## $CONDUCTOR_STEP" $CONDUCTOR_OUTPUTS; sleep 0.2 ;;`
)

// A storm is one workflow under faults.
type storm struct {
	*project
	random    *rand.Rand
	flags     []string
	cluster   *cluster
	cable     cable
	url       string
	conductor *child
	workers   [2]*child
	faults    map[string]int
	// files is the working tree as the last landing left it.
	files checkout
}

// faultProject has a mob, a swarm whose check is slow enough for a merge train to form, and a contest.
func faultProject(t *testing.T) hosted {
	h := makeHosted(t, forge.GitHub, graph("{name: core}, {name: a}, {name: b, depends_on: [a]}, {name: c}, {name: d}")+faultAgents,
		mob+", reviewer: judge", graphStage, boltStage, "finish mode: inline, phase: construction, workspace_requires: true")
	h.sh(`mkdir parts old; for unit in core a b c d; do seq 20 | sed s/^/$unit/ >parts/$unit; echo token-old-$unit. >old/$unit; done
git add parts old; git commit -qm parts; git push -q ` + h.host.RemoteWithLogin() + " main")
	h.edit("conductor.yaml", "'! grep -q BAD app.txt'", "'test ! -e core.txt || sleep 0.4'")
	h.set("retries: 9", "bus: {lease: "+faultLease.String()+"}", "stages: {finish: {attempts: 2}}")
	return h
}

// ship is killed so many times on its way, and then ends by itself. It returns what the forge has got.
func (h hosted) ship(kills int, random *rand.Rand, faults map[string]int) string {
	const gitCallsOfAShip = 30
	for range kills {
		if ship, _ := h.dyingAtGitCall(1 + random.IntN(gitCallsOfAShip)).terminal("ship"); ship.code() == killed {
			faults["shipping killed"]++
		}
	}
	h.person(0, "ship")
	return fmt.Sprintln(h.host.CountRequests(), h.onForge("git rev-list --count origin/main..$B; git diff origin/main $B"))
}

// outcome is all that a run must get right, whatever happened on the way.
func (p *project) outcome() string {
	var accepted []string
	for _, e := range p.log("SUBAGENT_COMPLETED", "GATE_APPROVED", "QUESTION_ANSWERED", "WORKTREE_MERGED") {
		accepted = append(accepted, strings.Join([]string{e.Event, e.Fields["Stage"], e.Fields["Unit"], e.Fields["Bolt slug"], e.Fields["Agent Type"], e.Fields["Step"]}, " "))
	}
	slices.Sort(accepted)
	p.want(0, "log", "--verify")
	// A step that loses its worker again and again counts as a failed call, so what was spent may differ. No other call may count.
	calls := 0
	for _, e := range p.log("SUBAGENT_COMPLETED", "ERROR_LOGGED") {
		if e.Fields["Agent ID"] != "" {
			calls++
		}
		if e.Event == "ERROR_LOGGED" {
			p.Log(e.Fields["Command"], e.Fields["Error"])
		}
	}
	equal(p.T, p.status().Cost.Delegations, calls)
	all := strings.Join(accepted, "\n") + p.sh("tail -n +1 *.txt *.sh *.new; ls; cd "+p.record()+"; tail -n +1 $(find inception construction -name '*.md' | sort) | grep -v 'Date:\\|end of review\\|Spent so far'")
	return strings.ReplaceAll(all, p.status().Intent, "INTENT")
}

func TestFaults(t *testing.T) {
	t.Parallel()
	calm := faultProject(t)
	calm.finish("make a shop")
	faults, random := map[string]int{}, rand.New(rand.NewPCG(*faultSeed, 0))
	want := calm.outcome() + calm.ship(0, random, faults)
	runs := 0
	for total := 0; (total < *faultCount || runs < 2) && !t.Failed(); runs++ {
		t.Run(strconv.Itoa(runs), func(t *testing.T) {
			h := faultProject(t)
			s := &storm{project: h.raced(), random: random, faults: faults}
			s.files = s.checkout()
			s.gather(runs%2 == 1)
			total += s.blow()
			equal(t, udiff.Unified("calm", "storm", want, s.outcome()+h.ship(2, random, faults)), "")
			t.Log(strings.Count(s.want(0, "log"), "merge train"), "moves of the merge train")
			for _, worker := range s.workers {
				worker.kill()
			}
			until(t, "the last agent's end", func() bool { return s.strays() == nil })
		})
	}
	t.Logf("%d workflows survived %v", runs, faults)
}

// gather starts the bus, the conductor and the workers, which reach the bus by the cable.
func (s *storm) gather(outside bool) {
	address := freePort(s.T)
	s.flags = []string{"run", "--wait", "--workers", "0", "--listen", address}
	if outside {
		s.cluster = newCluster(s.project, false)
		s.flags[4], s.flags[5] = "--nats", s.cluster.url
		for _, node := range s.cluster.addresses {
			s.url += "nats://" + s.cable.relay(s.T, node) + ","
		}
	}
	s.conductor = s.start(append(s.flags, "make a shop")...)
	s.conductor.await("Stage plan")
	if !outside {
		s.url = strings.Replace(strings.TrimSpace(s.read("aidlc/.aidlc-bus-url")), address, s.cable.relay(s.T, address), 1)
	}
	s.revive()
}

// revive does what a supervisor would: it starts again whatever has died.
func (s *storm) revive() {
	if s.conductor.ended() && s.conductor.code() != 0 {
		s.conductor = s.start(s.flags...)
	}
	for i, worker := range s.workers {
		if worker == nil || worker.ended() {
			s.workers[i] = s.in(s.home).command("worker", "--slots", "2", "--nats", s.url).start()
		}
	}
}

// blow injects faults at random times, and plays the person, until the workflow is complete.
func (s *storm) blow() (injected int) {
	const most = 40
	deadline := time.Now().Add(5 * time.Minute)
	for st := s.status(); st.Status != status.Completed; st = s.status() {
		if st.Gate != nil {
			s.approve(st.Gate.ID)
		} else if len(st.Questions) > 0 {
			s.person(0, "answer", st.Questions[0].ID+"=A")
		} else if time.Now().After(deadline) {
			s.Fatalf("stuck at %s:\n%s\n%s", st.Stage, s.conductor.output(), s.workers[0].output())
		}
		time.Sleep(time.Duration(s.random.Int64N(int64(faultLease))))
		s.holdUntouched(s.files, "nothing was approved")
		if injected < most && !s.conductor.ended() {
			s.faults[s.strike()]++
			injected++
		}
		s.revive()
	}
	return injected
}

// approve is killed on its way half of the time. Either nothing lands, or all that the gate showed.
func (s *storm) approve(gate string) {
	shown, person := s.look(gate), s.project
	if s.random.IntN(2) == 0 {
		person = s.dyingAtGitCall(1 + s.random.IntN(gitCallsOfAnApproval))
	}
	if approval, _ := person.terminal("approve", "--gate", gate); approval.code() == killed {
		s.faults["approval killed"]++
	} else {
		approval.want(0)
	}
	var now status.Status
	until(s.T, "the conductor to finish the landing", func() bool {
		s.revive()
		now = s.status()
		equal(s.T, now.HalfLanded && now.Status == status.Completed, false)
		return !now.HalfLanded
	})
	if now.Gate == nil || now.Gate.ID != gate {
		equal(s.T, s.holdLanding(s.files, shown, nil), true)
		s.files = s.checkout()
	}
}

func (s *storm) strike() string {
	worker := s.workers[s.random.IntN(len(s.workers))]
	switch kind := s.random.IntN(5); {
	case kind == 0:
		s.conductor.kill()
		return "conductor killed"
	case kind == 1:
		_ = worker.Process.Signal(syscall.SIGSTOP)
		time.Sleep(faultLease * 3 / 2)
		_ = worker.Process.Signal(syscall.SIGCONT)
		return "worker frozen"
	case kind == 2:
		s.cable.set(true)
		time.Sleep(time.Duration(s.random.Int64N(int64(faultLease * 3 / 2))))
		s.cable.set(false)
		return "network cut"
	case kind == 3 && s.cluster != nil:
		s.cluster.restart(s.random.IntN(len(s.cluster.nodes)))
		return "NATS node killed"
	}
	worker.kill()
	return "worker killed"
}
