package report

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/conductor/conductor/topology"
)

// A message is that of a commit, as one text or as its subject and its body.
type message string

func (m *message) UnmarshalJSON(data []byte) error {
	written := wordsOf(data)
	var parts struct{ Subject, Title, Message, Body words }
	if json.Unmarshal(data, &parts) == nil {
		written = string(cmp.Or(parts.Subject, parts.Title, parts.Message) + "\n\n" + parts.Body)
	}
	if !saysNothing(written) && written != "true" {
		*m = message(strings.TrimSpace(written))
	}
	return nil
}

// replies are a list of objects, or one object with a text under each comment's id.
type replies []topology.Reply

func (r *replies) UnmarshalJSON(data []byte) error {
	var listed list[struct{ ID, Text, Reply words }]
	if json.Unmarshal(data, &listed) == nil {
		for _, item := range listed {
			r.add(item.ID, cmp.Or(item.Text, item.Reply))
		}
	}
	var byID map[string]words
	if len(*r) == 0 && json.Unmarshal(data, &byID) == nil {
		for _, id := range slices.Sorted(maps.Keys(byID)) {
			r.add(words(id), byID[id])
		}
	}
	return nil
}

func (r *replies) add(id, text words) {
	if ref := strings.TrimLeft(strings.TrimSpace(string(id)), "#cC"); ref != "" && text != "" {
		*r = append(*r, topology.Reply{ID: "C" + ref, Text: string(text)})
	}
}
