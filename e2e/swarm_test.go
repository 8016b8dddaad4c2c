package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/conductor/conductor/internal/record/status"
)

const (
	graphStage = "units mode: inline, produces: [unit-of-work-dependency]"
	boltStage  = "build mode: subagent, phase: construction, for_each: unit-of-work, workspace_requires: true, reviewer: judge"
)

func graph(units string) string {
	return "units.*) printf '%s\\n' '```yaml' 'units: [" + units + "]' '```' >\"$out\" ;;\n"
}

// swarm takes a project past the skeleton's gate, and chooses autonomy. The first unit is core.
func swarm(t *testing.T, units, cases string, settings ...string) *project {
	p := newProject(t, graph("{name: core}, "+units)+cases+"\nbuild.*.draft.*) code ;;", graphStage, boltStage)
	p.set(settings...).write("tests/accept.txt", "must hold\n")
	p.begin()
	p.decide("approve")
	equal(t, p.status().Gate.Bolt, "core")
	has(t, p.decide("approve"), "autonomously", "Budget")
	p.person(0, "answer", "Q1=A")
	return p
}

func (p *project) units() map[string]status.Unit {
	units := map[string]status.Unit{}
	for _, unit := range p.status().Units {
		units[unit.Name] = unit
	}
	return units
}

// branchIsSound runs a check on every merge of the branch, and returns the units in the order of their merges.
func (p *project) branchIsSound(check string) string {
	p.Helper()
	return p.sh(`for c in $(git rev-list --reverse --branches='aidlc/*' --grep '^build: '); do
  rm -rf ../tree; mkdir ../tree; git archive $c | tar -xC ../tree; (cd ../tree; ` + check + `); git log -1 --format=%s $c | cut -d' ' -f2
done >../merged; xargs <../merged`)
}

func TestSwarmHasNoBarrierAndAsksNobody(t *testing.T) {
	p := swarm(t, "{name: slow}, {name: quick}, {name: next, depends_on: [quick]}", `
build.slow.*.draft.*) await build.next.lead.draft.1; code; echo "may hold" >tests/accept.txt ;;
build.next.*.draft.*) code; report '{"questions": [{"text": "Which port?", "assumed": "8080"}]}' ;;`, "check: test -e core.txt").raced()
	has(t, p.want(4, "park"), "autonomous")
	has(t, p.want(3, "run"), "Which port?", "8080", "1 file changed", "check green", "review READY", "slow: tests/accept.txt:1: An existing test is edited")
	has(t, p.seen("build.next.lead.draft.1", "view"), "./quick.txt", "./core.txt")
	lacks(t, p.seen("build.next.judge.review.1", "view"), "construction/quick")
	equal(t, [2]bool{p.exists("core.txt"), p.exists("next.txt")}, [2]bool{true, false})
	equal(t, p.events("AUTONOMY_MODE_SET,SWARM_STARTED,SWARM_DEGRADED,SWARM_COMPLETED"), "AUTONOMY_MODE_SET SWARM_STARTED SWARM_COMPLETED")
	p.want(4, "approve")
	p.decide("reject", "--unit", "quick", "faster")
	equal(t, strings.Count(p.steps(), "revise"), 1)
	p.person(0, "approve")
	equal(t, p.read("next.txt"), "draft\n")
}

func TestRefereeTrustsNoClaim(t *testing.T) {
	const check = "if [ -e broken ]; then echo 2 tests fail; exit 1; fi"
	p := swarm(t, "{name: liar}, {name: child, depends_on: [liar]}, {name: cheat}, {name: honest}", `
build.liar.lead.*) code; touch broken; report '{"summary": "All tests pass."}' ;;
build.cheat.*.draft.*) code; echo nothing >tests/accept.txt ;;`, "check: "+check, "protect: ['tests/**']", "retries: 1")
	has(t, p.want(3, "run", "--sequential"), "The Bolt liar", "2 tests fail", "(child)", "The Bolt cheat", "protected files: tests/accept.txt")
	has(t, p.seen("build.liar.lead.revise.1", "task"), "2 tests fail")
	equal(t, p.units()["honest"].State, "done")
	equal(t, p.events("SWARM_DEGRADED,BOLT_FAILED"), "SWARM_DEGRADED BOLT_FAILED BOLT_FAILED")
	has(t, p.decide("answer", "Q2=B", "Q3=A"), "Gate: build", "It depends on liar")
	equal(t, p.branchIsSound(check+"; grep -q 'must hold' tests/accept.txt"), "core honest cheat")
	has(t, p.sh("git ls-tree --name-only $(git rev-parse --branches='aidlc-bolt/*/liar')"), "broken")
}

func TestTextualConflictGoesBackWithBothSides(t *testing.T) {
	p := swarm(t, "{name: a}, {name: b}", `
build.a.*.draft.*) await build.b.lead.draft.1; work; sed -i s/three/from-a/ app.txt ;;
build.b.*.draft.*) await merged; work; sed -i s/three/from-b/ app.txt ;;
build.b.*.revise.1) work ;;
build.b.*.revise.2) sed -i '/^[<=>]/d' app.txt ;;`, "check: 'true'")
	run := p.start("run")
	run.await("a: judge review: READY")
	p.release("merged")
	run.want(3)
	has(t, p.seen("build.b.lead.revise.1", "content"), "<<<<<<<", "from-a", "from-b")
	has(t, p.seen("build.b.lead.revise.2", "task"), "still holds conflict markers")
	equal(t, p.branchIsSound("if grep -q '<<<' app.txt; then exit 1; fi"), "core a b")
}

func TestBoltsThatAreRedTogetherNeverBothLand(t *testing.T) {
	const check = "test ! -e a.txt -o ! -e b.txt"
	p := swarm(t, "{name: a}, {name: b}", `
build.a.*.review.1) await build.b.judge.review.1; work ;;
build.b.*.review.1) await build.a.judge.review.1; work ;;`, "check: "+check, "retries: 0")
	has(t, p.want(3, "run"), "cannot go on")
	equal(t, len(strings.Fields(p.branchIsSound(check))), 2)
	p.person(0, "answer", "Q2=C")
	equal(t, p.status().Status, "parked")
	has(t, p.want(0, "status"), "failed", "tried again when the workflow resumes")
	lacks(t, p.want(0, "status"), "working")
}

func TestKillDuringAMerge(t *testing.T) {
	p := swarm(t, "{name: a}, {name: b, depends_on: [a]}", "", "check: test -e core.txt")
	// This git stops the conductor just before, and then just after, the branch moves.
	p.write(p.probe+"/bin/git", `#!/bin/sh
case "$*" in *update-ref*)
  script=$(cat)
  case $script in *refs/heads/aidlc/*) mkdir "$PROBE/before" 2>/dev/null && kill -9 $PPID && exit ;; esac
  echo "$script" | `+need(t, "git")+` "$@" || exit
  case $script in *refs/heads/aidlc/*) mkdir "$PROBE/after" 2>/dev/null && kill -9 $PPID ;; esac
  exit 0 ;;
esac
exec `+need(t, "git")+` "$@"`)
	must(t, os.Chmod(p.probe+"/bin/git", 0o755))
	deadly := p.with("PATH=" + p.probe + "/bin:" + os.Getenv("PATH"))
	deadly.want(-1, "run")
	deadly.want(-1, "run")
	deadly.want(3, "run")
	equal(t, p.branchIsSound("test -e core.txt"), "core a b")
	equal(t, len(p.log("WORKTREE_MERGED")), 3)
	equal(t, strings.Count(p.steps(), "build.a."), 2)
	has(t, p.events(), "RECOVERY_COMPLETED")
}

func TestAutonomousRunOutlivesItsTerminal(t *testing.T) {
	p := swarm(t, "{name: a}", `build.a.*.draft.*) hold closed; code ;;`, "check: 'true'", "land: branch")
	run, keyboard := p.terminal("run")
	p.awaitHeld("build.a.lead.draft.1")
	must(t, keyboard.Close())
	p.release("closed")
	run.want(3)
	has(t, p.person(0, "approve"), "on the branch aidlc/")
	equal(t, p.exists("core.txt"), false)
	has(t, p.read(p.record()+"/pull-request.md"), "make a shop", "- a: 1 file changed")
}

func TestGatedBoltsWithAMobInside(t *testing.T) {
	p := newProject(t, graph("{name: a}, {name: b}, {name: c}")+`*.draft.*) code ;; build.c.ann.*) positions 'OBJECT [judgment]: too clever' ;;`,
		graphStage, strings.Replace(boltStage, "subagent", "mob, support_agents: [ann]", 1))
	p.begin()
	has(t, p.decide("approve"), "No check is set")
	p.decide("answer", "Q1=test -e a.txt")
	has(t, p.decide("approve"), "Q2")
	has(t, p.decide("answer", "Q2=B"), "Bolt b")
	has(t, p.decide("approve"), "too clever")
	has(t, p.person(4, "approve"), "units left: c")
	has(t, p.decide("answer", "Q3=B"), "Bolt c", "check green")
	p.person(0, "approve")
	equal(t, p.status().Status, "completed")
}

func TestPerUnitDesignHasOneGate(t *testing.T) {
	p := newProject(t, `units.*.1) printf '%s\n' '`+"```yaml' 'units: [{name: a, depends_on: [a]}]' '```"+`' >"$out" ;;
`+graph("{name: api, kind: service}, {name: web, kind: ui}, {name: box, kind: packaging}")+`design.api.*.draft.*) hold go; work ;;`, graphStage,
		"design mode: inline, phase: construction, for_each: unit-of-work, reviewer: judge, produces: [logic, screens], produces_kinds: {logic: [service, ui], screens: [ui]}")
	p.begin()
	has(t, p.seen("units.lead.draft.2", "task"), "cycle")
	p.person(0, "approve")
	run := p.start("run")
	run.await("web: judge review: READY")
	has(t, p.person(4, "approve"), "units left: api")
	p.release("go")
	run.want(3)
	lacks(t, p.seen("design.api.judge.review.1", "view"), "/web/")
	equal(t, len(p.status().Gate.Artifacts), 3)
	p.person(0, "approve")
	p.decide("amend", "design", "--unit", "web", "darker")
	equal(t, strings.Count(p.steps(), "revise"), 1)
}

func TestNodeProjectWithARedStartAndAFlakyCheck(t *testing.T) {
	need(t, "npm")
	p := newProject(t, `*.draft.*) work; touch fixed ;;`, boltStage)
	p.write("package.json", `{"name": "shop", "version": "1.0.0", "dependencies": {"dep": "file:dep"}, "scripts": {"test": "node test.js"}}`)
	p.write("dep/package.json", `{"name": "dep", "version": "1.0.0"}`)
	p.write("dep/index.js", "")
	p.write("test.js", `require("dep"); const fs = require("fs"); fs.readFileSync(".env"); fs.readFileSync("fixed");
const mark = process.env.PROBE + "/flake"; if (!fs.existsSync(mark)) { fs.writeFileSync(mark, ""); process.exit(1) }`)
	p.write(".gitignore", "node_modules\n.env\n")
	p.write(".env", "KEY=1")
	p = p.with("npm_config_offline=true", "npm_config_audit=false", "npm_config_update_notifier=false")
	p.sh("npm install")
	has(t, p.begin(), "Use `npm test`", "npm ci", ".env")
	has(t, p.decide("answer", "Q1=A"), "before any agent", "fixed")
	equal(t, p.steps(), "")
	has(t, p.decide("answer", "Q2=A"), "check flaky", "1 file changed")
}

func TestAMergeTrainSendsBackOnlyTheBoltAtFault(t *testing.T) {
	const check = "test ! -e b.txt -o ! -e d.txt || grep -q revise b.txt d.txt"
	// Each review waits for the last, so that all Bolts are ready on the same tip.
	p := swarm(t, "{name: a}, {name: b}, {name: c}, {name: d}, {name: e}, {name: f}", `
build.[a-f].*.review.1) for unit in a b c d e f; do await build.$unit.judge.review.1; done; work ;;
build.*.draft.* | build.*.revise.*) code ;;`, "check: "+check, "workers: 6").raced()
	p.want(3, "run")
	equal(t, strings.Count(p.steps(), "revise"), 1)
	has(t, p.want(0, "log"), "Add to the merge train")
	p.branchIsSound(check)
	p.person(0, "approve")
	p.sh(check + "; cat a.txt b.txt c.txt d.txt e.txt f.txt")
}

func TestARepairFromAWorktreeThatStaysIsNotCalledLeftOut(t *testing.T) {
	p := swarm(t, "{name: a}, {name: b, depends_on: [a]}", `build.*.revise.*) code ;;`, "check: '[ ! -e a.txt ] || [ -e fixed.txt ]'", "retries: 0")
	p.want(3, "run")
	p.decide("answer", "Q2=B")
	p.sh(`git worktree add -q ../repair $(git for-each-ref --format='%(refname:short)' 'refs/heads/aidlc-bolt/*/a')
cd ../repair; touch fixed.txt; git add -A; git -c user.name=Dee -c user.email=dee@example.com commit -qm repair`)
	has(t, p.person(0, "reject", "--unit", "a", "again"), "2 of 3 units go back: a, b")
	gate := p.want(3, "run")
	has(t, gate, "fixed.txt")
	lacks(t, gate, "not part of this work")
}
