package state

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/conductor/conductor/internal/base/text"
)

// Phases are the phases of the lifecycle, in order.
var Phases = []string{"initialization", "ideation", "inception", "construction", "operation"}

// Rows are the plan, in order. The caller must not change them.
func (f *File) Rows() []Row { return f.rows }

// Row returns a stage's row.
func (f *File) Row(slug string) (Row, bool) {
	at, ok := f.bySlug[slug]
	if !ok {
		return Row{}, false
	}
	return f.rows[at], true
}

// Index is a stage's place in the plan, or -1.
func (f *File) Index(slug string) int {
	if at, ok := f.bySlug[slug]; ok {
		return at
	}
	return -1
}

// SetMark changes a stage's checkbox.
func (f *File) SetMark(slug string, mark Mark) {
	at, ok := f.bySlug[slug]
	if !ok || f.rows[at].Mark == mark {
		return
	}
	row := &f.rows[at]
	head, rest, _ := strings.Cut(f.lines[row.line], "[")
	_, tail, _ := strings.Cut(rest, "]")
	row.Mark = mark
	f.lines[row.line] = fmt.Sprintf("%s[%c]%s", head, mark, tail)
}

// SetExecute puts a stage into the plan, or takes it out.
func (f *File) SetExecute(slug string, execute bool) {
	if at, ok := f.bySlug[slug]; ok && f.rows[at].Execute != execute {
		f.rows[at].Execute = execute
		f.lines[f.rows[at].line] = f.rows[at].String()
	}
}

func (r Row) String() string {
	action := "SKIP"
	if r.Execute {
		action = "EXECUTE"
	}
	return fmt.Sprintf("- [%c] %s — %s", r.Mark, r.Slug, action)
}

// Due reports whether the stage is in the plan, and has not begun.
func (r Row) Due() bool { return r.Execute && r.Mark == Pending }

// Unfinished reports whether the stage is due or under way.
func (r Row) Unfinished() bool { return r.Due() || r.Mark.Active() }

// Initializes reports whether the stage is one of those that the conductor does itself.
func (r Row) Initializes() bool { return r.Phase == Phases[0] }

// Finished reports whether the workflow is complete.
func (f *File) Finished() bool {
	status := f.Get("Status")
	if f.Archived() {
		status = f.Get(ArchivedFromField)
	}
	return strings.HasPrefix(strings.ToLower(status), "complete")
}

// ArchivedFromField holds the status that an archived workflow had.
const ArchivedFromField = "Archived From"

// Archived reports whether the workflow has been set aside.
func (f *File) Archived() bool {
	return strings.HasPrefix(strings.ToLower(f.Get("Status")), "archived")
}

// RevisionsField counts the times that a person has sent work back.
const RevisionsField = "Revision Count"

// Revisions is that count.
func (f *File) Revisions() int {
	count, _ := strconv.Atoi(f.Get(RevisionsField)) // One that cannot be read starts again.
	return count
}

// Parked reports whether the workflow is paused.
func (f *File) Parked() bool { return f.Get("Parked") != "" }

// Current returns the stage that is under way or, failing that, the next one due.
func (f *File) Current() (Row, bool) {
	if f.Finished() {
		return Row{}, false
	}
	if row, ok := f.Row(strings.ToLower(f.Get("Current Stage"))); ok && row.Mark.Active() {
		return row, true
	}
	if at := slices.IndexFunc(f.rows, func(r Row) bool { return r.Mark.Active() }); at >= 0 {
		return f.rows[at], true
	}
	return f.After("")
}

// After returns the first pending stage of the plan that follows slug; with "", the first of all.
func (f *File) After(slug string) (Row, bool) {
	for _, row := range f.rows[f.Index(slug)+1:] {
		if row.Due() {
			return row, true
		}
	}
	return Row{}, false
}

// Summarise brings the fields that repeat the rows into line with them.
func (f *File) Summarise(now time.Time) {
	completed, last := 0, ""
	for _, row := range f.rows {
		if row.Mark == Completed {
			completed++
			last = row.Slug
		}
	}
	f.Set("Completed", strconv.Itoa(completed))
	f.Set("Last Completed Stage", last)
	f.Set("Last Updated", now.UTC().Format(time.RFC3339))
	current, underWay := f.Current()
	moved := f.Get("In Progress") != current.Slug
	f.Set("In Progress", cmp.Or(current.Slug, "none"))
	if !underWay {
		f.Set("Next Stage", "none")
		f.Set("Next Action", "Workflow complete")
	} else if moved {
		next, _ := f.After(current.Slug)
		f.Set("Lifecycle Phase", strings.ToUpper(current.Phase))
		f.Set("Current Stage", current.Slug)
		f.Set("Next Stage", cmp.Or(next.Slug, "none"))
		f.Set("Next Action", "Execute "+current.Slug)
	}
	for _, phase := range Phases {
		f.Set(text.Capitalise(phase), f.phaseStatus(phase, current.Phase))
	}
}

func (f *File) phaseStatus(phase, current string) string {
	has := func(mark Mark) bool {
		return slices.ContainsFunc(f.rows, func(r Row) bool { return r.Phase == phase && r.Execute && r.Mark == mark })
	}
	switch {
	case phase == current:
		return "Active"
	case has(Pending):
		return "Pending"
	case has(Completed):
		return "Verified"
	}
	return "Skipped"
}

// PlanFields are the fields that list the stages to execute and to skip. number gives a stage's number.
func PlanFields(rows []Row, number func(slug string) string) []Field {
	var execute, skip []string
	for _, row := range rows {
		if row.Execute {
			execute = append(execute, number(row.Slug))
		} else {
			skip = append(skip, number(row.Slug)+" ("+row.Slug+")")
		}
	}
	return []Field{
		{Name: "Stages to Execute", Value: strings.Join(execute, ", ")},
		{Name: "Stages to Skip", Value: text.List(skip)},
		{Name: "Total Stages", Value: strconv.Itoa(len(execute))},
	}
}
