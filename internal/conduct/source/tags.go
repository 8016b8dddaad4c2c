package source

import (
	"slices"
	"strings"

	"github.com/conductor/conductor/bus/wire"
)

// maxTags bounds those of one view.
const maxTags = 200

// A pastTag is one of the person's tags.
type pastTag struct {
	name, object string
	annotated    bool
}

// tagsByCommit reads the person's tags. A view is of use without them, so a failure leaves none.
func (v *Views) tagsByCommit() map[string][]pastTag {
	listing, _ := v.repo.git.Run("for-each-ref", "--format=%(refname:strip=2) %(objectname) %(*objectname)", "refs/tags")
	tags := map[string][]pastTag{}
	for line := range strings.Lines(listing) {
		if fields := strings.Fields(line); len(fields) >= 2 {
			commit := fields[len(fields)-1]
			tags[commit] = append(tags[commit], pastTag{fields[0], fields[1], len(fields) > 2})
		}
	}
	return tags
}

// withDescribed adds to the recent commits the older ones that `git describe` goes by, with and without --tags.
func (v *Views) withDescribed(commits []pastCommit, head string) []pastCommit {
	for _, options := range [][]string{{"--tags"}, nil} {
		name, err := v.repo.git.Run(slices.Concat([]string{"describe", "--abbrev=0"}, options, []string{head})...)
		if err != nil {
			break
		}
		id := v.repo.Resolve("refs/tags/" + name + "^{commit}")
		if !slices.ContainsFunc(commits, func(c pastCommit) bool { return c.id == id }) {
			commits = append(commits, v.recentCommits(id, 1)...)
		}
	}
	return commits
}

// retag returns a tag for a commit's copy. A signature would no longer fit, and is left out.
func (v *Views) retag(tag pastTag, commit string) wire.Tag {
	copied := wire.Tag{Name: tag.name, Commit: commit}
	if !tag.annotated {
		return copied
	}
	if _, body, err := v.reader.Read(tag.object); err == nil {
		const headerLines = 3 // They are object, type and tag.
		parts := strings.SplitN(string(body), "\n", headerLines+1)
		copied.Annotation, _, _ = strings.Cut(parts[len(parts)-1], "-----BEGIN ")
	}
	return copied
}
