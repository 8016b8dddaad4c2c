package e2e

import (
	"strings"
	"testing"
)

func (p *project) setups() int { return strings.Count(p.read(p.probe+"/setups"), "\n") }

func TestSetupRunsOnceForEachStateOfItsInputs(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		const look = `cat deps/installed ~/.tool/state >"$seen/deps"; echo "$CONDUCTOR_AGENT" >>deps/installed`
		p := newProject(t, `build.lead.revise.*) `+look+`; code; echo two >deps.txt ;;
build.lead.*) `+look+`; code ;;
*) `+look+`; work ;;`, mob, coding+", reviewer: judge").confined(kind)
		p.write("deps.txt", "one\n")
		p.write(".gitignore", "deps/\n")
		p.write("main.go", "package main\n")
		p.write("code.txt", "before\n")
		p.set(`setup: 'echo >>"$PROBE/setups"; mkdir -p deps ~/.tool; cp deps.txt deps/installed; echo home >~/.tool/state'`, "check: cmp deps.txt deps/installed")
		has(t, p.begin(), "baseline: green")
		has(t, p.decide("approve"), "check: green")
		for _, step := range []string{"plan.lead.draft.1", "plan.ann.contribute.1", "build.lead.draft.1", "build.judge.review.1"} {
			equal(t, p.seen(step, "deps"), "one\nhome\n")
		}
		equal(t, p.setups(), 1)
		has(t, p.decide("reject", "use another library"), "check: green")
		equal(t, p.seen("build.judge.review.2", "deps"), "two\nhome\n")
		equal(t, p.setups(), 2)
		p.person(0, "approve")
		equal(t, p.exists("deps"), false)
	})
}

func TestWhatSetupMakesIsNoPartOfTheWork(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		p := newProject(t, "build.lead.*) code ;;", coding+", reviewer: judge").confined(kind)
		p.set("setup: 'mkdir made && touch made/file generated.txt'", "check: test -e made/file")
		has(t, p.begin(), "check: green")
		equal(t, p.status().Gate.Dropped, []string{})
		p.person(0, "approve")
		equal(t, p.sh("ls | xargs"), "aidlc app.txt code.txt conductor.yaml pack")
	})
}

func TestAServiceOfTheSetupLivesUntilTheCheckEnds(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		const ask = `timeout 20 sh -c 'echo hello >"$TMPDIR/in"; cat "$TMPDIR/out"'`
		p := newProject(t, `build.*) `+ask+` >"$seen/reply"; [ $CONDUCTOR_STEP = review ] && work || code ;;`, coding+", reviewer: judge").confined(kind)
		p.write("serve.sh", `cd "$TMPDIR"; mkfifo in out; while :; do read -r word <in; echo "got $word" >out; done &`+"\n")
		p.write("check.sh", ask+" | grep 'got hello'\n")
		p.set("setup: sh serve.sh", "check: sh check.sh")
		has(t, p.begin(), "check: green")
		equal(t, p.seen("build.judge.review.1", "reply"), "got hello\n")
		equal(t, p.strays(), nil)
	})
}

func TestAFailedSetupIsNeverKept(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		p := newProject(t, "build.lead.*) code ;;", inline, coding).confined(kind)
		p.set(`setup: 'test -e "$PROBE/online" || { echo the registry is down; false; }'`, "check: 'true'", "retries: 0")
		p.begin()
		lacks(t, p.seen("plan.lead.draft.1", "brief"), "The setup failed")
		has(t, p.decide("approve"), "check: red", "the registry is down")
		has(t, p.seen("build.lead.draft.1", "brief"), "The setup failed", "the registry is down")
		p.release("online")
		has(t, p.decide("answer", "Q1=A"), "check: green")
	})
}
