package e2e

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// releasedVariable names a folder with the programs of the last release.
const releasedVariable = "RELEASED_PROGRAMS"

var saveAs = flag.String("save-records", "", "stop each workflow with the released programs, and save it in testdata/records/NAME")

// A stoppedWorkflow is taken halfway by a release, and saved. Every later build must take it to its end.
type stoppedWorkflow struct {
	stages, settings []string
	// stop and finish run with the agent cases of the same name.
	stopCases, finishCases string
	stop, finish           func(p *project)
	// lands are the files that the last approval leaves in the working tree.
	lands []string
}

const (
	twoObjections = `*.ann.contribute.*) positions 'OBJECT [judgment]: too bold' ;; *.bob.contribute.*) positions 'OBJECT [knowledge]: it can time out' ;;`
	bobMaintains  = `*.bob.reconsider.*) report '{"stances": [{"id": "bob-1", "stance": "maintain", "reason": "it did"}]}' ;;`
	fourUnits     = "{name: core}, {name: done}, {name: drafted}, {name: later, depends_on: [drafted]}"
)

var stoppedWorkflows = map[string]stoppedWorkflow{
	"judgment": {
		stages: []string{mob, second}, stopCases: twoObjections + bobMaintains,
		stop: func(p *project) { has(p.T, p.begin(), "A. Follow the objection") },
		finish: func(p *project) {
			has(p.T, p.decide("answer", "Q1=A"), "RULED: ann-1", "MAINTAINED: bob-1", "it did")
			equal(p.T, p.steps(), "lead.integrate")
			p.decide("approve")
		},
	},
	"between-rounds": {
		stages: []string{mob}, stopCases: twoObjections + `*.bob.reconsider.*) hold never ;;`, finishCases: bobMaintains,
		stop: func(p *project) {
			run := p.start("run", "make a shop")
			p.awaitHeld("plan.bob.reconsider.1")
			run.interrupt()
		},
		finish: func(p *project) {
			has(p.T, p.want(3, "run"), "too bold")
			has(p.T, p.decide("answer", "Q1=B"), "RULED: ann-1", "MAINTAINED: bob-1")
			equal(p.T, p.steps(), "bob.reconsider lead.integrate")
		},
	},
	"consent": {
		stages: []string{reviewed + ", effects: true"},
		stop:   func(p *project) { has(p.T, p.begin(), "carry it out once") },
		finish: func(p *project) {
			has(p.T, p.decide("answer", "Q1=A"), "Gate: plan")
			equal(p.T, p.steps(), "lead.act")
		},
	},
	"swarm": {
		stages: []string{graphStage, boltStage}, settings: []string{"check: test -e core.txt"},
		stopCases:   graph(fourUnits) + `build.drafted.*.review.*) hold never ;; build.*.draft.*) code ;;`,
		finishCases: `build.*.draft.*) code ;;`,
		stop: func(p *project) {
			p.begin()
			p.decide("approve")
			p.decide("approve")
			p.person(0, "answer", "Q1=A")
			run := p.start("run")
			p.awaitHeld("build.drafted.judge.review.1")
			until(p.T, "the first merge", func() bool { return p.units()["done"].State == "done" })
			run.interrupt()
		},
		finish: func(p *project) {
			has(p.T, p.want(3, "run"), "Gate: build")
			equal(p.T, p.steps(), "build.drafted.judge.review build.later.lead.draft build.later.judge.review")
		},
		lands: []string{"core.txt", "done.txt", "drafted.txt", "later.txt"},
	},
	"amendment": {
		stages: []string{firstStage, secondStage, "third mode: inline, produces: [last], consumes: [{artifact: design}]"},
		stop: func(p *project) {
			p.begin()
			p.decide("approve")
			p.decide("approve")
			has(p.T, p.decide("amend", "first", "sell books too"), "Gate: first")
		},
		finish: func(p *project) {
			has(p.T, p.decide("approve"), "Gate: second")
			has(p.T, p.decide("approve"), "Gate: third")
			equal(p.T, p.steps(), "second.lead.revise third.lead.revise")
		},
	},
}

func TestReleasedRecordsRunToTheirEnd(t *testing.T) {
	t.Parallel()
	saved, _ := filepath.Glob("testdata/records/*/*/repository.fast-export")
	equal(t, len(saved) >= len(stoppedWorkflows), true)
	for _, file := range saved {
		folder := filepath.Dir(file)
		t.Run(strings.TrimPrefix(folder, "testdata/records/"), func(t *testing.T) {
			workflow := stoppedWorkflows[filepath.Base(folder)]
			p := newProject(t, workflow.finishCases)
			p.restore(folder)
			p.want(0, "doctor")
			workflow.finish(p)
			p.person(0, "approve")
			equal(t, p.status().Status, "completed")
			for _, file := range workflow.lands {
				equal(t, p.read(file), "draft\n")
			}
			p.want(0, "log", "--verify")
		})
	}
}

func TestSaveReleasedRecords(t *testing.T) {
	if *saveAs == "" {
		t.Skip("-save-records is not set")
	}
	for name, workflow := range stoppedWorkflows {
		p := makeProject(t, workflow.stopCases, workflow.stages...).set(workflow.settings...).using(given(t, releasedVariable))
		p.sh("git init -q -b main && git add -A && git commit -qm 'Start the shop'")
		workflow.stop(p)
		p.save(filepath.Join("testdata/records", *saveAs, name))
	}
}

// save keeps what a commit of the whole project would hold, and the repository's branches.
func (p *project) save(folder string) {
	folder, err := filepath.Abs(folder)
	must(p.T, err)
	must(p.T, os.MkdirAll(filepath.Dir(folder), 0o755))
	must(p.T, os.Mkdir(folder, 0o755)) // A saved record is never written again.
	p.with("SAVED=" + folder).sh(`mkdir "$SAVED/project"
git ls-files -z --cached --others --exclude-standard | tar -c --null -T - | tar -x -C "$SAVED/project"
git fast-export --all >"$SAVED/repository.fast-export"`)
}

func (p *project) restore(folder string) {
	folder, err := filepath.Abs(folder)
	must(p.T, err)
	p.with("SAVED=" + folder).sh(`cp -R "$SAVED/project/." .
git init -q -b main && git fast-import --quiet <"$SAVED/repository.fast-export" && git reset -q`)
}
