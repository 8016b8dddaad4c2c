package engine

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/questions"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/swarm"
	"github.com/conductor/conductor/topology"
)

var denied = regexp.MustCompile(`(?i)permission ?(denied|error)|EACCES`)

// ask words a question, writes it to the questions file, and logs it.
func (c *change) ask(t *history.Track, asked topology.Question) (err error) {
	q := &history.Question{Question: asked, File: questionsFile(c.visit, t)}
	if t != nil {
		q.Unit = t.Name
	}
	switch asked.Topic {
	case history.Failure:
		c.wordFailure(q, t)
	case history.Autonomy:
		c.wordAutonomy(q)
	case history.NoCheck:
		err = c.wordCheck(q, t)
	case history.RedStart:
		q.Text = fmt.Sprintf("The check `%s` fails before any agent has touched the code.\n%s", c.engine.referee().Check, text.Tail(c.visit.Baseline.Output, 2000))
		if denied.MatchString(c.visit.Baseline.Output) && c.engine.settings.Sandbox.Mode != "off" {
			q.Text += "\nIf it passes when you run it, the sandbox has kept it from a path such as /tmp or /dev/shm. Add that to sandbox.write or sandbox.read."
		}
		q.Options = []string{"Go on; the Bolts must make it green", "Stop, so that I can mend it"}
	case topology.Consent:
		c.wordConsent(q, t)
	}
	file, _ := c.Bytes(q.File)
	last := c.Ledger.Stage(c.row.Slug).Questions
	for _, block := range questions.Parse(file) {
		n, _ := strconv.Atoi(strings.TrimPrefix(block.ID, "Q"))
		last = max(last, n)
	}
	q.ID = fmt.Sprintf("Q%d", last+1)
	c.Write(q.File, string(questions.Append(file, c.row.Slug, q.ID, q.Text, q.Options)))
	c.note(c.entry(audit.DecisionRecorded).With("Decision", q.Text).With("Options", listed(q.Options)).
		With(history.QuestionField, q.ID).With("Questions File", q.File).Maybe("Unit", q.Unit), history.Fact{Unit: q.Unit, Asked: q})
	return err
}

func questionsFile(v *history.Visit, t *history.Track) string {
	dir := v.Dir
	if t != nil && t.Name != "" {
		dir = t.Dir
	}
	return dir + "/" + v.Stage + "-questions.md"
}

func (c *change) wordFailure(q *history.Question, t *history.Track) {
	what, skip, stop := "The stage "+c.row.Slug, "Skip the stage", "Stop, and park the workflow"
	switch several := len(c.visit.Tracks) > 1; {
	case several && c.visit.Bolts() && len(t.Merges) > 0:
		what, skip, stop = "The revision of the Bolt "+t.Name, "Skip the revision, and keep the code that it merged before", "Abort, and park the workflow"
	case several && c.visit.Bolts():
		what, skip, stop = "The Bolt "+t.Name, "Skip it and its dependants", "Abort, and park the workflow"
		if dependants := swarm.Dependants(c.visit.Units(), t.Name); len(dependants) > 0 {
			skip += " (" + text.Clip(listed(dependants), 200) + ")"
		}
	case several:
		what, skip = "The unit "+t.Name, "Skip the stage for this unit"
	}
	q.Text = what + " cannot go on.\n" + t.Failure(c.engine.settings.Retries)
	if t.Tree != t.Base {
		q.Text += "\nIts code is on the branch " + c.engine.workBranch(t.Name) + ", where you can commit a repair."
	}
	q.Text += "\nA retry sees your latest edits. Your own words retry it too, and reach the agent."
	q.Options = []string{"Retry", skip, stop}
}

func (c *change) wordAutonomy(q *history.Question) {
	var limits []string
	if budget := c.engine.settings.Budget; budget.Delegations > 0 {
		limits = append(limits, text.Count(budget.Delegations, "delegation"))
	}
	if usd := c.engine.settings.Budget.USD; usd > 0 {
		limits = append(limits, fmt.Sprintf("$%.2f", usd))
	}
	approved := "The walking skeleton"
	if skeleton := c.visit.Track(c.visit.Skeleton); skeleton != nil && !skeleton.Approved {
		approved = "A first Bolt"
	}
	q.Text = fmt.Sprintf("%s is approved, with %s to go. How should Construction go on?\nSpent so far: %s. Budget: %s.",
		approved, text.Count(len(c.visit.Left()), "Bolt"), c.Ledger.Cost, listed(limits))
	q.Options = []string{"Continue autonomously, with one gate at the end", "Gate every Bolt"}
}

func (c *change) wordCheck(q *history.Question, t *history.Track) error {
	tree := c.visit.Source
	if t != nil {
		tree = t.Tree
	}
	found, err := c.engine.scan(tree)
	const none = "Go without a check"
	if q.Text, q.Options = "No check is set, and none could be detected. Give the command that tests this project in your own words.", []string{none}; found.Check == "" {
		return err
	}
	q.Proposal = &history.Referee{Check: found.Check, Setup: found.Setup}
	proposal := "Use `" + found.Check + "`"
	if found.Setup != "" {
		proposal += ", after the setup `" + found.Setup + "`"
	}
	for _, file := range c.engine.repo.Ignored([]string{".env", ".env.test"}) {
		if stamp.Of(c.Abs(file)).Exists() {
			q.Proposal.Copy = append(q.Proposal.Copy, file)
		}
	}
	if q.Proposal.Copy != nil {
		proposal += ", and copy the ignored " + listed(q.Proposal.Copy) + " to where agents can read it"
	}
	q.Text, q.Options = "No check is set. Which command must pass before code is merged? Your own words name another.", []string{proposal, none}
	return err
}

func (c *change) wordConsent(q *history.Question, t *history.Track) {
	if t.Acted {
		q.Text = "An earlier attempt was started, and may have done part of this. Look before you agree again.\n" + q.Text
	}
	for _, file := range t.Paths() {
		if plan, exists := c.Read(file); exists {
			q.Text += "\n\n" + file + ":\n" + strings.TrimSpace(plan)
		}
	}
}
