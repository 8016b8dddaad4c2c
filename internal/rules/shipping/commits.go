// Package shipping decides what leaves the machine, and what comes back: commits and their messages, a pull request's
// description, which comments become work, and the replies to them. It does no I/O.
package shipping

import (
	"cmp"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/lazy"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/rules/history"
)

const (
	longestSubject = 72
	longestMessage = 8 << 10
)

// Commit is one that is to be made.
type Commit struct {
	Unit    string          `json:"unit"`
	Message string          `json:"message"`
	Pieces  []history.Piece `json:"-"`
}

// Batch is the approved work of one visit that some commits lack.
type Batch struct {
	Visit *history.Visit
	// Joins is a commit to merge first, if any.
	Joins string
	// ByUnit has one commit for each Bolt. Where a Bolt's revision builds on a later Bolt, only InOrder will apply.
	ByUnit, InOrder []Commit
}

// Batches returns what is missing from commits that hold so many pieces of each visit.
func Batches(visits []*history.Visit, holds map[string]int, request string) (batches []Batch) {
	for _, v := range visits {
		held, begun := holds[v.Key()]
		pieces := v.Pieces[min(held, v.PiecesApproved):v.PiecesApproved]
		if len(pieces) > 0 || !begun && v.HasApproval && v.Entered.Round != nil {
			joins := cmp.Or(v.Entered.Round, &history.ReviewRound{}).Joins
			batches = append(batches, Batch{v, joins, commitsOf(v, pieces, request, true), commitsOf(v, pieces, request, false)})
		}
	}
	return batches
}

// HasWork reports whether any batch calls for a commit.
func HasWork(batches []Batch) bool {
	return slices.ContainsFunc(batches, func(b Batch) bool { return len(b.ByUnit) > 0 || b.Joins != "" })
}

// Waiting returns the commits that an approval of the visit's open gate would allow.
func Waiting(v *history.Visit, request string) []Commit {
	return commitsOf(v, v.Pieces[v.PiecesApproved:], request, true)
}

func commitsOf(v *history.Visit, pieces []history.Piece, request string, byUnit bool) (commits []Commit) {
	for _, piece := range pieces {
		if piece.Empty() {
			continue // It has changed only other repositories.
		}
		at := slices.IndexFunc(commits, func(c Commit) bool {
			first := c.Pieces[0]
			return first.ByHand == piece.ByHand && piece.Message+first.Message == "" && (first.Unit == piece.Unit || v.Entered.Round != nil)
		})
		if !byUnit && len(commits) > 0 {
			at = len(commits) - 1
			if last := commits[at].Pieces[0]; last.ByHand != piece.ByHand || last.Unit != piece.Unit || last.Message+piece.Message != "" {
				at = -1
			}
		}
		if at < 0 {
			at, commits = len(commits), append(commits, Commit{Unit: piece.Unit, Message: messageOf(v, piece, request)})
		}
		commits[at].Pieces = append(commits[at].Pieces, piece)
	}
	return commits
}

func messageOf(v *history.Visit, piece history.Piece, request string) string {
	if piece.ByHand {
		return cmp.Or(piece.Message, "Apply changes made by hand")
	}
	return MessageOf(v, v.Track(piece.Unit), request)
}

// MessageOf is that of the commit which a track's work becomes: the person's own wording, or else the lead's as a hook has left it.
func MessageOf(v *history.Visit, t *history.Track, request string) string {
	if t.Message != "" {
		return t.Message
	}
	subject, body, _ := strings.Cut(cmp.Or(strings.TrimSpace(t.Commit), fallbackMessage(v, t, request)), "\n")
	body = truncate(strings.TrimSpace(trailer().ReplaceAllString(body, "")), longestMessage)
	paragraphs := slices.DeleteFunc([]string{text.Clip(subject, 2*longestSubject), body}, func(p string) bool { return p == "" })
	return plain(strings.Join(paragraphs, "\n\n")) + "\n\nAssisted-by: " + text.Squeeze(v.Cast.Lead) + " (Conductor)"
}

// fallbackMessage stands in for a message that the lead has not written.
func fallbackMessage(v *history.Visit, t *history.Track, request string) string {
	made, _ := t.Made()
	subject := subjectOf(request)
	switch {
	case v.Entered.Round != nil:
		subject = "Address the review"
	case v.Entered.ByPerson:
		subject = subjectOf(v.Entered.Feedback)
	case !v.MustChange:
		subject = subjectOf(cmp.Or(made.Summary, v.Stage+": "+request))
	}
	if t.Name != "" && v.Entered.Round == nil {
		subject = t.Name + ": " + subject
	}
	return text.Clip(subject, longestSubject) + "\n" + made.Summary
}

func subjectOf(words string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(words), "\n")
	first, _, _ = strings.Cut(first, ". ")
	return text.Clip(strings.TrimSuffix(first, "."), longestSubject)
}

// Title returns a pull request's title: the subject of its one commit, or else the start of the request.
func Title(visits []*history.Visit, request string) string {
	all := slices.DeleteFunc(Batches(visits, nil, request), func(b Batch) bool { return len(b.ByUnit) == 0 })
	if len(all) == 1 && len(all[0].ByUnit) == 1 {
		subject, _, _ := strings.Cut(all[0].ByUnit[0].Message, "\n")
		return subject
	}
	return plain(subjectOf(request))
}

// SignedOff ends a message with a person's sign-off, unless it has that already.
func SignedOff(message, name, email string) string {
	line := "Signed-off-by: " + name + " <" + email + ">"
	last := message[strings.LastIndex(message, "\n")+1:]
	switch {
	case strings.Contains(message+"\n", "\n"+line+"\n"):
		return message
	case last != message && anyTrailer().MatchString(last):
		return message + "\n" + line
	}
	return message + "\n\n" + line
}

var anyTrailer = lazy.MustCompile(`^[\w-]+: `)
