package record

import (
	"os"
	"testing"
)

func TestAfterABootTheJournalMendsAllButAPersonsEdit(t *testing.T) {
	for found, want := range map[string]string{
		"":                    "# The plan\n",
		"# The":               "# The plan\n",
		"\x00\x00\x00\x00e p": "# The plan\n",
		"# My plan\n":         "# My plan\n",
	} {
		r := create(t)
		must(t, r.Transact(nil, startPlan))
		must(t, os.WriteFile(r.Abs(planFile(r)), []byte(found), 0o644))
		must(t, os.RemoveAll(r.Abs(r.Dir()+"/inception/plan/steps")))
		must(t, os.Remove(r.Abs(r.Dir()+"/"+StateFile)))
		must(t, overwrite(r.Local(doneFile), "boot-of-yesterday 0"))
		wantPlanStarted(t, open(t, r.Intent), want)
	}
}

func TestAfterACheckpointTheJournalUndoesNothing(t *testing.T) {
	r := create(t)
	must(t, r.Transact(nil, startPlan))
	must(t, r.Checkpoint())
	must(t, os.WriteFile(r.Abs(planFile(r)), []byte("# The"), 0o644))
	must(t, overwrite(r.Local(doneFile), "boot-of-yesterday 0"))
	wantPlanStarted(t, open(t, r.Intent), "# The")
}
