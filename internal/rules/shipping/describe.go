package shipping

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/topology"
)

// longestBlock keeps a description's four long blocks under GitHub's limit of 65,536 characters, with room for a template.
const longestBlock = 12_000

// Work is what a description tells of.
type Work struct {
	// Visits are all of the intent's, oldest first.
	Visits  []*history.Visit
	Request string
	Ticket  *pull.Ticket
	// Unchecked counts the files in which the branch differs from the code that was checked. Their names may be private.
	Unchecked int
	// Rechecked is how the check has ended on the branch itself, if it differs so.
	Rechecked pull.Outcome
	// Repo is the folder of the pull request's repository. Linked are all that the intent changes, in the order in which to merge.
	Repo   string
	Linked []Linked
	// Points are the submodules that the pull request moves.
	Points []string
	// IsWaiting is true if the last visit's gate is open, and the description tells of its work as if it were approved.
	IsWaiting bool
	Clashes   []pull.Clash
	// IsTicketNewer is true if the ticket has changed since the agents got it.
	IsTicketNewer bool
}

const (
	approvedLine = "Agents wrote this change under Conductor, and a person approved it."
	waitingLine  = "Agents wrote this change under Conductor, and **no person has approved it yet**. With write access, mark it as ready, " +
		"approve it or merge it to do so. A review that asks for changes sends it back, with all comments."
)

// latestVisits returns the last approved visit of each stage, which has inherited the dissents of those before it.
func (w Work) latestVisits() (visits []*history.Visit) {
	for _, v := range w.Visits {
		if v.HasApproval {
			visits = append(slices.DeleteFunc(visits, func(earlier *history.Visit) bool { return earlier.Stage == v.Stage }), v)
		}
	}
	return visits
}

func (w Work) what() string {
	var items []string
	for _, batch := range Batches(w.Visits, nil, w.Request) {
		for _, c := range batch.ByUnit {
			subject, _, _ := strings.Cut(c.Message, "\n")
			if c.Pieces[0].ByHand {
				items = append(items, subject)
				continue
			}
			first, latest := batch.Visit.Track(c.Unit).Made()
			summary := strings.TrimSpace(strings.Join(slices.Compact([]string{first.Summary, latest.Summary}), " "))
			items = append(items, withUnit(labelOf(batch.Visit, c.Unit), cmp.Or(summary, subject)))
		}
	}
	for _, submodule := range w.Points {
		items = append(items, "Points the submodule "+submodule+" at its own pull request's commit.")
	}
	if len(items) == 1 {
		return markdown(truncate(items[0], longestBlock))
	}
	return listOf(items)
}

func labelOf(v *history.Visit, unit string) string {
	if v.Entered.Round != nil {
		return "After review"
	}
	return unit
}

func (w Work) why() string {
	if w.Ticket != nil {
		return w.ticketLine() + "\n\n" + text.Indent(line(w.Ticket.Title), "> ")
	}
	return text.Indent(markdown(truncate(w.Request, 2000)), "> ")
}

func (w Work) howChecked() string {
	var items, tests []string
	for _, v := range w.latestVisits() {
		for _, t := range v.Tracks {
			if t.Approved {
				items = append(items, proofsAndContests(v, t)...)
			}
		}
	}
	for _, v := range w.Visits {
		if !v.HasApproval || v.PiecesApproved == 0 && v.Entered.Round == nil {
			continue
		}
		for _, t := range v.Tracks {
			if t.Approved && len(t.Merges) > 0 {
				items = append(items, withUnit(labelOf(v, t.Name), checkOf(t.Check, t.Flaky)+" "+reviewOf(v, t)))
			}
			if found := v.Evidence(t); found != nil && t.Approved {
				for _, sentence := range found.Sentences() {
					items = append(items, withUnit(labelOf(v, t.Name), sentence))
				}
				continue
			}
			for _, merge := range t.Merges {
				tests = append(tests, merge.Tests...)
			}
		}
		round := v.Entered.Round
		if tip := v.TipCheck(); tip != nil && (v.HasCommits || v.MetBase != "" || round != nil && round.MovedBranches() != "") {
			items = append(items, "With the commits of others: "+checkOf(tip, tip.Flaky))
		}
	}
	if w.Unchecked > 0 {
		items = append(items, "The code that was checked differs from this branch in "+text.Count(w.Unchecked, "file")+", such as the author's unpushed ones."+
			map[pull.Outcome]string{pull.Green: " The check passes on this branch too.", pull.Red: " The check **fails** on this branch."}[w.Rechecked])
	}
	if tests != nil {
		items = append(items, "Existing tests, or parts of the check, were changed: "+text.List(text.SortedSet(tests))+".")
	}
	if w.IsWaiting {
		return strings.TrimSpace(listOf(slices.Compact(items)) + "\n- " + waitingLine)
	}
	return listOf(append(slices.Compact(items), approvedLine))
}

func checkOf(check *history.Checked, flaky bool) string {
	switch {
	case check == nil || check.Command == "":
		return "No check ran."
	case !check.Green:
		return "`" + check.Command + "` **fails**."
	case flaky:
		return "`" + check.Command + "` failed once, and then passed on the same code."
	}
	return "`" + check.Command + "` passes."
}

func reviewOf(v *history.Visit, t *history.Track) string {
	review, _ := t.Ensemble.Review()
	if review == nil || review.Verdict == "" {
		return "No agent reviewed it."
	}
	return "The agent " + text.ShortName(v.Cast.Reviewer) + " reviewed it: " + review.Verdict + "."
}

// dissent lists all that someone still objects to, what the person has ruled, and what was assumed with nobody asked.
func (w Work) dissent() string {
	var reproduced, standing, ruled, assumed, others []string
	opinion := "**Approved over** an opinion"
	if w.IsWaiting {
		opinion = "**An opinion**"
	}
	for _, clash := range w.Clashes {
		others = append(others, "**Another ticket.** "+DescribeClash(clash))
	}
	if w.IsTicketNewer {
		others = append(others, "**The ticket has changed** since it was taken, and no agent has seen that.")
	}
	for _, v := range w.latestVisits() {
		for _, t := range v.Tracks {
			where := strings.TrimSpace(v.Stage + " " + t.Name)
			for _, p := range t.Ensemble.Proofs() {
				if p.State == topology.Fails && t.Skipped == "" {
					reproduced = append(reproduced, describeProof(t, p, where))
				}
			}
			for _, point := range topology.Points(slices.DeleteFunc(v.Dissents(t), func(d topology.Dissent) bool { return d.Proved })) {
				switch d := point[0]; d.Outcome {
				case topology.Maintained:
					standing = append(standing, fmt.Sprintf("**Maintained** by %s, in %s: %s — %s", raisedBy(point), where, d.Text, d.Reason))
				case topology.Ruled:
					ruled = append(ruled, fmt.Sprintf("**Ruled.** %s — on the objection of %s, in %s: %s", d.Reason, raisedBy(point), where, d.Text))
				}
			}
			if review, _ := t.Ensemble.Review(); review != nil && review.Verdict == topology.NotReady && t.Skipped == "" {
				for _, finding := range t.Ensemble.Opinions() {
					standing = append(standing, fmt.Sprintf("%s of the reviewer, in %s: %s", opinion, where, finding))
				}
			}
			for _, q := range t.Ensemble.Unasked() {
				assumed = append(assumed, fmt.Sprintf("**Not asked**, in %s: %s Assumed: %s", where, q.Text, cmp.Or(q.Assumed, "not said")))
			}
		}
	}
	return cmp.Or(listOf(slices.Concat(reproduced, others, standing, ruled, assumed)), "No agent maintains an objection, and none needed a ruling.")
}

func describeProof(t *history.Track, p topology.Proof, where string) string {
	label := "Reproduced"
	switch p.State {
	case topology.Fixed:
		label = "Reproduced and fixed"
	case topology.NotReproduced:
		label = "Not reproduced"
	}
	words := fmt.Sprintf("**%s**, from %s, in %s: %s — `%s` %s", label, text.ShortName(p.Agent), where, p.Text,
		text.Clip(strings.ReplaceAll(p.Run, "`", "'"), 200), t.StatusOf(p))
	if p.Dispute != "" {
		words += " The lead disputes it: " + p.Dispute
	}
	return words
}

// proofsAndContests tells of the points that proofs have settled, and of the attempt that has won.
func proofsAndContests(v *history.Visit, t *history.Track) (items []string) {
	for _, state := range []topology.ProofState{topology.Fixed, topology.NotReproduced} {
		for _, p := range t.Ensemble.Proofs() {
			if p.State == state {
				items = append(items, describeProof(t, p, strings.TrimSpace(v.Stage+" "+t.Name)))
			}
		}
	}
	if board := t.Ensemble.Scoreboard(); board != nil && board.Winner != 0 {
		items = append(items, withUnit(t.Name, fmt.Sprintf("This is attempt %d of %d, chosen since %s.", board.Winner, len(board.Attempts), strings.TrimSuffix(board.Why, "."))))
	}
	return items
}

func raisedBy(point []topology.Dissent) string {
	var agents []string
	for _, d := range point {
		agents = append(agents, text.ShortName(d.Agent))
	}
	return text.List(text.SortedSet(agents))
}

func withUnit(unit, words string) string { return strings.TrimPrefix(unit+": "+words, ": ") }

func listOf(items []string) (list string) {
	for i, item := range items {
		if len(list) > longestBlock {
			return list + fmt.Sprintf("- … and %d more, in the intent's record.", len(items)-i)
		}
		list += "- " + line(item) + "\n"
	}
	return strings.TrimSpace(list)
}
