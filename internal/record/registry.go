package record

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
)

// Register lists a new intent in intents.json, and makes it the active one.
func (tx *Tx) Register(uuid, scope string) error {
	row, _ := json.Marshal(struct {
		UUID    string `json:"uuid"`
		Slug    string `json:"slug"`
		DirName string `json:"dirName"`
		Scope   string `json:"scope"`
		Status  string `json:"status"`
	}{uuid, tx.label(), tx.Name, scope, "in-flight"})
	if err := tx.editRegistry(func(rows []json.RawMessage) []json.RawMessage { return append(rows, row) }); err != nil {
		return err
	}
	if !tx.Exists(attributesFile) {
		tx.write(attributesFile, attributes)
	}
	return tx.Activate()
}

// Activate makes this the intent that commands mean when they name none.
func (tx *Tx) Activate() error {
	if err := tx.LockProject(); err != nil {
		return err
	}
	tx.write(tx.SpaceDir()+"/intents/active-intent", tx.Name+"\n")
	if tx.Space != ActiveSpace(tx.Project) && !tx.Convened() {
		tx.write(activeSpace, tx.Space+"\n")
	}
	return nil
}

// setRegistered changes one key of the intent's row in intents.json, and leaves the others as they are.
func (tx *Tx) setRegistered(key, value string) error {
	pair := regexp.MustCompile(`"` + key + `"\s*:\s*"[^"]*"`)
	return tx.editRegistry(func(rows []json.RawMessage) []json.RawMessage {
		for i, row := range rows {
			if dirNameOf(row) == tx.Name {
				rows[i] = pair.ReplaceAllLiteral(row, fmt.Appendf(nil, "%q:%q", key, value))
			}
		}
		return rows
	})
}

func (i Intent) registryFile() string { return i.SpaceDir() + "/intents/intents.json" }

func (tx *Tx) editRegistry(edit func([]json.RawMessage) []json.RawMessage) error {
	if err := tx.LockProject(); err != nil {
		return err
	}
	file := tx.registryFile()
	// The file is only an index. One that cannot be read is left for its owner, and `doctor` names it.
	if rows, err := parseRegistry(tx.Folder().Text(file)); err == nil {
		tx.write(file, formatRegistry(edit(rows)))
	}
	return nil
}

// parseRegistry keeps each row as it is, since the original adds keys of its own.
func parseRegistry(content string) (rows []json.RawMessage, err error) {
	err = json.Unmarshal([]byte(cmp.Or(content, "[]")), &rows)
	return rows, err
}

func formatRegistry(rows []json.RawMessage) string {
	data, _ := json.MarshalIndent(append([]json.RawMessage{}, rows...), "", "  ") // Each row is valid.
	return string(data) + "\n"
}

// dirNameOf tells a row from others. One that names no folder stands for itself.
func dirNameOf(row json.RawMessage) string {
	var named struct{ DirName string }
	_ = json.Unmarshal(row, &named)
	return cmp.Or(named.DirName, string(row))
}
