package state

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func parsed(t *testing.T, content string) *File {
	t.Helper()
	file, err := Parse([]byte(content))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestDamagedFilesNameTheirFault(t *testing.T) {
	clean := string(sample(t, "a shop"))
	head := clean[strings.Index(clean, "- **Project**"):strings.Index(clean, "- **Scope**")]
	for _, c := range []struct{ old, damaged, want string }{
		{"Version**: 7", "Version**: 8", "<nil>"},
		{"Version**: 7", "Version**: 6", "is older"},
		{"Version**: 7", "Version**: 9", "is newer"},
		{"Version**: 7", "Version**: 10", "is newer"},
		{"State Version", "Edition", "no State Version"},
		{"**Status**", "**Mood**", "section is missing"},
		{"## Stage Progress", "## Notes", "section is missing"},
		{"[?] plan", "[!] plan", "line 44: [!] is no checkbox"},
		{"[ ] build", "[ ] Plan", "two rows"},
		{"### INCEPTION PHASE", "", "under no"},
		{"# AI-DLC", "<<<<<<< HEAD\n# AI-DLC", "conflict markers"},
		{"- [?] plan", ">>>>>>> theirs\n- [?] plan", "conflict markers"},
		{head, head + "<<<<<<< HEAD\n" + head, "conflict markers"},
		{"a shop", "mend this:\n<<<<<<< HEAD", "<nil>"},
	} {
		if _, err := Parse([]byte(strings.Replace(clean, c.old, c.damaged, 1))); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%q in place of %q: %v", c.damaged, c.old, err)
		}
	}
}

func TestAnEditKeepsAllThatAPersonWrote(t *testing.T) {
	written := "\ufeff" + strings.NewReplacer(
		"\n", "\r\n", "- [?] plan — EXECUTE", "* [r] **Plan**: execute (mine)", "- **Status**:", "+ **status:**",
		"## Stage Progress", "## Stage Progress\r\n<!--\r\n- [x] build — EXECUTE\r\n-->\r\n-",
	).Replace(string(sample(t, "a shop")))
	file := parsed(t, written)
	if row, _ := file.Current(); row.Mark != Revising || file.Get("Status") != "Running" || file.Request() != "a shop" {
		t.Errorf("the current row is %v, in:\n%s", row, written)
	}
	file.Set("Status", "Running")
	file.SetMark("plan", Completed)
	file.SetExecute("plan", true)
	if got := string(file.Bytes()); got != strings.Replace(written, "[r]", "[x]", 1) {
		t.Errorf("it is now:\n%s", got)
	}
}

func TestOptionalFieldStandsOnlyWhileItHasAValue(t *testing.T) {
	clean := string(sample(t, "a shop"))
	for after, want := range map[string]string{RevisionsField: "Count**: 0\n- **Parked**: later\n", "Missing": "Running\n- **Parked**: later\n"} {
		file := parsed(t, clean)
		for _, value := range []string{"today", "later"} {
			file.SetField(Field{Name: "Parked", Value: value, After: after})
		}
		if !file.Parked() || !strings.Contains(string(file.Bytes()), want) {
			t.Errorf("after %s:\n%s", after, file.Bytes())
		}
		file.SetField(Field{Name: "Parked", After: after})
		if file.Parked() || string(file.Bytes()) != clean {
			t.Errorf("once it is gone:\n%s", file.Bytes())
		}
	}
}

func TestSummaryFollowsTheRows(t *testing.T) {
	file := parsed(t, string(sample(t, "a shop")))
	file.SetExecute("build", true)
	fields := []string{"Completed", "Last Completed Stage", "In Progress", "Next Stage", "Next Action", "Ideation", "Inception", "Construction"}
	for _, step := range []struct{ completed, want string }{
		{"", "0||plan|build|Execute plan|Skipped|Active|Pending"},
		{"plan", "1|plan|build|none|Execute build|Skipped|Verified|Active"},
		{"build", "2|build|none|none|Workflow complete|Skipped|Verified|Verified"},
	} {
		file.SetMark(step.completed, Completed)
		file.Summarise(time.Time{})
		var values []string
		for _, name := range fields {
			values = append(values, file.Get(name))
		}
		if got := strings.Join(values, "|"); got != step.want {
			t.Errorf("after %q: %s", step.completed, got)
		}
	}
}

func TestRowsOfAPlan(t *testing.T) {
	file := parsed(t, string(sample(t, "a shop")))
	got := fmt.Sprint(PlanFields(file.Rows(), strings.ToUpper), file.Index("build"), file.Index("gone"))
	if got != "[{Stages to Execute PLAN } {Stages to Skip BUILD (build) } {Total Stages 1 }] 1 -1" {
		t.Errorf("got %s", got)
	}
	for mark, want := range map[Mark]bool{Pending: true, InProgress: true, Awaiting: true, Revising: true, Completed: false, Skipped: false} {
		if row := (Row{Phase: "inception", Mark: mark, Execute: true}); row.Unfinished() != want || row.Initializes() {
			t.Errorf("a stage that is %s is unfinished: %t", mark, !want)
		}
	}
}
