package view

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/conductor/conductor/internal/base/git"
)

// workBranch is the branch that a view has checked out.
const workBranch = "aidlc-work"

func (v *View) moveWorkBranch() error {
	return errors.Join(v.root.MkdirAll(".git/refs/heads", 0o700), v.root.WriteFile(".git/refs/heads/"+workBranch, []byte(v.commit+"\n"), 0o600))
}

// setUpstream makes one of origin's branches the work's @{upstream}.
func (v *View) setUpstream(ref string) error {
	config, err := v.root.ReadFile(".git/config")
	if err != nil {
		return err
	}
	config = fmt.Appendf(config, "[remote \"origin\"]\n\tfetch = +refs/heads/*:refs/remotes/origin/*\n[branch %q]\n\tremote = origin\n\tmerge = \"%s\"\n",
		workBranch, strings.NewReplacer("refs/remotes/origin/", "refs/heads/", `"`, `\"`).Replace(ref))
	return v.root.WriteFile(".git/config", config, 0o600)
}

// writeRefs gives the agent's repository the delegation's tags and branches.
func (v *View) writeRefs() error {
	if len(v.tags)+len(v.refs) == 0 {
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
	for _, ref := range v.refs {
		if ref.Upstream {
			if err := v.setUpstream(ref.Name); err != nil {
				return err
			}
		}
		if ref.Target == "" {
			refs.WriteString(ref.Commit + " " + ref.Name + "\n")
			continue
		}
		file := path.Join(".git", ref.Name)
		if err := errors.Join(v.root.MkdirAll(path.Dir(file), 0o700), v.root.WriteFile(file, []byte("ref: "+ref.Target+"\n"), 0o600)); err != nil {
			return err
		}
	}
	return v.root.WriteFile(".git/packed-refs", []byte(refs.String()), 0o600)
}
