package verdict

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/contributions"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/format/report"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/learning"
	"github.com/conductor/conductor/internal/rules/writes"
	"github.com/conductor/conductor/topology"
)

// maxDropped is how many dropped paths are named.
const maxDropped = 200

func (c Case) judgeStep(result *wire.Result) (Verdict, error) {
	outcome, err := c.readReport(result.Report)
	if err != nil {
		return Verdict{}, err
	}
	outputs, foreignOutputs, err := c.ownOutputs(result.Files)
	if err != nil {
		return Verdict{}, err
	}
	blocked := outcome.Report.Blocked
	source, err := c.storeSource(result, blocked != "")
	if err != nil {
		return Verdict{}, err
	}
	if blocked != "" {
		if c.Job.Attempt > 0 {
			source.tree = "" // It must not become the source of the other attempts.
		}
		return Verdict{}, &failure{history.Failed{Severity: history.Final, Reason: c.Job.Agent + " is blocked: " + blocked, Tree: source.tree}}
	}
	if err := c.checkOwed(outcome, outputs); err != nil {
		return Verdict{}, err
	}
	a := history.Accepted{
		Outcome: outcome, Delegation: c.Job.ID, StandIn: c.Job.StandIn(result), Tree: source.tree,
		Dropped: firstDropped(slices.Concat(result.Dropped, foreignOutputs, source.foreign)),
	}
	if err := c.keepSourceEdits(&a, source.changed); err != nil {
		return Verdict{}, err
	}
	if a.Kind == topology.Compare {
		a.Dropped = nil // It was asked to try the patches.
	}
	copies := c.noteIgnored(&a, source.ignored, result.Source)
	copies.Add(c.noteStranded(&a, result.Stranded))
	if len(copies.Files) > 0 {
		// They may hold a secret, so the copies stay out of git.
		copies.Write(c.Track.IgnoredDir()+"/.gitignore", "*\n")
	}
	switch {
	case a.Kind == topology.Contribute:
		a, err = c.withContribution(a, outputs)
	case a.EditsArtifacts():
		a, err = c.withArtifacts(a, outputs)
	}
	if err != nil {
		return Verdict{}, err
	}
	if a.Proofs, err = c.freezeProofs(a.Outcome, result.Offered); err != nil {
		return Verdict{}, err
	}
	accept := c.acceptedVerdict
	if c.Job.Attempt > 0 {
		accept = c.attemptVerdict
	}
	v := accept(&a, result)
	v.Writes.Add(copies)
	return v, nil
}

// noteIgnored names the ignored files in a step's fact, and returns the copies that keep their text.
func (c Case) noteIgnored(a *history.Accepted, ignored, changed []wire.File) (copies writes.List) {
	for _, file := range ignored {
		a.Ignored = append(a.Ignored, file.Path)
		if file.Data != nil {
			copies.Write(c.Track.CopyOfIgnored(file.Path), string(file.Data))
		}
	}
	for _, file := range changed {
		if slices.Contains(c.Track.Ignored, file.Path) && !slices.Contains(a.Ignored, file.Path) {
			a.Unignored = append(a.Unignored, file.Path)
		}
	}
	return copies
}

// noteStranded names in a step's fact the work that its agent has left out, and returns the files that keep the patches.
func (c Case) noteStranded(a *history.Accepted, stranded []wire.Stranded) (copies writes.List) {
	for i, left := range stranded[:min(len(stranded), maxDropped)] {
		named := history.Stranded{Place: text.Clip(left.Place, 200), Files: firstDropped(left.Files)}
		if len(left.Patch) > 0 && len(left.Patch) <= wire.MaxFile {
			named.Patch = fmt.Sprintf("%s/%s-%d.patch", c.Track.IgnoredDir(), c.Job.ID, i+1)
			copies.Write(named.Patch, string(left.Patch))
		}
		a.Stranded = append(a.Stranded, named)
	}
	return copies
}

func (c Case) readReport(data []byte) (topology.Outcome, error) {
	outcome := topology.Outcome{Kind: c.Job.Turn.Kind, Agent: c.Job.Agent, Unattended: c.Visit.Mode == history.Autonomous}
	if len(data) > wire.MaxReport {
		return outcome, invalid("the report is larger than the limit of %d KB; shorten it", wire.MaxReport>>10)
	}
	var err error
	if outcome.Report, err = report.Parse(data); err != nil {
		return outcome, invalid("%v", err)
	}
	// Only the draft of a conditional stage may find that the stage does not apply.
	if !c.Visit.Conditional || outcome.Kind != topology.Draft || c.Job.Attempt > 0 {
		outcome.Report.Skip = ""
	}
	return outcome, nil
}

// ownOutputs returns the text of the files that the step owns, and the paths of the rest.
func (c Case) ownOutputs(files []wire.File) (outputs map[string]string, foreign []string, err error) {
	outputs = map[string]string{}
	for _, file := range files {
		content := text.Decode(file.Data)
		switch {
		case !slices.Contains(c.Job.Task.Outputs, file.Path):
			foreign = append(foreign, file.Path)
		case file.Link || len(file.Data) > wire.MaxFile || !utf8.ValidString(content):
			return nil, nil, invalid("%s is no plain UTF-8 text of at most %d MB; write it as such", file.Path, wire.MaxFile>>20)
		case !file.Deleted:
			outputs[file.Path] = content
		}
	}
	return outputs, foreign, nil
}

// checkOwed holds a step against what its kind owes.
func (c Case) checkOwed(o topology.Outcome, outputs map[string]string) error {
	if o.Kind == topology.Review && o.Report.Verdict != topology.Ready && o.Report.Verdict != topology.NotReady {
		return invalid(`the report has no verdict; write {"verdict": "READY"} or {"verdict": "NOT-READY", "findings": [...]} ` +
			"to the file that CONDUCTOR_REPORT names")
	}
	owesFiles := o.Kind == topology.Contribute || o.Kind.WritesArtifacts() && len(c.Track.Owed) > 0
	asksFirst := len(o.Report.Questions) > 0 && c.Job.Turn.MayDefer && !o.Unattended
	if owesFiles && len(outputs) == 0 && !asksFirst && o.Report.Skip == "" {
		return invalid("there is no output: none of the step's files exists; write %s", text.List(c.Job.Task.Outputs))
	}
	return nil
}

func firstDropped(paths []string) []string {
	if len(paths) <= maxDropped {
		return paths
	}
	return append(paths[:maxDropped], fmt.Sprintf("and %d more", len(paths)-maxDropped))
}

func (c Case) withContribution(a history.Accepted, outputs map[string]string) (history.Accepted, error) {
	file := c.Track.Contribution(a.Agent)
	data := contributions.Tidy([]byte(outputs[file]))
	if err := contributions.Check(data, a.Agent); err != nil {
		return a, invalid("%s: %v", file, err)
	}
	a.Files = map[string]string{file: string(data)}
	for _, p := range contributions.Parse(data).Positions {
		if unclear := p.Stance == contributions.Unclear; unclear || p.Stance == contributions.Object {
			a.Objections = append(a.Objections, topology.Objection{Text: p.Text, Class: p.Class, Unclear: unclear})
		}
	}
	return a, nil
}

func (c Case) acceptedVerdict(a *history.Accepted, result *wire.Result) Verdict {
	j := c.Job
	step := audit.Step{Stage: j.Stage, Unit: j.Unit, Agent: j.Agent, Summary: a.Report.Summary, Dropped: a.Dropped, Usage: usageOf(j, result)}
	l := writes.Note(j.Stage, audit.NewStepCompleted(step), history.Fact{Unit: j.Unit, Accepted: a.Compacted(c.Track.Files)})
	l.Add(c.noteLearnings(a))
	for _, file := range slices.Sorted(maps.Keys(a.Files)) {
		if now, exists := c.Folder.Read(file); !exists || edits.WithoutReview(now) != a.Files[file] {
			l.WriteDocument(c.Folder, j.Stage, file, a.Files[file], j.Agent+" "+j.Step)
		}
	}
	outcome := cmp.Or(a.Report.Verdict, "done")
	switch {
	case a.Report.Skip != "":
		outcome = "found that the stage does not apply"
	case len(a.Objections) > 0:
		outcome = text.Count(len(a.Objections), "objection")
	case a.Kind == topology.Revise && !c.Track.ChangedBy(a) && len(a.Report.Questions) == 0:
		outcome = "changed nothing"
	}
	return Verdict{Outcome: outcome, Writes: l, Accepted: a, Tree: a.Tree}
}

// noteLearnings adds those that are new to the stage's memory.
func (c Case) noteLearnings(a *history.Accepted) (l writes.List) {
	known := c.Visit.Learnings
	added := learning.Add(known, a.Agent, a.Report.Learnings)[len(known):]
	if len(added) == 0 {
		return l
	}
	file := c.Visit.Dir + "/" + layout.StageMemory
	memory := c.Folder.Text(file)
	for _, candidate := range added {
		memory = learning.Note(memory, c.Now.Format(time.DateOnly), candidate)
	}
	l.Write(file, memory)
	return l
}
