package engine

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/audit"
)

// readDocuments reads the files that a person brings in, by the names that they get in the record.
func readDocuments(files []string) (map[string]string, error) {
	documents := map[string]string{}
	for _, file := range files {
		info, err := os.Stat(file)
		if err != nil {
			return nil, fmt.Errorf("%w; name a file that exists", err)
		}
		if !info.Mode().IsRegular() || info.Size() > bus.MaxFile {
			return nil, fmt.Errorf("%s is no plain file of at most %d MB; name the files that the agents should read, one by one", file, bus.MaxFile>>20)
		}
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		base := text.Squeeze(strings.TrimLeft(filepath.Base(file), "."))
		name := base
		for n := 2; documents[name] != ""; n++ {
			name = fmt.Sprintf("%d-%s", n, base)
		}
		documents[name] = string(data)
	}
	return documents, nil
}

func (c *change) bringIn(documents map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(documents)) {
		file := c.InputsDir() + "/" + name
		for n := 2; ; n++ {
			if known, err := c.Bytes(file); err != nil || string(known) == documents[name] {
				break
			}
			file = fmt.Sprintf("%s/%d-%s", c.InputsDir(), n, name)
		}
		c.writeLogged(file, documents[name], "brought in by the person")
	}
}

func (c *change) writeLogged(file, content, context string) {
	event := audit.ArtifactCreated
	if stamp.Of(c.Abs(file)).Exists() {
		event = audit.ArtifactUpdated
	}
	c.Write(file, content)
	c.Log(audit.New(event).With("Tool", "conductor").With("File", file).With("Context", context).Maybe("Stage", c.row.Slug))
}
