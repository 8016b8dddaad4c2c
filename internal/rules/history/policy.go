package history

import (
	"cmp"
	"path"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/conductor/conductor/internal/base/text"
)

// Policy is all that the settings and the pack add to the rules of a visit.
// It is recorded, so that every process finds the same moves due, whatever its own settings are.
type Policy struct {
	Retries int `json:"retries"`
	// Check is the command that must pass before code is merged, and Protect the patterns of the files that must not change.
	Check   string   `json:"check,omitempty"`
	Protect []string `json:"protect,omitempty"`
	// AskCheck is true if a person has yet to say whether there is a check, and CheckFound if one can be proposed.
	AskCheck   bool `json:"ask_check,omitempty"`
	CheckFound bool `json:"check_found,omitempty"`
	// EarlyCheck is the check, if it is to see the existing code beside this stage's work.
	EarlyCheck string `json:"early_check,omitempty"`
	// Relands is true if an approval also lands earlier work that was undone, which the check must then see as it will land.
	Relands bool `json:"relands,omitempty"`
	// ChangeOptional is true if the guard that asks for changed source is lifted.
	ChangeOptional bool `json:"change_optional,omitempty"`
	// Sensors is true if the stage has sensors that need a worker.
	Sensors bool `json:"sensors,omitempty"`
	// Evidence is true if changed source is examined. TestFiles and TestReport are what the settings say of the project's tests.
	Evidence   bool     `json:"evidence,omitempty"`
	TestFiles  []string `json:"test_files,omitempty"`
	TestReport string   `json:"test_report,omitempty"`
	// Hooks is true if the work must pass the hooks of a commit, and Ships if the last approval opens a pull request.
	// With either, Branch is the one that the work is for.
	Hooks  bool   `json:"hooks,omitempty"`
	Ships  bool   `json:"ships,omitempty"`
	Branch string `json:"branch,omitempty"`
	// SignOff is true if each commit gets the sign-off of whoever makes it.
	SignOff bool `json:"sign_off,omitempty"`
}

// Equal reports whether two policies give the same moves.
func (p Policy) Equal(other Policy) bool {
	return p.Retries == other.Retries && p.Check == other.Check && slices.Equal(p.Protect, other.Protect) &&
		p.AskCheck == other.AskCheck && p.CheckFound == other.CheckFound && p.EarlyCheck == other.EarlyCheck && p.Sensors == other.Sensors &&
		p.Relands == other.Relands && p.ChangeOptional == other.ChangeOptional && p.examinesAs(other) &&
		p.Hooks == other.Hooks && p.Ships == other.Ships && p.Branch == other.Branch && p.SignOff == other.SignOff
}

func (p Policy) examinesAs(other Policy) bool {
	return p.Check == other.Check && p.Evidence == other.Evidence && slices.Equal(p.TestFiles, other.TestFiles) && p.TestReport == other.TestReport
}

// Command is the check that the visit runs, for whichever reason.
func (p Policy) Command() string { return cmp.Or(p.Check, p.EarlyCheck) }

// Protects reports whether a file, or a folder that it is in, must not change.
func (p Policy) Protects(file string) bool {
	return slices.ContainsFunc(p.Protect, func(pattern string) bool {
		return doublestar.MatchUnvalidated(path.Clean(pattern)+"{,/**}", file)
	})
}

// Settings names the parts that a person sets, for the audit.
func (p Policy) Settings() []string {
	settings := []string{text.Count(p.Retries+1, "attempt") + " at each step"}
	if check := p.Command(); check != "" {
		settings = append(settings, "check: "+check)
	}
	if len(p.Protect) > 0 {
		settings = append(settings, "protect: "+text.List(p.Protect))
	}
	return settings
}

func (v *Visit) configure(p Policy) {
	examinesAlike := v.Policy.examinesAs(p)
	v.Policy = p
	v.Configured = true
	v.emptyTrain()
	if old := v.Baseline; v.Rules >= 2 && old != nil && !old.Green && old.Command != p.Command() {
		v.Baseline = nil
		v.baseline.Number++
	}
	for _, t := range v.Tracks {
		if !examinesAlike && !t.Over() {
			t.examined = nil
		}
		t.Halted = t.Halted && v.Failure(t) != ""
	}
}

// Failure says why a track waits for a person, or is empty.
func (v *Visit) Failure(t *Track) string { return t.failureAfter(v.Policy.Retries) }
