package record

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/conductor/conductor/bus"
	"github.com/conductor/conductor/internal/base/text"
)

// ReadDocuments reads the files that a person brings in, by the names that they get in the record.
func ReadDocuments(files []string) (map[string]string, error) {
	documents := map[string]string{}
	for _, file := range files {
		info, err := os.Stat(file)
		if err != nil {
			return nil, fmt.Errorf("%w; name a file that exists", err)
		}
		if !info.Mode().IsRegular() || info.Size() > bus.MaxFile {
			return nil, fmt.Errorf("%s is no plain file of at most %d MB; name the files that the agents should read, one by one",
				file, bus.MaxFile>>20)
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
