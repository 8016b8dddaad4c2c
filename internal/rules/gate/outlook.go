package gate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/pull"
)

// An Outlook says what each decision would do.
type Outlook struct{ Approval, Rejection string }

const untilResumed = " No agent starts until you resume."

// mostNamed is how many units an outlook names before it only counts them.
const mostNamed = 7

// Outlook takes the feedback and the units as a decision would. lands is true if approved code goes into the working tree.
func (g Gate) Outlook(feedback Feedback, named []string, lands bool) Outlook {
	outlook := Outlook{Approval: g.ifApproved(feedback, lands), Rejection: g.ifRejected(feedback, named)}
	if g.record.Plan.Parked() && feedback.inBrief() != "" {
		outlook.Rejection += untilResumed
	}
	if g.record.Plan.Parked() && !g.IsLast() {
		outlook.Approval += untilResumed
	}
	return outlook
}

func (g Gate) ifApproved(feedback Feedback, lands bool) string {
	var words string
	shipped, _ := pull.Read(g.record.Folder) // Shipping says what is wrong with the file.
	switch pushes, hasCode := g.pushes(shipped), !g.visit.Landing().Empty(); {
	case pushes && lands && hasCode:
		words = "Puts the code into your working tree, and pushes it to its pull request."
	case pushes && len(shipped.OpenPulls()) == 0:
		words = "Pushes the code, and opens a pull request."
	case pushes:
		words = "Pushes the code to its pull request."
	case g.visit.Entered.Round != nil:
		words = "Ends this round. No code is pushed."
	case hasCode && lands:
		words = "Puts the code into your working tree. Nothing is pushed."
	case hasCode:
		words = "Keeps the code on its branch. Nothing is pushed."
	case g.IsLast():
		words = "Ends the workflow."
	default:
		words = "Moves on to the work that comes next."
	}
	if round := g.visit.Entered.Round; round != nil && len(round.Comments) > 0 {
		words += " It posts the replies."
	}
	if all := g.unitNames(); feedback.Reading != "" && len(all) > 1 {
		words += fmt.Sprintf(" It takes all %d units, not only %s.", len(all), feedback.Reading)
	}
	if said := feedback.inBrief(); said != "" && g.IsLast() {
		words += " No agent acts on what you have written."
	} else if said != "" {
		words += " Nothing is redone: later work is told " + said + "."
	}
	return words
}

func (g Gate) ifRejected(feedback Feedback, named []string) string {
	said := feedback.inBrief()
	if said == "" {
		return "Needs your words, or a comment on a line."
	}
	revised, err := g.Revision(feedback, named)
	all := g.unitNames()
	switch units := slices.Concat(revised.Units, g.visit.Revived(revised.Units)); {
	case err != nil:
		return "Is refused: " + err.Error() + "."
	case len(all) < 2:
		return "Sends " + said + " to the lead."
	case len(units) == len(all):
		return fmt.Sprintf("Sends %s, and redoes all %d units.", said, len(all))
	case len(units) > mostNamed:
		return fmt.Sprintf("Sends %s, and redoes %d of the %d units.", said, len(units), len(all))
	default:
		return "Sends " + said + ", and redoes only " + text.List(units) + "."
	}
}

// inBrief counts the parts of the feedback. It is empty if there are none.
func (f Feedback) inBrief() string {
	var parts []string
	if f.Words != "" {
		parts = append(parts, "your words")
	}
	if len(f.Comments) > 0 {
		parts = append(parts, text.Count(len(f.Comments), "comment"))
	}
	return strings.Join(parts, " and ")
}
