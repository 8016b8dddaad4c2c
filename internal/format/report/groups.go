package report

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode"
)

// groups takes lists of ids. One flat list is one group, and a text can hold several ids.
// Any other shape groups nothing, which loses nothing: each point is then put by itself.
type groups [][]string

func (g *groups) UnmarshalJSON(data []byte) error {
	var written list[json.RawMessage]
	if err := json.Unmarshal(data, &written); err != nil {
		return err
	}
	for _, group := range written {
		*g = append(*g, idsIn(group))
	}
	if flat := !slices.ContainsFunc(written, isGroup); flat {
		*g = groups{slices.Concat(*g...)}
	}
	*g = slices.DeleteFunc(*g, func(ids []string) bool { return len(ids) < 2 })
	if len(*g) == 0 {
		*g = nil
	}
	return nil
}

func isGroup(written json.RawMessage) bool { return written[0] != '"' || len(idsIn(written)) > 1 }

func idsIn(group json.RawMessage) []string {
	var object struct{ IDs json.RawMessage }
	if group[0] == '{' {
		if json.Unmarshal(group, &object) != nil || object.IDs == nil {
			return nil
		}
		group = object.IDs
	}
	return strings.FieldsFunc(wordsOf(group), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",=*`", r) })
}
