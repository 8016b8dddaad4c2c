package e2e

import (
	"fmt"
	"log"
	"os"
	"sync"
	"syscall"
	"testing"

	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/ui/cli"
)

// crashVariable makes the test binary a conductor whose Nth write to the record goes wrong, as in "7 torn" or "7 full".
const crashVariable = "E2E_CRASH"

func crashingConductor(setting string) int {
	var left int
	var how string
	if _, err := fmt.Sscan(setting, &left, &how); err != nil {
		log.Fatal(err)
	}
	// The writes of a whole workflow are counted over its commands, in a file.
	counter := os.Getenv("PROBE") + "/writes"
	var counting sync.Mutex
	record.Fault = func(_ string, size int) (int, error) {
		counting.Lock()
		defer counting.Unlock()
		done, _ := os.ReadFile(counter)
		_ = os.WriteFile(counter, append(done, '.'), 0o600)
		if len(done) < left {
			return 0, nil
		} else if how == "full" {
			return size / 2, syscall.ENOSPC
		}
		return size / 2, dying{}
	}
	return cli.Conductor(os.Args[1:])
}

// dying ends the process as soon as the torn write is looked at.
type dying struct{}

func (dying) Error() string {
	_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	select {}
}

func TestEveryWriteToTheRecordCanFail(t *testing.T) {
	failEachWrite(t, []string{"torn", "full"}, func(t *testing.T) *project {
		// A step that is under way when a write fails goes on from its files, so the lead adds nothing twice.
		return makeProject(t, `*.ann.*) positions 'OBJECT: too bold' ;; *) end_with "## $CONDUCTOR_STEP" $CONDUCTOR_OUTPUTS; echo code >code.txt ;;`, coding+", support_agents: [ann]")
	})
}

func TestAContestWithAProofOutlivesAKillAtEveryWrite(t *testing.T) {
	failEachWrite(t, []string{"torn"}, func(t *testing.T) *project {
		cases := "*.draft.*) echo >code.txt; " + byAttempt(mendsZero, "echo >>half.sh; "+mendsOne) + " ;;\n*.revise.*) mend 1 ;;\n*.ann.*) work ;;"
		return makeProject(t, cases, coding+", support_agents: [ann], attempts: 2").halving()
	})
}

// failEachWrite takes a workflow to its end once for each of its writes to the record, and for each way in which that can go wrong.
func failEachWrite(t *testing.T, ways []string, start func(*testing.T) *project) {
	t.Parallel()
	self, _ := os.Executable()
	play := func(t *testing.T, crash string) (outcome string, writes int) {
		p := start(t).with("AIDLC_SKIP_HUMAN_PRESENCE_GUARD=1")
		for _, args := range [][]string{{"run", "make a shop"}, {"approve"}} {
			code := p.with(crashVariable+"="+crash).command(self, args...).start().code()
			if code != 0 && code != 3 && len(record.List(p.dir)) == 0 {
				p.begin()
			} else if code := p.start("run").code(); code != 0 && code != 3 {
				t.Fatal(p.want(3, "run"))
			}
		}
		if p.status().Gate != nil {
			p.want(0, "approve")
		}
		equal(t, p.status().Status, "completed")
		return p.events("SUBAGENT_COMPLETED,GATE_APPROVED") + p.want(0, "log", "--verify")[:18] + p.sh("cat code.txt; git status --short | grep -v aidlc; cd "+p.record()+"/inception/build; cat *.md contributions/*"), len(p.read(p.probe + "/writes"))
	}
	want, writes := play(t, "9999 torn")
	equal(t, writes > 30, true)
	for n := range writes {
		for _, how := range ways {
			t.Run(fmt.Sprint(n, how), func(t *testing.T) {
				t.Parallel()
				got, _ := play(t, fmt.Sprint(n, " ", how))
				equal(t, got, want)
			})
		}
	}
}
