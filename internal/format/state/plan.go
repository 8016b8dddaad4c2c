package state

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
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
	row.Mark, f.lines[row.line] = mark, fmt.Sprintf("%s[%c]%s", head, mark, tail)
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

// Finished reports whether the workflow is complete.
func (f *File) Finished() bool {
	return strings.HasPrefix(strings.ToLower(f.Get("Status")), "complete")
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
		if row.Execute && row.Mark == Pending {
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
			completed, last = completed+1, row.Slug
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
		f.Set(title(phase), f.phaseStatus(phase, current.Phase))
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

// SetPlanFields rewrites the lists of stages to execute and skip. number gives a stage's number.
func (f *File) SetPlanFields(number func(slug string) string) {
	var execute, skip []string
	for _, row := range f.rows {
		if row.Execute {
			execute = append(execute, number(row.Slug))
		} else {
			skip = append(skip, number(row.Slug)+" ("+row.Slug+")")
		}
	}
	f.Set("Stages to Execute", strings.Join(execute, ", "))
	f.Set("Stages to Skip", cmp.Or(strings.Join(skip, ", "), "none"))
	f.Set("Total Stages", strconv.Itoa(len(execute)))
}

func title(word string) string { return strings.ToUpper(word[:1]) + word[1:] }
