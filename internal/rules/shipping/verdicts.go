package shipping

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/rules/history"
)

// Standing returns the verdicts on a pull request that nothing has replaced: its merge, each person's last review, and the last
// change of its draft state if that has made it ready.
func Standing(request pull.Request, all []pull.Verdict) (standing []pull.Verdict) {
	if request.State == pull.Merged {
		standing = append(standing, pull.Verdict{ID: "merge", Verb: pull.MergedIt, By: request.MergedBy, Commit: request.Head})
	}
	isOfState := func(v pull.Verdict) bool { return v.Verb == pull.MarkedReady || v.Verb == pull.MadeDraft }
	for i, v := range all {
		isReplaced := slices.ContainsFunc(all[i+1:], func(later pull.Verdict) bool {
			return isOfState(v) == isOfState(later) && (isOfState(v) || v.By.Name == later.By.Name)
		})
		// Conductor itself marks a pull request as ready, once it has written there that a person has approved the work.
		isReady := v.Verb == pull.MarkedReady && !request.Draft && !strings.Contains(request.Body, approvedLine)
		if !isReplaced && (isReady || v.Verb == pull.Approved || v.Verb == pull.AskedForChanges && request.State == pull.Open) {
			standing = append(standing, v)
		}
	}
	return standing
}

// IsBot reports whether an account is no person's, as the forge or the settings say.
func (a Audience) IsBot(author pull.Author) bool { return author.Bot || a.lists(author) }

// Weigh returns the standing verdict that decides the gate which a draft shows, or nil. One that asks for changes comes before all
// others. passedOver has a line for each that does not count.
func (a Audience) Weigh(request pull.Request, standing []pull.Verdict, shown pull.Shown) (decisive *pull.Verdict, passedOver []string) {
	for _, v := range standing {
		why := ""
		switch {
		case a.IsBot(v.By):
			why = "that account is no person's"
		case !a.MayWrite[v.By]:
			why = "they have no write access"
		case v.Verb == pull.AskedForChanges && slices.Contains(shown.Spent, v.ID): // It has had its revision.
		case request.State == pull.Closed:
			why = "the pull request is closed"
		case request.Head != shown.Head || cmp.Or(v.Commit, shown.Head) != shown.Head || slices.Contains(shown.Spent, v.ID):
			why = "it was not on the commit that the gate shows"
		case decisive == nil || v.Verb == pull.AskedForChanges:
			decisive = &v
		}
		if why != "" {
			passedOver = append(passedOver, fmt.Sprintf("%s %s, which decides nothing, since %s.", cmp.Or(v.By.Name, "Someone"), v.Verb, why))
		}
	}
	return decisive, passedOver
}

// Spend returns the ids of the verdicts that must not count once a draft shows a commit. Only one that names it can have been given on a
// commit that is new.
func Spend(all []pull.Verdict, head string, isNew bool) (spent []string) {
	for _, v := range all {
		if !isNew || v.Commit != head {
			spent = append(spent, v.ID)
		}
	}
	return spent
}

// Rejection words a review that asks for changes for the lead, with the comments that it has not had yet.
func Rejection(by pull.Author, comments []pull.Comment) string {
	words := text.Squeeze(by.Name) + " has read this work as a pull request, and asks for changes."
	if len(comments) == 0 {
		return words + " They have not said which, so look for what is wrong or missing, and say what you assumed."
	}
	for i, c := range comments {
		words += "\n\n" + presentComment(history.CommentRef(i), c)
	}
	return words
}

// HeardAs tells a comment, in this wording, from all others of its pull request.
func HeardAs(c pull.Comment) string { return c.ID + " " + text.Digest(text.Squeeze(shown(c.Body))) }
