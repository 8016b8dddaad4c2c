package e2e

import (
	"slices"
	"strings"
	"testing"
)

// These tests hold that a check's result is about the code that lands.

func TestACheckSeesTheWorkHoweverItAsksGit(t *testing.T) {
	t.Parallel()
	for _, listing := range []string{
		"git diff --name-only main", "git diff --name-only origin/main...HEAD", "git diff --name-only origin/HEAD...",
		"git diff --name-only $(git merge-base HEAD origin/feature)", "git diff --name-only feature",
		"git diff --name-only $(git symbolic-ref --short refs/remotes/origin/HEAD)",
		"git diff --name-only", "git diff --name-only HEAD", "git diff --cached --name-only",
		"git status --porcelain | cut -c4-", "git ls-files -o --exclude-standard", "git ls-files -m",
		"git diff --name-only @{upstream}", "git diff --quiet HEAD || ls", `env -i PATH="$PATH" git diff --name-only HEAD`,
	} {
		t.Run(strings.NewReplacer("$", "", "{", "", "}", "").Replace(listing), func(t *testing.T) {
			p := newProject(t, `*) work; echo FORBIDDEN >new.txt ;;`, coding).set("check: sh lint.sh", "retries: 0")
			p.write("lint.sh", "for file in $("+listing+"); do if grep -s '^FORBIDDEN' $file; then exit 1; fi; done\n")
			// The default branch has moved on, and the person's own is longer than the history of a view.
			p.sh(`git init -qb main; git add -A; git commit -qm first; git switch -qc later; echo later >later.txt; git add .; git commit -qm later
git update-ref refs/remotes/origin/main HEAD; git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/main
git switch -qc feature main; for n in $(seq 32); do echo $n >>app.txt; git commit -qam $n; done; git update-ref refs/remotes/origin/feature HEAD~`)
			has(t, p.begin(), "check: red", "FORBIDDEN")
		})
	}
}

func TestOnlyTheWorkDiffersFromWhereTheDefaultBranchForked(t *testing.T) {
	p := inRepository(t, `*) code ;;`, ":")
	p.sh("git switch -qc later; touch later.txt; git add .; git commit -qm later; git update-ref refs/remotes/origin/main HEAD; git switch -q main")
	p.write(p.probe+"/check.sh", `git diff --name-only origin/main...HEAD >"$PROBE/differs"; git ls-tree origin/main later.txt | grep -q later && git diff --exit-code`)
	has(t, p.set("check: sh "+p.probe+"/check.sh").begin(), "check green")
	equal(t, p.read(p.probe+"/differs"), "code.txt\nconductor.yaml\n")
}

func TestACheckThatDemandsACleanTreeIsAboutCommittedCode(t *testing.T) {
	t.Parallel()
	for _, clean := range []string{`test -z "$(git status --porcelain gen)"`, "git diff --quiet"} {
		t.Run(clean, func(t *testing.T) {
			p := inRepository(t, `*.draft.*) work; echo two >>app.txt ;; *) work; cp app.txt gen/app ;;`, "mkdir gen; cp app.txt gen/app")
			has(t, p.set("check: cp app.txt gen/app && "+clean).begin(), "check: red", "check green")
		})
	}
}

func TestACheckMayRemoveOrRenameWhatTheSetupHasMade(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		p := inRepository(t, `*) code ;;`, "mkdir web; touch web/app.js; echo dist >.gitignore").confined(kind)
		p.set("setup: mkdir web/dist && cd web/dist && seq 600 | xargs touch", "check: rm -r web/dist", "retries: 0")
		has(t, p.begin(), "check green")
	})
}

func TestACheckOrASetupOfSeveralLinesFailsWithAnyOfThem(t *testing.T) {
	t.Parallel()
	for _, settings := range []string{"check: |\n  ! test -e code.txt\n  true", "check: 'true'\nsetup: |\n  test ! -e code.txt\n  true"} {
		p := makeProject(t, `*) code ;;`, coding).set(settings, "retries: 0")
		has(t, p.begin(), "check: red")
	}
}

func TestMuchOutputIsNoFailure(t *testing.T) {
	const flood = "head -c 70000000 /dev/zero | tr '\\0' x | fold"
	p := newProject(t, `*) code; echo done ;;`, coding).set("check: "+flood, "setup: "+flood, "retries: 0")
	has(t, p.begin(), "check green")
}

func TestAKeptSetupIsReusedOnlyWhileItFits(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ setup, work string }{
		"a file that was absent":    {"if [ -f conf/local ]; then echo bad; fi", "touch conf/local"},
		"a file that was empty":     {"if [ -s conf/empty ]; then echo bad; fi", "echo x >conf/empty"},
		"a file that could not run": {"if [ -x conf/empty ]; then echo bad; fi", "chmod +x conf/empty"},
		"a list from git":           {"git ls-files", "touch conf/bad"},
		"content from git":          {"git show HEAD:app.txt", "echo bad >>app.txt"},
		"sizes in a folder":         {"find conf -size +1 -type f -printf bad", "seq 1000 >conf/small"},
	} {
		t.Run(name, func(t *testing.T) {
			p := inRepository(t, "*) work; "+c.work+" ;;", "mkdir conf; touch conf/empty; echo x >conf/small; echo made >.gitignore")
			p.set("setup: '{ "+c.setup+"; } >made'", "check: '! grep bad made'", "retries: 0")
			has(t, p.begin(), "check: red")
		})
	}
	t.Run("a program outside the project", func(t *testing.T) {
		p := inRepository(t, `*) code ;;`, "echo made >.gitignore")
		p.write(p.probe+"/tool", "echo good")
		has(t, p.set("setup: sh "+p.probe+"/tool >made", "check: grep good made", "retries: 0").begin(), "check green")
		p.write(p.probe+"/tool", "echo bad")
		has(t, p.begin(), "check: red")
	})
	t.Run("a variable and a lent folder", func(t *testing.T) {
		p := inRepository(t, `*) code ;;`, "printf 'made\\nlent\\n' >.gitignore; mkdir lent; echo 1 >lent/file; echo 'echo $EDITION $(cat lent/*) >made' >setup.sh")
		p.set("setup: sh setup.sh", `check: test "$(cat made)" = "$EDITION $(cat lent/*)"`, "copy: [lent]", "retries: 0")
		has(t, p.with("EDITION=free").begin(), "check green")
		has(t, p.with("EDITION=paid").begin(), "check green")
		p.write("lent/file", "two\n")
		has(t, p.with("EDITION=paid").begin(), "check green")
	})
}

func TestWhatTheSetupChangesInTrackedFilesLandsOrTheCheckIsRed(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		const files = "echo v1 | tee api.spec >client.gen; touch stale.gen"
		settings := []string{"setup: cp api.spec client.gen && if grep -q v2 api.spec; then rm -f stale.gen; fi", "check: cmp api.spec client.gen", "retries: 0"}
		p := inRepository(t, `*) work; echo v2 >api.spec ;;`, files).confined(kind).set(settings...)
		has(t, p.begin(), "check green", "The setup has changed these files, which are now part of the work: client.gen, stale.gen")
		has(t, p.want(0, "diff"), "b/client.gen")
		p.person(0, "approve")
		equal(t, p.sh("cat *.gen; ls *.gen"), "v2\nclient.gen")

		p.sh(files)
		has(t, p.set("protect: [client.gen]").begin(), "check: red", "would not land: client.gen")
	})
}

func TestGeneratedCodeThatIsNewLandsBesideTheOld(t *testing.T) {
	p := inRepository(t, `*) work; touch b.spec ;;`, "mkdir gen; touch a.spec gen/a.spec.go")
	p.set("setup: touch made.txt gen/log; for spec in *.spec; do touch gen/$spec.go; done", "check: test -e gen/a.spec.go")
	has(t, p.begin(), "part of the work: gen/b.spec.go.")
	p.person(0, "approve")
	equal(t, p.sh("echo gen/*"), "gen/a.spec.go gen/b.spec.go")
}

func TestAFolderCanBeRenamedOverWhatSetupAndCopyGive(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		p := inRepository(t, `*) work; git mv packages/app packages/web; echo more >>packages/web/.env; ls packages/web/*/f1 packages/web/.env >"$seen/moved" ;;`,
			`mkdir -p packages/app/data; touch packages/app/index.js packages/app/data/f1; echo SECRET >packages/app/.env
printf 'few\nmany\ndata\n/packages/app/.env\n' >.gitignore`).confined(kind)
		p.write(p.probe+"/setup.sh", `for p in packages/*; do mkdir $p/few $p/many; touch $p/few/f1; (cd $p/many; seq -f f%g 600 | xargs touch); done`)
		p.set("setup: sh "+p.probe+"/setup.sh", "copy: [packages/app/.env, packages/app/data]", "check: test -e packages/web/many/f600", "retries: 0")
		has(t, p.begin(), "check green")
		equal(t, len(strings.Fields(p.seen("build.lead.draft.1", "moved"))), 4)
		lacks(t, p.want(0, "diff"), "SECRET")
		equal(t, slices.Contains(p.status().Gate.Dropped, "packages/web/.env"), true)
	})
}

func TestALargeFolderCanMove(t *testing.T) {
	p := inRepository(t, `*) work; mv src lib ;;`, "mkdir src; cd src; seq -f f%g 2600 | xargs touch").set("retries: 0")
	has(t, p.begin(), "Gate: build")
	p.person(0, "approve")
	equal(t, p.sh("ls lib | wc -l"), "2600")
}

func TestWhatGitIgnoresIsNotCountedOn(t *testing.T) {
	p := newProject(t, "")
	p.write("package.json", `{"scripts": {"test": "true"}}`)
	p.sh("git init -q; echo '{}' >package-lock.json; echo 'go 1.26' >go.work; printf 'package-lock.json\\ngo.work\\n' >.gitignore")
	has(t, p.tryCheck(1, "false"), "go.work is in the checkout, but git ignores it")
	has(t, p.want(0, "init"), "Git ignores go.work")
	has(t, p.read("conductor.yaml"), "\nsetup: npm install --no-package-lock\n", "\ncopy: [go.work]\n")
}

func TestACorrectedCheckIsTriedOnTheExistingCodeAgain(t *testing.T) {
	p := newProject(t, "build.*) code ;;", boltStage).set("check: tset")
	p.write("main.go", "package main\n")
	has(t, p.begin(), "`tset` fails before any agent")
	p.edit("conductor.yaml", "tset", "'true'")
	has(t, p.want(3, "run"), "Gate: build")
}
