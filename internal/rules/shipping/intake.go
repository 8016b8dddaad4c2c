package shipping

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/rules/evidence"
)

// LastLabelling returns the latest time that a ticket got a label, if the forge has any.
func LastLabelling(past pull.TicketPast, label string) (last pull.Labelling, found bool) {
	for _, l := range past.Labellings {
		if strings.EqualFold(l.Label, label) && !l.At.Before(last.At) {
			last, found = l, true
		}
	}
	return last, found
}

// AsOf returns a ticket as it read at a moment. isKnown is false if it has been edited since, and the forge lacks the earlier words.
// A stranger's ticket is not known either if it only may have been edited.
func AsOf(t pull.Ticket, past pull.TicketPast, moment time.Time, isStrangers bool) (_ pull.Ticket, isKnown bool) {
	undo := func(words *string, edits []pull.Edit) bool {
		// Forges count in seconds, so an edit at the very moment may have come after it.
		at := slices.IndexFunc(edits, func(e pull.Edit) bool {
			return !e.IsPossible && !e.At.Before(moment) || isStrangers && e.At.After(moment)
		})
		if at >= 0 && edits[at].Before != nil {
			*words = *edits[at].Before
		}
		return at < 0 || edits[at].Before != nil
	}
	isKnown = undo(&t.Title, past.Renamings) && undo(&t.Body, past.Edits)
	t.Comments = slices.DeleteFunc(slices.Clone(t.Comments), func(c pull.Comment) bool { return c.Changed.After(moment) })
	t.Attachments = slices.DeleteFunc(slices.Clone(t.Attachments), func(a pull.Attachment) bool { return a.Added.After(moment) })
	return t, isKnown
}

// Wording changes with a ticket's title and its text.
func Wording(t pull.Ticket) string { return text.Digest(shown(t.Title), shown(t.Body)) }

// Later returns what is new of a ticket since it was taken, for a person to read. It is empty if nothing is.
func Later(now pull.Ticket, terms pull.Terms) string {
	var news []string
	if now.Closed {
		news = append(news, "It has been closed.")
	}
	if Wording(now) != terms.Wording {
		news = append(news, "It now reads: "+text.Squeeze(shown(now.Title)), truncate(shown(now.Body), 2000))
	}
	for _, c := range now.Comments {
		if c.Changed.After(terms.Taken) {
			news = append(news, Listed(c))
		}
	}
	return truncate(strings.TrimSpace(strings.Join(news, "\n")), 4000)
}

// Closes reports whether a pull request says that it closes a ticket of its own repository.
func Closes(request pull.Request, t pull.Ticket) bool {
	closes := regexp.MustCompile(`(?i)\b(clos(e[sd]?|ing)|fix(e[sd]|ing)?|resolv(e[sd]?|ing)|implement(s|ed|ing)?):?\s+(issue\s+)?` +
		`(#\d+(\s*,\s*|\s+and\s+))*(#` + strconv.Itoa(t.Number) + `|` + regexp.QuoteMeta(cmp.Or(t.URL, "-")) + `)\b`)
	return closes.MatchString(withoutCode(shown(request.Title+"\n\n"+request.Body), true))
}

// Withholds says why some flags keep work that nobody has approved on this machine, or is empty.
func Withholds(flags []evidence.Flag) string {
	for _, flag := range flags {
		switch {
		case flag.Kind == evidence.KindSecret:
			return flag.Path + " seems to hold a secret."
		case evidence.IsCI(flag.Path): // It may have been flagged as a part of the check.
			return "it changes " + flag.Path + ", which is a part of CI."
		}
	}
	return ""
}
