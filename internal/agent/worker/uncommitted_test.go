package worker

import (
	"strings"
	"testing"

	"github.com/conductor/conductor/bus/wire"
)

func TestEachCallOfGitHasAFormInWhichItSeesTheWork(t *testing.T) {
	refs := []wire.Ref{{Name: "refs/heads/main"}, {Name: "refs/remotes/origin/main"}, {Name: "refs/remotes/origin/HEAD"}}
	for form, calls := range map[workForm][]string{
		committed: {
			"diff main", "diff --name-only origin/main -- src", "diff origin/v1.2...HEAD", "diff HEAD~1", "diff 0123abc", "diff --exit-code",
			"diff @{upstream}", "ls-files", "ls-files -co --exclude-standard", "log -1", "diff --no-index a b",
		},
		staged:    {"diff HEAD", "diff --cached --name-only", "diff-index --quiet HEAD"},
		unstaged:  {"diff", "diff --name-only src", "diff ../other", "diff -- main", "diff-files", "ls-files -m"},
		untracked: {"status --porcelain", "ls-files -mo", "ls-files --others"},
	} {
		for _, call := range calls {
			argv := strings.Fields("git -c a=b " + call)
			if got := formFor(argv[3], argv, refs); got != form {
				t.Errorf("git %s has the form %d, not %d", call, got, form)
			}
		}
	}
}

func TestOnlyTheChecksOwnCallsInTheViewCount(t *testing.T) {
	call := func(sid, parent, worktree string) string {
		return strings.NewReplacer("SID", sid, "PARENT", parent, "TREE", worktree).Replace(`{"event":"start","sid":"SID","argv":["git","status"]}
{"event":"cmd_ancestry","sid":"SID","ancestry":["PARENT"]}
{"event":"def_repo","sid":"SID","worktree":"TREE"}
{"event":"cmd_name","sid":"SID","name":"status"}
`)
	}
	others := call("1", "go", "/shop") + "torn {\n" + call("2", "sh", "/tmp/fixture")
	if form, traced := formInTrace(strings.NewReader(others), "/shop", nil); form != committed || !traced {
		t.Error("a build's stamp, or another repository, counts")
	}
	if form, _ := formInTrace(strings.NewReader(others+call("3", "sh", "/shop")), "/shop", nil); form != untracked {
		t.Error("the check's own call does not count")
	}
}
