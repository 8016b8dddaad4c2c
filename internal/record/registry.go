package record

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/layout"
)

// Register lists a new intent in intents.json.
func (tx *Tx) Register(uuid, scope string, repos []string) error {
	row, _ := json.Marshal(struct {
		UUID    string   `json:"uuid"`
		Slug    string   `json:"slug"`
		DirName string   `json:"dirName"`
		Scope   string   `json:"scope"`
		Repos   []string `json:"repos,omitempty"`
		Status  string   `json:"status"`
	}{uuid, tx.label(), tx.Name, scope, repos, "in-flight"})
	if err := tx.editRegistry(func(rows []json.RawMessage) []json.RawMessage { return append(rows, row) }); err != nil {
		return err
	}
	if !tx.Exists(attributesFile) {
		tx.write(attributesFile, attributes)
	}
	return nil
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

func (tx *Tx) editRegistry(edit func([]json.RawMessage) []json.RawMessage) error {
	if err := tx.LockProject(); err != nil {
		return err
	}
	file := tx.RegistryFile()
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

// UsesRepo reports whether any intent of a project works in the repository in this folder, as far as intents.json knows.
func UsesRepo(project, folder string) bool {
	registries, _ := fs.Glob(os.DirFS(project), layout.Paths{Space: "*"}.RegistryFile())
	for _, file := range registries {
		var rows []struct{ Repos []string }
		data, _ := os.ReadFile(filepath.Join(project, file))
		_ = json.Unmarshal([]byte(text.Decode(data)), &rows) // `doctor` names a file that cannot be read.
		for _, row := range rows {
			if slices.Contains(row.Repos, folder) {
				return true
			}
		}
	}
	return false
}
