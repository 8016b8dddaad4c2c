package engine

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/conductor/conductor/contributions"
	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/pack"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/swarm"
	"github.com/conductor/conductor/topology"
)

// takeArtifacts merges a step's artifacts with the person's own edits, and weighs the lead's claims against the change.
func (c *change) takeArtifacts(j *Job, t *history.Track, outputs map[string]string, a *history.Accepted) error {
	a.Edits = slices.Clone(j.edits)
	var before, after strings.Builder
	for _, file := range t.Paths() {
		content, written := outputs[file]
		if before.WriteString(j.given[file] + "\n"); !written {
			after.WriteString(j.given[file] + "\n")
			continue
		}
		content, err := c.keepEdits(file, j.given[file], content, slices.Concat(t.Edits, j.edits), a)
		if err != nil {
			return err
		}
		if err := c.checkFormat(file, content); err != nil {
			return invalid("%s: %v", file, err)
		}
		if known, exists := t.Files[file]; !exists || known != content {
			a.Files[file] = content
		} else if _, present := c.Read(file); !present {
			a.Files[file] = content
		}
		after.WriteString(content + "\n")
	}
	if a.Tree != "" && len(t.Ensemble.Dissents()) > 0 {
		if err := c.addChangedSource(t, a.Tree, &before, &after); err != nil {
			return err
		}
	}
	if a.Evidence = t.Ensemble.Weigh(a.Report, before.String(), after.String()); !maps.Equal(j.reads, t.Reads) {
		a.Reads = j.reads
	}
	return nil
}

func (c *change) keepEdits(file, given, content string, earlier []edits.Edit, a *history.Accepted) (_ string, err error) {
	for _, edit := range earlier {
		if edit.Path == file && !edit.Survives(given, content) {
			if content, _, err = git.MergeText(edit.Before, edit.After, content, true); err != nil {
				return "", err
			}
		}
	}
	now, exists := c.Read(file)
	if now = edits.WithoutReview(now); !exists || edits.Same(now, given) {
		return content, nil
	}
	merged, clean, err := git.MergeText(given, now, content, false)
	if err == nil && !clean {
		err = &setback{history.Failed{Severity: history.Free, Reason: "The person edited " + file + " while the step ran, and the two changes conflict. The step runs again."}}
	}
	a.Edits = append(a.Edits, edits.Edit{Path: file, Before: given, After: now})
	return merged, err
}

// checkFormat checks the artifacts that the conductor itself must read.
func (c *change) checkFormat(file, content string) (err error) {
	switch name := path.Base(file); {
	case name == pack.FileName(unitGraph):
		_, err = swarm.Parse([]byte(content))
	case c.row.Slug == composeHost:
		_, err = proposedStages(c.engine.pack, content)
	}
	return err
}

// putInPlace does what follows from an accepted step.
func (c *change) putInPlace(j *Job, t *history.Track, a *history.Accepted) error {
	for _, file := range slices.Sorted(maps.Keys(a.Files)) {
		if now, exists := c.Read(file); !exists || edits.WithoutReview(now) != a.Files[file] {
			c.writeLogged(file, a.Files[file], j.Agent+" "+j.Step)
		}
	}
	next := t.Ensemble.Steps()
	switch {
	case a.Kind == topology.Review:
		c.recordReview(t, a)
	case a.Kind == topology.Reconsider && (next == nil || next[0].Kind != topology.Reconsider):
		c.appendStances(t)
	case a.Kind.WritesArtifacts() && a.Report.Skip == "":
		c.readText(t)
		if next != nil && next[0].Kind == topology.Review {
			c.Log(c.reviewEntry(audit.ReviewRequested, t, t.Reviews+1))
		}
	}
	return cmp.Or(c.keepWork(t, a.Tree), c.guardProtected(t, a.Tree))
}

func (c *change) reviewEntry(event audit.Event, t *history.Track, iteration int) *audit.Draft {
	return c.entry(event).With("Reviewer", c.visit.Cast.Reviewer).With("Iteration", strconv.Itoa(iteration)).Maybe("Unit", t.Name)
}

func (c *change) recordReview(t *history.Track, a *history.Accepted) {
	var prints []string
	appended := false
	for _, file := range t.Paths() {
		content, exists := c.Read(file)
		if prints = append(prints, edits.Fingerprint(content)); exists && !appended && path.Ext(file) == ".md" {
			c.Write(file, edits.WithReview(content, a.Agent, c.date(), a.Report))
			appended = true
		}
	}
	c.Log(c.reviewEntry(audit.ReviewCompleted, t, t.Reviews).With("Verdict", a.Report.Verdict).With("Artifact Fingerprint", text.Digest(prints...)))
}

// appendStances waits for the whole of round two, so that no objector can read another's stance.
func (c *change) appendStances(t *history.Track) {
	for _, d := range t.Ensemble.Dissents() {
		stance := t.RoundTwo[d.Agent].StanceOn(d.ID)
		if data, err := c.Bytes(t.Contribution(d.Agent)); err == nil && stance.Stance != "" {
			c.Write(t.Contribution(d.Agent), string(contributions.AppendStance(data, d.ID, stance.Stance, stance.Reason)))
		}
	}
}
