package web

import (
	"fmt"
	"net/url"

	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/gate"
	"github.com/conductor/conductor/internal/ui/prose"
)

// review is what the open gate shows beside its summary.
type review struct {
	Outlook gate.Outlook
	// Threads are the comments with which the work was last sent back.
	Threads []thread
}

type thread struct {
	gate.Placed
	// Address shows its file as it now is.
	Address string
}

// Where names the comment's place, as it now is.
func (t thread) Where() string {
	at := t.Now
	if at.Line == 0 {
		at = t.LineComment
	}
	if t.IsArtifact {
		at.Path = titleOf(at.Path)
	}
	return at.Place()
}

func (v *view) addGate(intent *app.Intent, query url.Values, tip code.Tree) error {
	placed, err := intent.PlacedComments()
	if refusal.Is(err) {
		err = nil // The gate has just been decided, and the page is about to be told.
	}
	links := linker{intent, tip}
	for _, c := range placed {
		t := thread{Placed: c}
		if address := links.addressOf(c.Now.Path); address != "" {
			t.Address = address + "#" + prose.Anchor(c.Now.Path, fmt.Sprint("L", max(c.Now.Line, -c.Now.Line)))
		}
		v.Review.Threads = append(v.Review.Threads, t)
	}
	v.Diff = diffOfGate(intent, query, v.Gate, tip, placed)
	v.Documents = links.documents(v.Gate.Artifacts, true)
	v.Review.Outlook, _ = intent.Outlook(app.Decision{Feedback: gate.Feedback{Reading: v.Diff.Unit}}) // It fails only as the comments have.
	return err
}
