package pull

import "time"

// A TicketPast is what has been done to a ticket. Each list has the oldest first.
type TicketPast struct {
	Labellings []Labelling
	// Renamings are the changes of its title, and Edits those of its text.
	Renamings, Edits []Edit
}

// A Labelling is one time that someone has put a label on a ticket.
type Labelling struct {
	Label string
	By    Author
	At    time.Time
}

// An Edit is one change of a ticket's words.
type Edit struct {
	At time.Time
	// Before is nil if the forge does not say what the words were.
	Before *string
	// IsPossible is true if the forge says only that something of the ticket has changed.
	IsPossible bool
}

// A Verb is what someone has done to a pull request.
type Verb string

// The verbs. Each is worded to follow a name.
const (
	MarkedReady     Verb = "marked it as ready"
	MadeDraft       Verb = "made it a draft"
	Approved        Verb = "approved it"
	AskedForChanges Verb = "asked for changes"
	// Withdrew takes back the same person's review.
	Withdrew Verb = "withdrew their review"
	MergedIt Verb = "merged it"
)

// A Verdict is one thing that someone has done to a pull request.
type Verdict struct {
	// ID is unique among those of one pull request.
	ID   string
	Verb Verb
	By   Author
	// Commit is empty if the forge does not say on which it was given.
	Commit string
}
