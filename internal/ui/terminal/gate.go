package terminal

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/gate"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/shipping"
	"github.com/conductor/conductor/topology"
)

// mostListed is how many items a list shows that needs no decision. The rest fold into a count.
const mostListed = 12

// longestHeadline is about four lines.
const longestHeadline = 300

const unfold = "`conductor status --all`"

// GateSummary prints a gate's headline and cost, then the proofs, the evidence and what else the person should weigh, the artifacts and changed
// files, and last the review and advice.
func (s *Screen) GateSummary(g *status.Gate) {
	if g.Summary != "" {
		s.Prose(Plain, "  ", "The lead says: "+headline(g))
	}
	s.Prose(Faint, "  ", "This stage: "+g.Cost.String())
	s.concerns(g)
	s.shortList("You asked for", requested(g.Requested))
	s.attempts(g.Attempts)
	s.shortList("Artifacts", artifacts(g))
	s.units(g.Units, g.HasEvidence)
	s.shortList("Changed files", changes(g))
	s.outward(g)
	if !objects(g.Review) {
		s.review(g.Review)
	}
	s.settledDissents(g.Argued())
	s.shortList("What the steps said", otherSummaries(g))
	findings := sensorFindings(g)
	if len(g.Sensors) > 0 && findings == nil {
		s.Heading("Sensors: all passed")
	}
	s.shortList("Sensors (advice only)", findings)
	s.section("Learnings that you can keep, with approve --keep", Plain, learnings(g))
	s.Exchanges(g.Asked)
}

// headline is as much of the summary as leaves room for what needs the person. The whole of it follows among the steps'.
func headline(g *status.Gate) string {
	if len([]rune(g.Summary)) <= longestHeadline && strings.Count(g.Summary, "\n") < 3 {
		return g.Summary
	}
	return text.Clip(g.Summary, longestHeadline)
}

// concerns shows all that the person should weigh, after a line that counts it.
func (s *Screen) concerns(g *status.Gate) {
	notReady := objects(g.Review)
	troubled := len(slices.DeleteFunc(slices.Clone(g.Units), func(u status.Unit) bool {
		return u.Reason == "" && (u.Check == "" || u.Check == "green") && (len(u.ChangedTests) == 0 || g.HasEvidence(u.Name))
	}))
	var tally []string
	for _, kind := range []struct {
		count int
		noun  string
	}{
		{len(g.StandingProofs()), "reproduced point"},
		{g.Warnings(), "finding"}, {g.MaintainedPoints(), "maintained dissent"}, {len(g.Unasked), "unanswered question"}, {len(g.Notes), "note"},
		{len(g.Dropped), "dropped change"}, {troubled, "troubled unit"},
	} {
		if kind.count > 0 {
			tally = append(tally, text.Count(kind.count, kind.noun))
		}
	}
	if notReady {
		tally = slices.Insert(tally, min(len(g.StandingProofs()), 1), "a review that says NOT-READY")
	}
	if tally == nil {
		s.Prose(Green, "  ", "No dissent stands, and no question is open.")
	} else {
		s.Prose(Yellow, "  ", "For you to weigh: "+strings.Join(tally, ", ")+".")
	}
	s.proofs(g.Proofs)
	s.evidence(g.Evidence)
	if standing := pointsOf(g.Argued(), topology.Maintained); len(standing) > 0 {
		s.Heading("Dissents" + asOpinions(g))
		s.points(standing)
	}
	if notReady {
		s.review(g.Review)
	}
	s.section("Questions that nobody was asked", Yellow, unaskedQuestions(g))
	s.section("Notes", Yellow, g.Notes)
	s.section("Changes that were dropped, since their step did not own them", Yellow, g.Dropped)
}

// objects reports whether a review says NOT-READY for a reason that no proof has settled.
func objects(r *gate.Review) bool {
	return r != nil && r.Verdict == topology.NotReady && !r.RestsOnProofs()
}

func (s *Screen) review(r *gate.Review) {
	switch {
	case r == nil:
	case r.RestsOnProofs():
		s.Heading("Review: " + r.Verdict + ", only for the points with proofs")
	default:
		s.Heading("Review: " + r.Verdict)
		for _, opinion := range r.Opinions {
			s.Prose(Plain, "  ", "- Opinion: "+opinion)
		}
	}
}

// asOpinions labels the dissents at a gate at which others have proofs, or could have had.
func asOpinions(g *status.Gate) string {
	if len(g.Proofs)+len(g.Changes) == 0 {
		return ""
	}
	return " (opinions, with no proof)"
}

// outward shows, whole, the words that will go out in the person's name.
func (s *Screen) outward(g *status.Gate) {
	for i, c := range g.Commits {
		if i == mostListed && !s.Unfolded {
			s.Advice(Faint, "  ", fmt.Sprintf("… and %d more commits, which %s shows.", len(g.Commits)-i, unfold))
			break
		}
		s.Heading(withUnit(c.Unit, "Commit message"))
		s.Prose(Plain, "  ", c.Message)
	}
	for _, r := range g.Replies {
		s.Heading("Reply to " + r.Ref)
		s.Prose(Faint, "  ", shipping.Listed(r.To))
		s.Prose(Plain, "  ", r.Text)
	}
}

// Exchanges shows what the person has asked, and the lead's answers.
func (s *Screen) Exchanges(asked []history.Exchange) {
	for _, e := range asked {
		s.Heading("You asked: " + withUnit(e.Unit, e.Question))
		switch {
		case e.Pending():
			s.Prose(Faint, "  ", "The lead has yet to answer.")
		case e.Failure != "":
			s.Prose(Red, "  ", "The lead could not answer: "+e.Failure)
		default:
			s.Document(e.Answer)
		}
	}
}

func unaskedQuestions(g *status.Gate) (lines []string) {
	for _, q := range g.Unasked {
		line := fmt.Sprintf("%s (%s assumed: %s)", q.Text, q.Agent, cmp.Or(q.Assumed, "it did not say"))
		for _, same := range q.Same {
			line += "\n  " + inOwnWords(same.Agent, same.Text, same.Assumed)
		}
		lines = append(lines, withUnit(q.Unit, line))
	}
	return lines
}

func artifacts(g *status.Gate) (lines []string) {
	for i, file := range g.Artifacts {
		lines = append(lines, fmt.Sprintf("%d. %s", i+1, file))
	}
	return lines
}

func changes(g *status.Gate) (lines []string) {
	for _, c := range g.Changes {
		line := fmt.Sprintf("%-8s %s", c.Status, c.Path)
		if len(g.Units) > 1 {
			line += " (" + c.Unit + ")"
		}
		lines = append(lines, line)
	}
	return lines
}

func otherSummaries(g *status.Gate) (lines []string) {
	for _, step := range g.OtherSummaries(headline(g)) {
		lines = append(lines, "- "+withUnit(step.Unit, fmt.Sprintf("%s, %s: %s", text.ShortName(step.Agent), step.Step, step.Text)))
	}
	return lines
}

// requested lists what the person has sent the work back with, and the lead's reply to each comment.
func requested(r *history.ChangeRequest) (lines []string) {
	if r == nil {
		return nil
	}
	if r.Words != "" {
		lines = append(lines, "- "+text.Clip(r.Words, longestHeadline))
	}
	for _, c := range r.Comments {
		line := "- At " + c.Place() + ": " + cmp.Or(c.Words, "as the next.")
		if c.Reply != "" {
			line += "\n  The lead replies: " + c.Reply
		}
		lines = append(lines, line)
	}
	return lines
}

func sensorFindings(g *status.Gate) (lines []string) {
	for _, reading := range g.Sensors {
		file := path.Base(cmp.Or(reading.Path, "all source"))
		for _, unit := range g.Units {
			if unit.Name != "" && strings.Contains(reading.Path, "/"+unit.Name+"/"+g.Stage+"/") {
				file += " of " + unit.Name
			}
		}
		for _, finding := range reading.Findings {
			lines = append(lines, fmt.Sprintf("- %s, %s: %s", reading.Sensor, file, strings.ReplaceAll(finding, "\n", "\n  ")))
		}
	}
	return lines
}

func learnings(g *status.Gate) (lines []string) {
	for _, l := range g.Learnings {
		line := l.ID + ": " + l.Text
		if l.Kept {
			line += " It is kept."
		} else if l.Contradicts != "" {
			line += " It contradicts org.md: " + l.Contradicts
		}
		lines = append(lines, line)
	}
	return lines
}

func withUnit(unit, line string) string {
	if unit == "" {
		return line
	}
	return unit + ": " + line
}

func (s *Screen) section(title string, style Style, items []string) {
	if len(items) > 0 {
		s.Heading(title)
		s.list(style, items)
	}
}

func (s *Screen) list(style Style, items []string) {
	for _, item := range items {
		s.Prose(style, "  ", "- "+item)
	}
}

// shortList shows the first lines of a section, and counts the rest.
func (s *Screen) shortList(title string, lines []string) {
	if len(lines) > 0 {
		s.Heading(title)
	}
	for i, line := range lines {
		if i == mostListed && len(lines) > mostListed+1 && !s.Unfolded {
			s.Advice(Faint, "  ", fmt.Sprintf("… and %d more, which %s shows.", len(lines)-i, unfold))
			return
		}
		if strings.HasPrefix(line, "- ") {
			s.Prose(Plain, "  ", line)
		} else {
			s.Line(Plain, "  "+line) // A path stays beside its number.
		}
	}
}
