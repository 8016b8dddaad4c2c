package web

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/gate"
	"github.com/conductor/conductor/internal/rules/history"
)

// switchDecision begins the value of a button that switches to another attempt. Its number, a colon and its unit follow.
const switchDecision = "switch:"

func decisionIn(r *http.Request) app.Decision {
	return app.Decision{
		Person: inPage, Gate: formText(r, "gate"), Shown: formText(r, "shown"), Units: r.PostForm["unit"],
		Feedback: gate.Feedback{Words: formText(r, "words"), Comments: lineComments(r), Reading: formText(r, "reading")},
		Keep:     slices.DeleteFunc(slices.Clone(r.PostForm["keep"]), func(id string) bool { return id == "" }),
	}
}

func decide(intent *app.Intent, r *http.Request) error {
	d := decisionIn(r)
	switch decision := formText(r, "decision"); {
	case d.Gate == "":
		return refusal.Misuse("the decision names no gate; reload the page")
	case strings.HasPrefix(decision, switchDecision):
		number, unit, _ := strings.Cut(strings.TrimPrefix(decision, switchDecision), ":")
		d.Attempt, _ = strconv.Atoi(number) // Without a number this is a plain rejection, which needs words.
		d.Units = text.SortedSet(append(d.Units, unit))
		return intent.Reject(d)
	case decision == gate.Reject:
		return intent.Reject(d)
	case decision == gate.Approve || decision == gate.AsIs:
		d.AsIs = decision == gate.AsIs
		return intent.ApproveInServer(r.Context(), d)
	}
	return refusal.Misuse("that is no decision; use one of the buttons")
}

// outlook says, on a line each, what an approval and a rejection would do with the form as it is.
func outlook(intent *app.Intent, r *http.Request) (string, error) {
	o, err := intent.Outlook(decisionIn(r))
	return o.Approval + "\n" + o.Rejection, err
}

// lineComments reads the fields named "line:NUMBER:PATH" or "line:FIRST..LAST:PATH", a tab, and the first line's code.
// A removed line's number is negative.
func lineComments(r *http.Request) (comments []history.LineComment) {
	for _, name := range slices.Sorted(maps.Keys(r.PostForm)) {
		place, code, _ := strings.Cut(name, "\t")
		if parts := strings.SplitN(place, ":", 3); len(parts) == 3 && parts[0] == "line" && formText(r, name) != "" {
			c := history.LineComment{Path: parts[2], Code: code, Words: formText(r, name)}
			_, _ = fmt.Sscanf(parts[1], "%d..%d", &c.Line, &c.Last) // Most have no last line.
			comments = append(comments, c)
		}
	}
	slices.SortStableFunc(comments, func(a, b history.LineComment) int { return cmp.Or(strings.Compare(a.Path, b.Path), a.Line-b.Line) })
	return comments
}

// answer takes the fields choice:ID and words:ID of any number of questions, or choice and words of the one that question names.
// rest is the letter for each question that has no other answer.
func answer(e *app.Intent, r *http.Request) error {
	answers := map[string]string{}
	for _, id := range r.PostForm["question"] {
		reply := strings.Join(slices.Concat(r.PostForm["choice:"+id], r.PostForm["choice"]), ", ")
		if words := cmp.Or(formText(r, "words:"+id), formText(r, "words")); words != "" {
			reply = cmp.Or(reply, "X") + ". " + words // X is the option for the person's own words.
		}
		if reply = cmp.Or(reply, formText(r, "rest")); reply != "" {
			answers[id] = reply
		}
	}
	assumed := formText(r, "assumed") != ""
	if len(answers) == 0 && !assumed {
		return refusal.Misuse("choose an option, or write an answer")
	}
	return e.Answer(app.AnswerOptions{Person: inPage, Stage: requiredField(r, "stage"), Answers: answers, Assumed: assumed})
}

// outcome tells a browser that holds unsent words what has become of the gate or the question that they were for.
func outcome(intent *app.Intent, r *http.Request) (string, error) {
	entries, err := intent.Entries()
	return cmp.Or(status.Fate(entries, r.FormValue("of")), "That is no longer open, since the work has changed."), err
}
