package layout

import (
	"slices"
	"strings"
)

// Repos are the repositories within the project that an intent works in. The zero value has none.
type Repos struct {
	// Members are their folders.
	Members []string
	// LeftOut are the folders of those that it does not work in.
	LeftOut []string
	// OwnStudy is set if the project has code outside them too, and names the study of that.
	OwnStudy string
}

// NewRepos names the study of a project's own code, if it has any, so that no member's has that name too.
func NewRepos(members []string, projectName string, hasOwnSource bool) Repos {
	r := Repos{Members: members}
	if len(members) > 0 && hasOwnSource {
		for slices.Contains(r.Studies(), projectName) {
			projectName += "-workspace"
		}
		r.OwnStudy = projectName
	}
	return r
}

// Studies name the study of each repository's code, as a unit of that stage and as a folder of codekb/.
func (r Repos) Studies() (names []string) {
	for _, folder := range r.Members {
		name := strings.TrimLeft(strings.ReplaceAll(folder, "/", "-"), ".")
		for slices.Contains(names, name) || name != folder && slices.Contains(r.Members, name) {
			name += "-2"
		}
		names = append(names, name)
	}
	if r.OwnStudy != "" {
		names = append(names, r.OwnStudy)
	}
	return names
}

// Studied returns the folder that a study is about. That of the project's own code is ".".
func (r Repos) Studied(study string) string {
	if at := slices.Index(r.Studies(), study); at >= 0 && at < len(r.Members) {
		return r.Members[at]
	}
	return "."
}
