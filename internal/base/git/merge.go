package git

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// MergeText merges two versions of a text that both began as base.
// With union, a conflict keeps the lines of both sides, so the merge is always clean.
func MergeText(base, ours, theirs string, union bool) (merged string, clean bool, err error) {
	dir, err := os.MkdirTemp("", "conductor-merge-")
	if err != nil {
		return "", false, err
	}
	defer os.RemoveAll(dir)
	for name, content := range map[string]string{"base": base, "ours": ours, "theirs": theirs} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(strings.TrimRight(content, "\n")+"\n"), 0o600); err != nil {
			return "", false, err
		}
	}
	args := []string{"merge-file", "-p", "ours", "base", "theirs"}
	if union {
		args = slices.Insert(args, 1, "--union")
	}
	out, err := Repo{Dir: dir}.Pipe(nil, args...)
	// The exit code counts the conflicts, up to 127.
	if exit, failed := errors.AsType[*exec.ExitError](err); failed && exit.ExitCode() > 0 && exit.ExitCode() < 128 {
		return "", false, nil
	}
	return string(out), err == nil, err
}
