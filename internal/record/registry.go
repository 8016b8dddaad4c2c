package record

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
)

// Register lists a new intent in intents.json, and makes it the active one.
func (tx *Tx) Register(uuid, scope string) {
	row, _ := json.Marshal(struct {
		UUID    string `json:"uuid"`
		Slug    string `json:"slug"`
		DirName string `json:"dirName"`
		Scope   string `json:"scope"`
		Status  string `json:"status"`
	}{uuid, tx.label(), tx.Name, scope, "in-flight"})
	tx.editRegistry(func(rows []json.RawMessage) []json.RawMessage { return append(rows, row) })
	tx.Activate()
}

// Activate makes this the intent that commands mean when they name none.
func (tx *Tx) Activate() {
	tx.write(tx.SpaceDir()+"/intents/active-intent", tx.Name+"\n")
	if tx.Space != ActiveSpace(tx.Project) && !tx.Convened() {
		tx.write(activeSpace, tx.Space+"\n")
	}
}

// setRegistered changes one key of the intent's row in intents.json, and leaves the others as they are.
func (tx *Tx) setRegistered(key, value string) {
	pair := regexp.MustCompile(`"` + key + `"\s*:\s*"[^"]*"`)
	tx.editRegistry(func(rows []json.RawMessage) []json.RawMessage {
		for i, row := range rows {
			var named struct{ DirName string }
			if json.Unmarshal(row, &named) == nil && named.DirName == tx.Name {
				rows[i] = pair.ReplaceAllLiteral(row, fmt.Appendf(nil, "%q:%q", key, value))
			}
		}
		return rows
	})
}

func (tx *Tx) editRegistry(edit func([]json.RawMessage) []json.RawMessage) {
	file := tx.SpaceDir() + "/intents/intents.json"
	content, _ := tx.Read(file)
	var rows []json.RawMessage
	// The file is only an index. One that cannot be read is left for its owner, and `doctor` names it.
	if json.Unmarshal([]byte(cmp.Or(content, "[]")), &rows) == nil {
		data, _ := json.MarshalIndent(edit(rows), "", "  ")
		tx.write(file, string(data)+"\n")
	}
}
