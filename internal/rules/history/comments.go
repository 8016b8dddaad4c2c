package history

import (
	"fmt"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/format/code"
)

// A LineComment ties a person's words to some lines of an artifact or of the source.
type LineComment struct {
	Path string `json:"path"`
	// Line counts from 1. That of a line which the work has removed is negative, and counts in the file as it was.
	Line int `json:"line"`
	// Last is set for a comment on several lines, of which Line is the first.
	Last int `json:"last_line,omitempty"`
	// Code is the first line as the person saw it.
	Code string `json:"code"`
	// Words is empty if the words of the next comment are about this line too.
	Words string `json:"words"`
	// Units have written the file, and owe the reply. With none, all that were sent back do.
	Units []string `json:"units,omitempty"`
}

// Place names the lines, as in "app.go:7-9".
func (c LineComment) Place() string {
	name := func(line int) string {
		if line < 0 {
			return fmt.Sprint("the removed line ", -line)
		}
		return fmt.Sprint("line ", line)
	}
	switch {
	case c.Last == 0 && c.Line > 0:
		return fmt.Sprint(c.Path, ":", c.Line)
	case c.Last == 0:
		return name(c.Line) + " of " + c.Path
	case c.Line > 0 && c.Last > 0:
		return fmt.Sprint(c.Path, ":", c.Line, "-", c.Last)
	}
	return name(c.Line) + " to " + name(c.Last) + " of " + c.Path
}

// A Comment is one that has gone to the lead.
type Comment struct {
	// ID is unique within the stage's visit.
	ID string `json:"id"`
	LineComment
	// Reply is the lead's, if it wrote one.
	Reply string `json:"reply,omitempty"`
}

// ChangeRequest is what a person has said as they sent work back.
type ChangeRequest struct {
	// Words are about the work as a whole.
	Words    string    `json:"words"`
	Comments []Comment `json:"comments,omitempty"`

	// Tip is the source that they were reading.
	Tip code.Tree `json:"-"`
	// units were sent back.
	units []string
}

// noteRequest numbers the comments on from those of a pull request, and of the visit's earlier gates.
func (v *Visit) noteRequest(r *Revised) {
	v.request = &ChangeRequest{Words: r.Feedback, Tip: v.Tip, units: r.Units}
	if r.Comments != nil {
		v.request.Words = r.Words
	}
	if round := v.Entered.Round; round != nil {
		v.comments = max(v.comments, len(round.Comments))
	}
	for _, c := range r.Comments {
		v.request.Comments = append(v.request.Comments, Comment{ID: CommentRef(v.comments), LineComment: c})
		v.comments++
	}
}

// Request returns what the person has asked for at their last decision, with the leads' replies. It is nil if that was an approval.
func (v *Visit) Request() *ChangeRequest {
	if v.request == nil || v.request.Words == "" && v.request.Comments == nil {
		return nil
	}
	request := *v.request
	request.Comments = slices.Clone(request.Comments)
	for i, c := range request.Comments {
		var replies []string
		for _, t := range v.Tracks {
			switch reply := t.Replies[c.ID]; {
			case reply == "":
			case len(request.units) > 1 && len(c.Units) != 1:
				replies = append(replies, t.Name+": "+reply)
			default:
				replies = append(replies, reply)
			}
		}
		request.Comments[i].Reply = strings.Join(replies, "\n")
	}
	return &request
}

// Unanswered returns the comments that a revision's feedback quotes, and to which its track has no reply yet.
func (v *Visit) Unanswered(t *Track, feedback string) (comments []Comment) {
	if v.request == nil {
		return nil
	}
	for _, c := range v.request.Comments {
		isOwn := len(c.Units) == 0 || slices.Contains(c.Units, t.Name)
		if isOwn && c.Words != "" && t.Replies[c.ID] == "" && strings.Contains(feedback, c.Place()) {
			comments = append(comments, c)
		}
	}
	return comments
}
