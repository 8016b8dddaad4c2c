package durable

import (
	"io/fs"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Replace writes a file in one step, so that no reader and no crash finds it half written. A file that exists keeps its permissions.
// The content is first written beside it, and so is never in a folder that all users share.
func Replace(file string, content []byte, perm fs.FileMode) error {
	return renameio.WriteFile(file, content, perm, renameio.WithTempDir(filepath.Dir(file)))
}
