package view

import (
	"path/filepath"
	"strings"

	"github.com/conductor/conductor/internal/base/git"
)

// writeTags gives the agent's repository the delegation's tags.
func (v *View) writeTags() error {
	if len(v.tags) == 0 {
		return nil
	}
	objects := git.Objects{Dir: filepath.Join(v.Top, ".git", "objects"), SHA256: isSHA256(v.commit), Temporary: true}
	var refs strings.Builder
	for _, tag := range v.tags {
		id := tag.Commit
		if tag.Annotation != "" {
			var err error
			id, err = objects.Write("tag", []byte("object "+tag.Commit+"\ntype commit\ntag "+tag.Name+"\n"+tag.Annotation))
			if err != nil {
				return err
			}
		}
		refs.WriteString(id + " refs/tags/" + tag.Name + "\n")
	}
	return v.root.WriteFile(".git/packed-refs", []byte(refs.String()), 0o600)
}
