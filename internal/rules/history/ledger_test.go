package history

import (
	"slices"
	"testing"
	"time"

	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/state"
)

func TestNoShardIsLatestInATie(t *testing.T) {
	var l Ledger
	for _, step := range []struct {
		shard  string
		second int64
		want   string
	}{{"theirs", 1, "theirs"}, {"ours", 1, ""}, {"ours", 1, ""}, {"ours", 2, "ours"}} {
		l.Note(audit.Entry{Time: time.Unix(step.second, 0), Shard: step.shard})
		if l.Latest.Shard != step.want {
			t.Errorf("after %+v the latest is %q", step, l.Latest.Shard)
		}
	}
}

func ledgerOf(t *testing.T, drafts ...*audit.Draft) *Ledger {
	t.Helper()
	l := &Ledger{}
	for _, draft := range drafts {
		entry, err := draft.Seal(time.Time{}, "shard", audit.Origin)
		if err != nil {
			t.Fatal(err)
		}
		l.Note(entry)
	}
	return l
}

func TestLedgerSumsUpAnIntent(t *testing.T) {
	unlanded := code.Change{From: "base", To: "work"}
	l := ledgerOf(t,
		audit.NewWorkflowStarted("feature", "a shop", "uuid"), audit.NewSessionStarted("a chat"), audit.NewHumanTurn("a chat"),
		audit.NewBranchMoved("shop", "aidlc/shop", "commit", "head"),
		audit.NewQuestionAnswered(audit.Answer{Stage: "build", Check: `{"check":"make"}`}),
		audit.NewGateApproved(audit.Approval{Stage: "build", Unlanded: unlanded}),
	)
	if l.Entries != 6 || l.Moves != 4 || l.UUID != "uuid" || l.Status != "Running" || !l.HadSession {
		t.Errorf("the ledger is %+v", l)
	}
	if l.Branch != (Branch{Name: "aidlc/shop", Commit: "commit", Base: "head"}) || l.Referee.Check != "make" || l.Unlanded != unlanded {
		t.Errorf("of the code, the ledger has %v, %v and %v", l.Branch, l.Referee, l.Unlanded)
	}
}

func TestChatIsCompactedUntilItRecovers(t *testing.T) {
	compacted := audit.NewSessionCompacted("plan", "valid")
	if !ledgerOf(t, compacted).Compacted || ledgerOf(t, compacted, audit.NewRecoveryCompleted("resume", "plan", "")).Compacted {
		t.Error("the ledger does not follow a compaction")
	}
}

func TestOnlyAnAmendmentSetsAStageAside(t *testing.T) {
	for words, want := range map[string]bool{"": false, "Add a limit.": true} {
		l := ledgerOf(t, audit.NewStageStarted("build", "lead", ""), audit.NewStageJumped(audit.Jump{Amendment: words, Reset: []string{"build"}}))
		if s := l.Stage("build"); s.SetAside != want || s.Mark != state.Pending {
			t.Errorf("after a jump with the words %q, the stage is %+v", words, s)
		}
	}
}

func TestLandingsAreUndoneFromTheLatest(t *testing.T) {
	first, second := code.Change{From: "a", To: "b"}, code.Change{From: "c", To: "d"}
	l := ledgerOf(t,
		audit.NewGateApproved(audit.Approval{Stage: "plan"}),
		audit.NewGateApproved(audit.Approval{Stage: "build", Landed: first, KeptAs: "ref-1"}),
		audit.NewGateApproved(audit.Approval{Stage: "test", Landed: second, KeptAs: "ref-2"}),
		audit.NewLandingUndone("shop", second, second, "ref-3"),
	)
	if !slices.Equal(l.Landings, []Landing{{Change: first, KeptAs: "ref-1", Stage: "build", At: l.Landings[0].At}}) || l.TreesKept != 3 || l.Unlanded != second {
		t.Errorf("%v are left of %d, and %v is unlanded", l.Landings, l.TreesKept, l.Unlanded)
	}
}
