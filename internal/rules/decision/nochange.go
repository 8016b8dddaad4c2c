package decision

import (
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/topology"
)

// NoChange asks what follows when the lead finds that there is nothing to change.
const NoChange topology.Topic = "no-change"

var noChange = Kind{
	Topic:  NoChange,
	Stands: func(s Standing) bool { return s.Unchanged },
	Text: func(s Subject) string {
		said := "The lead has changed no source, and says:\n" + text.Indent(s.Summary, "> ")
		return strings.Join(slices.Concat([]string{said}, s.Stranded, []string{"Your own words send the work back, and reach the lead."}), "\n")
	},
	Options: func(Subject) []Option {
		return []Option{
			{Text: "End the intent, since nothing needs to change", Effect: EndIntent},
			{Text: "Send it back: the source must change", Effect: InsistOnChange},
			{Text: "Skip this stage, and go on with any later ones", Effect: SkipUnchanged},
		}
	},
	OwnWords: InsistOnChange,
}
