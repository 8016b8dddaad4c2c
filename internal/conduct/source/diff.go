package source

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/format/code"
)

// FileChange is one path that differs between two trees. A side that lacks the path has an empty id.
type FileChange struct {
	Path     string
	From, To git.Entry
}

// Added reports whether the path is new.
func (c FileChange) Added() bool { return c.From.ID == "" }

// Deleted reports whether the path is gone.
func (c FileChange) Deleted() bool { return c.To.ID == "" }

// Changes compares two trees.
func (r *Repo) Changes(change code.Change) ([]FileChange, error) { return changesIn(r.atTop(), change) }

// ChangedPaths lists the files that a change adds, edits or deletes, in order.
func (r *Repo) ChangedPaths(change code.Change) (paths []string, err error) {
	changes, err := r.Changes(change)
	for _, c := range changes {
		paths = append(paths, c.Path)
	}
	slices.Sort(paths)
	return paths, err
}

func changesIn(repo git.Repo, change code.Change) ([]FileChange, error) {
	if change.Empty() {
		return nil, nil
	}
	fields, err := repo.Paths(nil, "diff-tree", "-r", "-z", "--no-renames", string(change.From), string(change.To))
	var changes []FileChange
	for i := 0; i+1 < len(fields); i += 2 {
		changes = append(changes, parseChange(fields[i], fields[i+1]))
	}
	return changes, err
}

// parseChange reads git's raw format: ":from-mode to-mode from-id to-id status".
func parseChange(raw, path string) FileChange {
	side := func(mode, id string) git.Entry {
		if mode == "000000" {
			return git.Entry{}
		}
		return git.Entry{Mode: mode, ID: id}
	}
	parts := strings.Fields(raw[1:])
	return FileChange{Path: path, From: side(parts[0], parts[2]), To: side(parts[1], parts[3])}
}

// Diff is the patch between two trees, as the person's own `git diff` would show it: an encrypted file in the clear.
func (r *Repo) Diff(change code.Change) (string, error) { return r.DiffIn("", change) }

// renameHeader starts the lines of a patch whose paths git gives no prefix.
var renameHeader = regexp.MustCompile(`(?m)^rename (from|to) "?`)

// DiffIn is Diff with each path below a folder, which may be empty.
func (r *Repo) DiffIn(folder string, change code.Change) (string, error) {
	if folder == "" {
		return r.diff(change)
	}
	patch, err := r.diff(change, "--src-prefix=a/"+folder+"/", "--dst-prefix=b/"+folder+"/")
	return renameHeader.ReplaceAllStringFunc(patch, func(start string) string { return start + folder + "/" }), err
}

func (r *Repo) diff(change code.Change, options ...string) (string, error) {
	from, err := r.projectOnlyRepo(change.From)
	if err != nil {
		return "", err
	}
	to, err := r.projectOnlyRepo(change.To)
	if err != nil {
		return "", err
	}
	paths, err := r.ChangedPaths(change)
	if err != nil {
		return "", err
	}
	// A name that is no UTF-8 can only be shown with escapes.
	repo := r.atTop().WithConfig("core.quotePath", strconv.FormatBool(!utf8.ValidString(strings.Join(paths, "/"))))
	args := append([]string{"diff-tree", "-r", "-p", "-M", "--no-ext-diff", "--relative=" + r.prefix, string(from), string(to)}, options...)
	stored, err := repo.Run(args...)
	if err != nil || !r.config().convertsForDiff() {
		return stored, err
	}
	converted, _ := repo.Run(append(args, "--textconv")...) // It fails where this clone lacks the key.
	return mergePatches(converted, stored), nil
}

// mergePatches takes each file's part from one patch if that shows a change. Two versions can convert to the same text.
func mergePatches(preferred, whole string) string {
	const start = "\ndiff --git "
	parts := map[string]string{}
	for part := range strings.SplitSeq("\n"+preferred, start) {
		if header, rest, _ := strings.Cut(part, "\n"); strings.Contains(rest, "\n@@ ") {
			parts[header] = part
		}
	}
	all := strings.Split("\n"+whole, start)
	for i, part := range all {
		header, _, _ := strings.Cut(part, "\n")
		all[i] = cmp.Or(parts[header], part)
	}
	return strings.TrimPrefix(strings.Join(all, start), "\n")
}

// Stat sums up the difference between two trees.
func (r *Repo) Stat(change code.Change) (string, error) {
	out, err := r.atTop().Run("diff-tree", "-r", "-M", "--shortstat", string(change.From), string(change.To))
	return strings.TrimSpace(out), err
}

// PathsWithRemovals returns the paths from which a change removes a line, be that to put another in its place. A binary file counts.
func (r *Repo) PathsWithRemovals(change code.Change) (map[string]bool, error) {
	lines, err := r.atTop().Paths(nil, "diff-tree", "-r", "-z", "--no-renames", "--numstat", string(change.From), string(change.To))
	shortened := map[string]bool{}
	for _, line := range lines {
		if fields := strings.SplitN(line, "\t", 3); len(fields) == 3 && fields[1] != "0" {
			shortened[fields[2]] = true
		}
	}
	return shortened, err
}
