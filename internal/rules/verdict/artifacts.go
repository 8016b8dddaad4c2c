package verdict

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/history"
)

// withArtifacts merges a step's artifacts with the person's own edits, and weighs the lead's claims against the change.
func (c Case) withArtifacts(a history.Accepted, outputs map[string]string) (history.Accepted, error) {
	j, t := c.Job, c.Track
	a.Files = map[string]string{}
	a.Edits = slices.Clone(j.Edits)
	var before, after []string
	for _, file := range t.Paths() {
		before = append(before, j.Given[file])
		written, isOutput := outputs[file]
		if !isOutput {
			after = append(after, j.Given[file])
			continue
		}
		kept, err := c.keepEdits(&a, file, written)
		if err != nil {
			return a, err
		}
		content, meanwhile, err := c.mergeNewEdits(file, kept)
		if err != nil {
			return a, err
		}
		if err := c.CheckFormat(path.Base(file), content); err != nil {
			return a, invalid("%s: %v", file, err)
		}
		a.Edits = append(a.Edits, meanwhile...)
		if c.isNews(file, content) {
			a.Files[file] = content
		}
		after = append(after, content)
	}
	sourceBefore, sourceAfter, err := c.changedSource(a.Tree)
	if err != nil {
		return a, err
	}
	a.Evidence = t.Ensemble.Weigh(a.Report, joinTexts(before, sourceBefore), joinTexts(after, sourceAfter))
	if !maps.Equal(j.Reads, t.Reads) {
		a.Reads = j.Reads
	}
	return a, nil
}

// joinTexts joins artifacts and source into one text. It copies nothing if there is only one.
func joinTexts(artifacts []string, source string) string {
	return strings.Join(slices.DeleteFunc(append(artifacts, source), func(part string) bool { return part == "" }), "\n")
}

// isNews reports whether the fact must hold a file: an earlier one has other text, or the file is gone.
func (c Case) isNews(file, content string) bool {
	known, recorded := c.Track.Files[file]
	_, present := c.Folder.Read(file)
	return !recorded || known != content || !present
}

// keepEdits puts back the person's earlier edits that the agent has undone, unless their later words called for that.
func (c Case) keepEdits(a *history.Accepted, file, content string) (kept string, err error) {
	given := c.Job.Given[file]
	for _, edit := range slices.Concat(c.Track.Edits, c.Job.Edits) {
		if edit.Path != file {
			continue
		}
		for _, part := range edit.Undone(given, content) {
			losses := part.Losses(given, content)
			if claimsToOverrule(a, file) && part.Later != "" || part.Yields(losses) {
				a.Overruled = append(a.Overruled, losses...)
				continue
			}
			a.PutBack = append(a.PutBack, losses...)
			content = edits.Restore(content, losses)
			if part.Survives(given, content) {
				continue
			}
			if content, _, err = c.MergeText(part.Before, part.After, content, true); err != nil {
				return "", err
			}
		}
	}
	return content, nil
}

func claimsToOverrule(a *history.Accepted, file string) bool {
	return slices.ContainsFunc(a.Report.Overrules, func(named string) bool { return strings.HasSuffix("/"+file, "/"+named) })
}

// mergeNewEdits merges what the person has changed while the agent worked.
func (c Case) mergeNewEdits(file, content string) (merged string, meanwhile []edits.Edit, err error) {
	given := c.Job.Given[file]
	now, exists := c.Folder.Read(file)
	now = edits.WithoutReview(now)
	if !exists || edits.Same(now, given) {
		return content, nil, nil
	}
	merged, clean, err := c.MergeText(given, now, content, false)
	if err == nil && !clean {
		reason := "The person edited " + file + " while the step ran, and the two changes conflict. The step runs again."
		err = &failure{history.Failed{Severity: history.Free, Reason: reason}}
	}
	return merged, []edits.Edit{{Path: file, Before: given, After: now}}, err
}

// changedSource returns the code that the track has changed, before and after this step, for a dissent's passage to be sought in.
func (c Case) changedSource(tree code.Tree) (before, after string, err error) {
	work := c.Track.Work
	if tree == "" || len(c.Track.Ensemble.Dissents()) == 0 {
		return "", "", nil
	}
	var was, is strings.Builder
	for _, change := range []code.Change{work, {From: work.To, To: tree}} {
		paths, err := c.Git.ChangedPaths(change)
		if err != nil {
			return "", "", err
		}
		for _, file := range paths {
			was.WriteString(c.Git.Read(work.To, file) + "\n")
			is.WriteString(c.Git.Read(tree, file) + "\n")
		}
	}
	return was.String(), is.String(), nil
}
