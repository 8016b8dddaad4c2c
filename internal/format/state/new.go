package state

import (
	"strings"
)

// sections is the layout of State Version 7.
var sections = []struct {
	title  string
	fields []string
}{
	{"Project Information", []string{
		"Project", "Project Type", "Scope", "Start Date", "State Version", "Active Agent",
		"Worktree Path", "Bolt Refs", "Practices Affirmed Timestamp",
	}},
	{"Scope Configuration", []string{"Stages to Execute", "Stages to Skip", "Depth", "Test Strategy"}},
	{"Workspace State", []string{"Project Root", "Languages", "Frameworks", "Build System"}},
	{"Execution Plan Summary", []string{"Total Stages", "Completed", "In Progress"}},
	{"Runtime State", []string{"Revision Count"}},
	{"Phase Progress", []string{"Initialization", "Ideation", "Inception", "Construction", "Operation"}},
	{"Stage Progress", nil},
	{"Current Status", []string{"Lifecycle Phase", "Current Stage", "Next Stage", "Status", "Last Updated"}},
	{"Session Resume Point", []string{"Last Completed Stage", "Next Action", "Pending Artifacts"}},
}

// New returns a state file for a request and a plan. The caller sets the other fields.
func New(request string, rows []Row) (*File, error) {
	values := map[string]string{
		"Project": request, "State Version": "7", "Revision Count": "0", "Status": "Running", "Pending Artifacts": "none",
	}
	lines := []string{"# AI-DLC State Tracking"}
	for _, section := range sections {
		lines = append(lines, "", "## "+section.title)
		for _, name := range section.fields {
			lines = append(lines, fieldLine(name, values[name]))
		}
		if section.fields != nil {
			continue
		}
		for i, row := range rows {
			if i == 0 || rows[i-1].Phase != row.Phase {
				lines = append(lines, "", "### "+strings.ToUpper(row.Phase)+" PHASE")
			}
			lines = append(lines, row.String())
		}
	}
	return Parse([]byte(strings.Join(lines, "\n") + "\n"))
}
