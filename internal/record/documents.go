package record

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/base/secret"
	"github.com/conductor/conductor/internal/base/stamp"
	"github.com/conductor/conductor/internal/base/text"
)

// The limits on a folder of documents. They are all copied into the record, and named in each brief.
const (
	maxFolderFiles = 500
	maxFolderSize  = 64 << 20
)

// ReadDocuments reads the files and folders that a person brings in, by the names that the files get in the record.
func ReadDocuments(paths []string) (map[string]string, error) {
	documents := map[string]string{}
	for _, named := range paths {
		files, err := documentsAt(named)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			data, err := readDocument(file)
			if err != nil {
				return nil, err
			}
			within, _ := filepath.Rel(named, file) // One holds the other.
			if within == "." {
				within = filepath.Base(file)
			}
			base := text.Squeeze(strings.TrimLeft(strings.ReplaceAll(within, "/", "-"), "."))
			name := base
			for n := 2; documents[name] != ""; n++ {
				name = fmt.Sprintf("%d-%s", n, base)
			}
			documents[name] = string(data)
			if utf8.Valid(data) {
				documents[name] = secret.Redact(string(data))
			}
		}
	}
	return documents, nil
}

func readDocument(file string) ([]byte, error) {
	info, err := os.Stat(file)
	if err != nil {
		return nil, fmt.Errorf("%w; name a file that exists", err)
	}
	if !info.Mode().IsRegular() || info.Size() > wire.MaxFile {
		return nil, fmt.Errorf("%s is no plain file of at most %d MB; name the files that the agents should read, one by one", file, wire.MaxFile>>20)
	}
	return os.ReadFile(file)
}

// documentsAt lists the plain files of a folder, but no hidden one, and no workflow's state or audit. Any other path stands for itself.
func documentsAt(named string) (files []string, err error) {
	if !stamp.Of(named + "/.").Folder() {
		return []string{named}, nil
	}
	var size int64
	err = fs.WalkDir(os.DirFS(named), ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := err == nil && name != "." && strings.HasPrefix(entry.Name(), ".")
		switch {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case err != nil, hidden, !entry.Type().IsRegular(), name == StateFile, name == "audit.md":
			return err
		}
		files = append(files, filepath.Join(named, name))
		size += stamp.Of(filepath.Join(named, name)).Size()
		if len(files) > maxFolderFiles || size > maxFolderSize {
			return fmt.Errorf("%s holds over %d files or %d MB; name the files that the agents should read", named, maxFolderFiles, maxFolderSize>>20)
		}
		return nil
	})
	if err == nil && files == nil {
		err = fmt.Errorf("%s holds no document; name the files that the agents should read", named)
	}
	return files, err
}

// firstVersionDir is where the first version of AI-DLC keeps a workflow.
const firstVersionDir = "aidlc-docs"

// FirstVersionAdvice says what to do with that folder, or is empty if the project has none.
func FirstVersionAdvice(project string) string {
	if !stamp.Of(filepath.Join(project, firstVersionDir)).Folder() {
		return ""
	}
	return firstVersionDir + "/ is the work of the first version of AI-DLC, whose workflow cannot be continued. It is left as it is. " +
		"To hand its documents to a new intent: `conductor run --with " + firstVersionDir + " \"what to build\"`"
}
