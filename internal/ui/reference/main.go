// Reference writes the pages of docs/ that come from the code. Run it at the top of the repository.
package main

import (
	"encoding/json"
	"log"
	"os"
	"path/filepath"
)

const generated = "<!-- Written by `go run ./internal/ui/reference`. Edit the code, not this file. -->\n\n"

func main() {
	all, err := pages()
	if err != nil {
		log.Fatal(err)
	}
	for name, content := range all {
		if err := os.WriteFile(filepath.Join("docs", name), []byte(content), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// pages maps the names of the files to their content.
func pages() (map[string]string, error) {
	comments, err := fieldComments()
	if err != nil {
		return nil, err
	}
	settings := settingsSchema(comments)
	schema, err := json.MarshalIndent(settings, "", "  ")
	return map[string]string{
		"commands.md":           generated + commandsPage(),
		"settings.md":           generated + settingsPage(settings),
		"json.md":               generated + jsonPage(comments),
		"conductor.schema.json": string(schema) + "\n",
	}, err
}
