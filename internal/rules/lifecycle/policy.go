package lifecycle

import (
	"encoding/json"
	"slices"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/rules/decision"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/sensor"
	"github.com/conductor/conductor/internal/rules/writes"
)

// Referee is how source is checked: by the settings or, where they are silent, as the person answered.
func (w Workflow) Referee(s configs.Settings) decision.CheckConfig {
	return decision.CheckConfig{Check: s.Check, Setup: s.Setup, Copy: s.Copy}.Or(w.Ledger.Referee)
}

// Policy is what the settings and the pack mean for a visit.
// detectCheck is called only if nobody has said how source is checked, and reports whether a check can be proposed.
func (w Workflow) Policy(slug string, b *history.Begun, s configs.Settings, detectCheck func() (bool, error)) (history.Policy, error) {
	p := history.Policy{Retries: s.Retries}
	// A stage that has left the pack can still be decided on. Its next step says that it is missing.
	if stage, err := w.Stage(slug); err == nil {
		p.Sensors = slices.ContainsFunc(stage.Sensors, func(id string) bool {
			return w.Pack.Sensors[id] != nil || b.MayChange && sensor.ReadsSource(id)
		}) || len(s.Sensors) > 0
	}
	if w.checksEarly(slug, b) {
		p.EarlyCheck = w.Referee(s).Check
	}
	if b.Cast.OnlyReviews {
		p.TestFiles = s.Tests.Files
	}
	if !b.MayChange {
		return p, nil
	}
	p.Check = w.Referee(s).Check
	p.Protect = s.Protect
	p.Evidence = s.Evidence
	p.TestFiles = s.Tests.Files
	p.TestReport = s.Tests.Report
	if p.Check != "" || w.Ledger.Referee != nil {
		return p, nil
	}
	found, err := detectCheck()
	p.CheckFound = found
	p.AskCheck = found || b.Bolts()
	return p, err
}

// AssumeCheck takes the check that would be proposed, which may be nil, since nobody can be asked. Only a person has ignored files copied.
func AssumeCheck(proposal *decision.CheckConfig) writes.List {
	assumed := decision.CheckConfig{}.Or(proposal)
	assumed.Copy = nil
	words := "No check is set or found, and nobody can be asked, so there is none"
	if assumed.Check != "" {
		words = "No check is set, and nobody can be asked, so it is `" + assumed.Check + "`"
	}
	encoded, _ := json.Marshal(assumed) // It holds only strings.
	return writes.Log(audit.NewCheckAssumed(ComposeStage, words, string(encoded)))
}

// checksEarly reports whether a stage is the first of an intent that will change existing code.
// Bolts need no early check, since they wait for one of their own.
func (w Workflow) checksEarly(slug string, b *history.Begun) bool {
	if !b.Existing || !b.HasSource() || b.Bolts() {
		return false
	}
	willChange := false
	for _, row := range w.Plan.Rows() {
		switch s := w.Pack.Stage(row.Slug); {
		case row.Initializes(), row.Slug == ComposeStage:
		case row.Mark == state.Completed && row.Slug != slug:
			return false
		case s != nil && row.Unfinished():
			willChange = willChange || s.WorkspaceRequires || *s.WritesSource
		}
	}
	return willChange && slug != ComposeStage
}

// Configure records a visit's policy, unless that is on record already.
func Configure(v *history.Visit, p history.Policy) writes.List {
	if v.Configured && v.Policy.Equal(p) {
		return writes.List{}
	}
	return writes.Note(v.Stage, audit.NewSettingsLoaded(v.Stage, configs.FileName, p.Settings()), history.Fact{Configured: &p})
}
