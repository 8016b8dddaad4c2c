package engine

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/topology"
)

// PullRequestFile is the file of the record that describes the branch when code is not landed in the working tree.
const PullRequestFile = "pull-request.md"

// describePullRequest adds the gate that is being approved to the description.
func (c *change) describePullRequest() {
	file := c.Dir() + "/" + PullRequestFile
	description, exists := c.Read(file)
	if !exists {
		description = fmt.Sprintf("# %s\n\n%s\n\nBranch: `%s`. Record: `%s`.\n", text.Clip(c.State.Request(), 72), text.Indent(c.State.Request(), "> "), c.engine.Branch(), c.Dir())
	}
	g := status.GateOf(c.Record, c.row, c.visit)
	description += fmt.Sprintf("\n## %s, approved %s\n\n", strings.TrimSpace(g.Stage+" "+g.Bolt), c.date())
	if g.Summary != "" {
		description += text.Indent(g.Summary, "> ") + "\n\n"
	}
	for _, u := range g.Units {
		description += fmt.Sprintf("- %s: %s. Check: %s. Review: %s.\n", cmp.Or(u.Name, "Code"), text.Squeeze(cmp.Or(u.Reason, u.Diffstat, "no change")), cmp.Or(u.Check, "none"), cmp.Or(u.Verdict, "none"))
		if len(u.ChangedTests) > 0 {
			description += "  It changes these tests or parts of the check: " + listed(u.ChangedTests) + ".\n"
		}
	}
	for _, finding := range cmp.Or(g.Review, &status.Review{}).Findings {
		description += "- The reviewer found: " + text.Squeeze(finding) + "\n"
	}
	for _, q := range g.Unasked {
		description += fmt.Sprintf("- Not asked: %s Assumed: %s\n", text.Squeeze(strings.TrimPrefix(q.Unit+": "+q.Text, ": ")), text.Squeeze(cmp.Or(q.Assumed, "not said")))
	}
	c.Write(file, description+dissentsInMarkdown(g.Dissents))
}

func dissentsInMarkdown(dissents []topology.Dissent) (markdown string) {
	for _, d := range dissents {
		markdown += fmt.Sprintf("\n**Dissent %s, %s**, from %s:\n\n%s\n\n%s\n", d.ID, d.Outcome, d.Agent, text.Indent(d.Text, "> "), text.Squeeze(d.Reason))
	}
	return markdown
}
