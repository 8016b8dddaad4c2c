package record

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/writes"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// create makes a record with one stage, plan, and one entry.
func create(t *testing.T) *Record {
	t.Helper()
	r, err := Create(t.TempDir(), layout.DefaultSpace, "shop")
	must(t, err)
	t.Cleanup(r.Close)
	plan, err := state.New("make a shop", []state.Row{{Slug: "plan", Phase: "inception", Mark: state.Pending, Execute: true}})
	must(t, err)
	must(t, r.Transact(nil, func(tx *Tx) error {
		tx.State = plan
		return tx.Apply(writes.Log(audit.NewWorkflowStarted("all", "make a shop", "uuid")))
	}))
	return r
}

func open(t *testing.T, intent Intent) *Record {
	t.Helper()
	r, err := Open(intent)
	must(t, err)
	t.Cleanup(r.Close)
	return r
}

func planFile(r *Record) string { return r.Dir() + "/inception/plan/plan.md" }

// startPlan has one write of each kind: an entry, a fact, a document and a checkbox.
func startPlan(tx *Tx) error {
	l := writes.Note("plan", audit.NewStageStarted("plan", "lead", ""), history.Fact{Entered: &history.Entered{}})
	l.Write(planFile(tx.Record), "# The plan\n")
	return tx.Apply(l)
}

func wantEvents(t *testing.T, r *Record, want ...audit.Event) {
	t.Helper()
	shards, err := r.Shards()
	must(t, err)
	var got []audit.Event
	for _, entry := range audit.Merge(shards) {
		got = append(got, entry.Event)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the audit holds %v, want %v", got, want)
	}
}

func wantPlanStarted(t *testing.T, r *Record, document string) {
	t.Helper()
	if row, _ := r.State.Row("plan"); row.Mark != state.InProgress || r.Drift != nil {
		t.Errorf("the stage is %s, with the drift %q", row.Mark, r.Drift)
	}
	if got, _ := r.Read(planFile(r)); got != document {
		t.Errorf("the document holds %q, want %q", got, document)
	}
	breaks, err := r.Verify()
	if err != nil || len(breaks) > 0 {
		t.Errorf("the audit has the breaks %q, and the error %v", breaks, err)
	}
}

// tearWrites makes each write to a file whose path holds part stop halfway, until repair is called.
func tearWrites(t *testing.T, part string) (repair func()) {
	Fault = func(file string, size int) (int, error) {
		if strings.Contains(filepath.ToSlash(file), part) {
			return size / 2, syscall.ENOSPC
		}
		return 0, nil
	}
	repair = func() { Fault = nil }
	t.Cleanup(repair)
	return repair
}

func wantFullDisk(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("the transaction ended with %v", err)
	}
}

// A reader takes no lock, so it sees the record at any point of a recovery.
func TestARecoveryTakesBackNothingThatReadersHaveSeen(t *testing.T) {
	r := create(t)
	repair := tearWrites(t, "/"+headFile)
	wantFullDisk(t, r.Transact(nil, startPlan))
	repair()
	Fault = func(file string, _ int) (int, error) {
		if strings.Contains(file, "/steps/") {
			_, err := open(t, r.Intent).Visit("plan")
			return 0, err
		}
		return 0, nil
	}
	must(t, r.Transact(nil, noChange))
	wantPlanStarted(t, open(t, r.Intent), "# The plan\n")
}

func TestPutLeavesTheDataAsTheFilesEnd(t *testing.T) {
	for _, found := range []string{"ab", "abc", "abcde", "abX", "abcdeX"} {
		file := t.TempDir() + "/file"
		must(t, os.WriteFile(file, []byte(found), 0o600))
		must(t, put(file, 2, "cde"))
		if got, _ := os.ReadFile(file); string(got) != "abcde" {
			t.Errorf("%q becomes %q", found, got)
		}
	}
}

func TestACommitIsThereAfterReopening(t *testing.T) {
	r := create(t)
	must(t, r.Commit(nil, startPlan))
	if _, exists := r.Read(planFile(r)); !exists {
		t.Error("the writer does not see its own document")
	}
	must(t, r.Finish())

	reopened := open(t, r.Intent)
	wantEvents(t, reopened, audit.WorkflowStarted, audit.StageStarted)
	wantPlanStarted(t, reopened, "# The plan\n")
}

func TestAFailedChangeWritesNothing(t *testing.T) {
	r := create(t)
	refused := errors.New("refused")
	err := r.Transact(nil, func(tx *Tx) error {
		must(t, startPlan(tx))
		return refused
	})
	if !errors.Is(err, refused) {
		t.Fatalf("the transaction ended with %v", err)
	}
	wantEvents(t, r, audit.WorkflowStarted)
	if row, _ := r.State.Row("plan"); row.Mark != state.Pending || r.Exists(planFile(r)) {
		t.Error("a part of the change is left")
	}
}

func TestATornJournalNeverBegan(t *testing.T) {
	r := create(t)
	repair := tearWrites(t, localDir+"/"+journalFile)
	wantFullDisk(t, r.Transact(nil, startPlan))
	repair()

	next := open(t, r.Intent)
	must(t, next.Transact(nil, noChange))
	wantEvents(t, next, audit.WorkflowStarted)
}

func TestTheNextWriterFinishesAnInterruptedJournal(t *testing.T) {
	for torn, part := range map[string]string{
		"fact":     "/steps/",
		"entry":    "/audit/",
		"document": "plan.md",
		"state":    StateFile,
	} {
		t.Run(torn, func(t *testing.T) {
			r := create(t)
			repair := tearWrites(t, part)
			wantFullDisk(t, r.Transact(nil, startPlan))
			repair()

			must(t, open(t, r.Intent).Transact(nil, noChange))
			reopened := open(t, r.Intent)
			wantEvents(t, reopened, audit.WorkflowStarted, audit.StageStarted, audit.RecoveryCompleted)
			wantPlanStarted(t, reopened, "# The plan\n")
		})
	}
}

func TestAReplayKeepsAPersonsEdit(t *testing.T) {
	r := create(t)
	repair := tearWrites(t, "/audit/")
	wantFullDisk(t, r.Transact(nil, startPlan))
	repair()
	must(t, os.WriteFile(r.Abs(planFile(r)), []byte("mine\n"), 0o644))

	must(t, open(t, r.Intent).Transact(nil, noChange))
	wantPlanStarted(t, open(t, r.Intent), "mine\n")
}

func TestRecoveryKeepsWhatAnotherIntentAddedToASharedFile(t *testing.T) {
	first := create(t)
	second, err := Create(first.Project, layout.DefaultSpace, "bank")
	must(t, err)
	t.Cleanup(second.Close)
	rules := first.MemoryDir() + "/project.md"
	add := func(tx *Tx) error {
		tx.State = first.State
		l := writes.Log(audit.NewHumanTurn("a test"))
		l.Write(rules, tx.Folder().Text(rules)+"- The rule of "+tx.Name+"\n")
		return errors.Join(tx.Register("uuid", "all", nil), tx.Apply(l))
	}
	repair := tearWrites(t, "/audit/")
	wantFullDisk(t, first.Transact(nil, add))
	repair()
	must(t, second.Transact(nil, add))
	must(t, first.Transact(nil, noChange))
	for _, file := range []string{rules, first.RegistryFile()} {
		if content := first.Folder().Text(file); !strings.Contains(content, first.Name) || !strings.Contains(content, second.Name) {
			t.Errorf("%s holds %s", file, content)
		}
	}
}

func TestAStateFileMayBeAwayForAMoment(t *testing.T) {
	r := create(t)
	file := r.Abs(r.Dir() + "/" + StateFile)
	synctest.Test(t, func(t *testing.T) {
		must(t, os.Rename(file, file+".away"))
		time.AfterFunc(105*time.Millisecond, func() { _ = os.Rename(file+".away", file) })
		_, err := r.Refresh()
		must(t, err)

		must(t, os.Remove(file))
		if _, err := r.Refresh(); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("a file that stays away gives %v", err)
		}
	})
}
