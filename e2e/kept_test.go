package e2e

import (
	"testing"

	"github.com/conductor/conductor/internal/rules/gate"
)

// manyFiles makes a project large enough for its views to be kept.
const manyFiles = `mkdir many; (cd many; seq 2100 | xargs touch); git init -q; git add .; git commit -qm first`

func TestAKeptViewHoldsNothingOfAnEarlierRun(t *testing.T) {
	p := newProject(t, `
build.*.draft.1) work; echo token-work >first.txt; mkdir -p junk; echo token-junk >junk/ignored; rm many/1 ;;
build.*.draft.2) code; git cat-file --batch-all-objects --batch >"$seen/objects"; ls -i many/2 >"$seen/inode" ;;
build.*.revise.*) code; ls -i many/2 >"$seen/inode" ;;`, coding).set("copy: [.env]")
	p.write(".gitignore", "junk\n.env\n")
	p.sh(manyFiles + "; echo token-mine >mine.txt; echo token-copied >.env")
	p.want(3, "run", "first")
	cache := p.home + "/.cache/conductor/views"
	has(t, p.allBelow(cache), "many/2")
	lacks(t, p.allBelow(cache), "token-copied", "token-junk", "aidlc/spaces")

	p.sh("rm mine.txt .env")
	p.want(3, "run", "second")
	lacks(t, p.seen("build.lead.draft.2", "content")+p.seen("build.lead.draft.2", "objects"), "token-")
	has(t, p.seen("build.lead.draft.2", "view"), "./many/1\n")
	p.decide("reject", "again")
	equal(t, p.seen("build.lead.revise.1", "inode"), p.seen("build.lead.draft.2", "inode"))

	has(t, p.want(0, "clean", "--yes"), "The views that are kept")
	equal(t, len(p.snapshot(cache)), 0)
}

func TestACopyOfTheSetupIsMendedAndNotMadeAgain(t *testing.T) {
	p := newProject(t, `
*.draft.*) work; echo more >>app.txt; ls -i deps/large >"$seen/inode"; touch -r deps/a/small was; echo WRONG >deps/a/small; touch -r was deps/a/small; rm -r was deps/b; echo >deps/added ;;
*.revise.*) work; echo more >>app.txt; ls -i deps/large >"$seen/inode" ;;`, coding).confined("landlock")
	p.write(".gitignore", "deps\n")
	p.set("workers: 1", `setup: "mkdir deps deps/a deps/b; echo right >deps/a/small; echo b >deps/b/file; head -c 20000000 /dev/zero >deps/large"`,
		`check: "grep -q right deps/a/small && test -e deps/b/file -a ! -e deps/added"`)
	p.begin()
	p.decide("reject", "again")
	equal(t, []any{p.steps(), p.status().Gate.Units[0].Check}, []any{"build.lead.draft build.lead.revise", gate.CheckGreen})
	equal(t, p.seen("build.lead.revise.1", "inode"), p.seen("build.lead.draft.1", "inode"))
}

func TestALargeUntrackedFileIsStoredAgainOnlyIfItChanges(t *testing.T) {
	p := newProject(t, `*) code; head -c 6 dump.sql >"$seen/start" ;;`, coding)
	write := func(start string) {
		p.sh("(echo " + start + "; head -c 17000000 /dev/zero) >dump.sql; touch -d '1 hour ago' dump.sql")
	}
	p.sh("git init -q")
	write("first")
	has(t, p.want(3, "run", "one"), "neither committed nor ignored")
	lacks(t, p.want(3, "run", "two"), "neither committed nor ignored")
	write("other")
	has(t, p.want(3, "run", "three"), "neither committed nor ignored")
	equal(t, p.seen("build.lead.draft.2", "start")+p.seen("build.lead.draft.3", "start"), "first\nother\n")
}
