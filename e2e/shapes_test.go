package e2e

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A shape is one way in which real repositories differ. Its scripts run at the top of the repository.
type shape struct {
	name string
	// Shapes of one group exclude each other.
	group string
	// needs is a program that must be installed.
	needs string
	// init holds the flags of `git init`, configure runs before the first commit, and finish after it.
	init, configure, finish string
	// folder is the project's within the repository.
	folder string
}

// reftableVariable names a folder with a git of 2.45 or later, for when that on PATH is older.
const reftableVariable = "REFTABLE_GIT"

const rot13 = "tr a-zA-Z n-za-mN-ZA-M"

var shapes = []shape{
	{name: "lfs", group: "filter", needs: "git-lfs", configure: `git lfs install --local >/dev/null; git config diff.lfs.textconv cat
echo '*.sql filter=lfs diff=lfs merge=lfs -text' >>.gitattributes`},
	{name: "git-crypt", group: "filter", needs: "git-crypt", configure: `git-crypt init 2>/dev/null
echo '*.sql filter=git-crypt diff=git-crypt' >>.gitattributes`},
	{name: "own filter", group: "filter", configure: `echo '` + rot13 + `' >rot13.sh
git config filter.rot.clean 'sh ./rot13.sh'; git config filter.rot.smudge 'sh ./rot13.sh'; git config diff.rot.textconv cat
echo '*.sql filter=rot diff=rot -merge' >>.gitattributes`},
	{name: "merge driver", group: "merges", configure: `git config merge.ours.driver true; echo '*.md merge=ours' >>.gitattributes`},
	{name: "eol", group: "line ends", configure: `echo '*.md text eol=crlf' >>.gitattributes`, finish: checkOutAgain},
	{name: "autocrlf", group: "line ends", configure: `git config core.autocrlf true; echo '*.sh -text' >>.gitattributes`, finish: checkOutAgain},
	{name: "monorepo", group: "place", folder: "apps/shop"},
	{name: "reftable", group: "refs", init: "--ref-format=reftable"},
	{name: "sha256", group: "objects", init: "--object-format=sha256"},
	{name: "sparse", group: "absent files", finish: `git sparse-checkout set --no-cone '/*' '!/far/'`},
	// The remote is gone, as for a laptop on a train.
	{name: "partial and offline", group: "absent files", finish: `git sparse-checkout set --no-cone '/*' '!/far/'
git config core.repositoryFormatVersion 1; git remote add origin "$PWD/../gone"
git config remote.origin.promisor true; git config remote.origin.partialCloneFilter blob:none
far=$(git rev-parse HEAD:far/away.txt); pack=$(git rev-list --objects --all | cut -d' ' -f1 | grep -v $far | git pack-objects -q .git/objects/pack/pack)
touch .git/objects/pack/pack-$pack.promisor; rm -rf .git/objects/??`},
}

const checkOutAgain = `git ls-files -z '*.md' | xargs -0 rm -f; git checkout -q .`

// drawShapes takes at most one shape of each group.
func drawShapes(random *rand.Rand) (drawn []shape) {
	for _, i := range random.Perm(len(shapes)) {
		taken := slices.ContainsFunc(drawn, func(s shape) bool { return s.group == shapes[i].group })
		if random.IntN(4) == 0 && !taken {
			drawn = append(drawn, shapes[i])
		}
	}
	// Files are written again before any is left out.
	slices.SortFunc(drawn, func(a, b shape) int { return strings.Compare(b.group, a.group) })
	return drawn
}

func shapeNamed(name string) shape {
	return shapes[slices.IndexFunc(shapes, func(s shape) bool { return s.name == name })]
}

// shaped commits the project's files in a repository of these shapes, and returns the project at its place there.
func (p *project) shaped(all ...shape) *project {
	p.Helper()
	var init, configure, finish, folder string
	for _, s := range all {
		if s.needs != "" {
			need(p.T, s.needs)
		}
		if s.name == "reftable" {
			p = p.withReftable()
		}
		init, configure, finish, folder = init+" "+s.init, configure+s.configure+"\n", finish+s.finish+"\n", folder+s.folder
	}
	if folder != "" {
		p.sh("mkdir -p ../top/" + filepath.Dir(folder) + "; mv ../shop ../top/" + folder + "; cd " + filepath.Dir(p.dir) + "; mv top shop")
	}
	p.write("far/away.txt", "Not everybody checks this out.\n")
	p.sh("git init -qb main" + init + "\n" + configure + "git add -A 2>/dev/null; git commit -qm first\n" + finish)
	return p.in(filepath.Join(p.dir, folder))
}

func (p *project) withReftable() *project {
	if dir := os.Getenv(reftableVariable); dir != "" {
		return p.with("PATH=" + bin + ":" + dir + ":" + os.Getenv("PATH"))
	}
	if exec.Command("git", "init", "--ref-format=reftable", p.TempDir()).Run() != nil {
		p.Skipf("git is older than 2.45, and %s is not set", reftableVariable)
	}
	return p
}
