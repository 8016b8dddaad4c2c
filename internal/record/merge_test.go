package record

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestRowsOfTwoClonesMerge(t *testing.T) {
	rows := func(list string) (rows []json.RawMessage) {
		for row := range strings.FieldsSeq(list) {
			name, status, _ := strings.Cut(row, ":")
			rows = append(rows, fmt.Appendf(nil, `{"dirName": %q, "status": %q}`, name, status))
		}
		return rows
	}
	for _, c := range []struct{ base, ours, theirs, want string }{
		{"", "a:open", "b:open", "a:open b:open"},
		{"a:open b:open", "a:done b:open", "a:open b:done", "a:done b:done"},
		{"a:open b:open", "a:open", "b:open", ""},
		{"a:open", "", "a:done", "a:done"},
		{"a:open", "a:done", "a:parked", "a:done"},
	} {
		if got := formatRegistry(mergeRows(rows(c.base), rows(c.ours), rows(c.theirs))); got != formatRegistry(rows(c.want)) {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}
