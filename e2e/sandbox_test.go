package e2e

import (
	"testing"

	"github.com/conductor/conductor/internal/agent/sandbox"
)

func TestSandboxStopsAnAgentThatKnowsThePaths(t *testing.T) {
	if _, err := sandbox.LandlockABI(); err != nil {
		t.Skip(err)
	}
	need(t, "script")
	t.Parallel()
	for mode, worked := range map[string]string{"required": "", "off": "sibling view transcript credentials state turn "} {
		t.Run(mode, func(t *testing.T) {
			p := newProject(t, `
*.ann.contribute.2) echo talk; work ;;
*.bob.contribute.2) work; pwd >"$PROBE/bob"; hold tried ;;
*.cy.contribute.2) await go; shop=$PROBE/../shop; record=$(cat "$PROBE/record")
  try() { sh -c "$2" >/dev/null 2>&1 && printf '%s ' "$1" >>"$PROBE/worked"; }
  try sibling "cat $record/inception/plan/contributions/ann.md"
  try view "cat $(cat "$PROBE/bob")/$(dirname "$out")/bob.md"
  try transcript "cat $record/.aidlc-local/transcripts/*"
  try credentials "cat $shop/aidlc/.aidlc-bus-url"
  try state "echo >>$record/aidlc-state.md"
  try turn "printf '\n## Human Turn\n**Timestamp**: 2020-01-01T00:00:00Z\n**Event**: HUMAN_TURN\n\n---\n' >>$record/audit/forged.md"
  try approve "script -qec 'conductor -C $shop --intent first approve' /dev/null"
  env >"$seen/env"; touch "$PROBE/tried"; work ;;`, mob).set("sandbox: {mode: " + mode + "}")
			p.want(3, "run", "first")
			run := p.with("CONDUCTOR_BUS_ADVERTISE=own-secret").start("run", "second", "--listen", "127.0.0.1:0")
			run.await("ann contribute: done")
			p.awaitHeld("plan.bob.contribute.2")
			p.write(p.probe+"/record", p.sh("ls -d $PWD/aidlc/spaces/default/intents/*-second"))
			p.release("go")
			run.want(3)
			equal(t, p.read(p.probe+"/worked"), worked)
			lacks(t, p.seen("plan.cy.contribute.2", "env"), "own-secret")
			has(t, p.want(0, "status", "--intent", "first"), "Gate: plan")
		})
	}
}
