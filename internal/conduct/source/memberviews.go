package source

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/format/code"
)

type memberViews struct {
	Member
	views *Views
}

// shapeWithMembers is shape for a tree of the whole project. A view is one repository, in which members are plain folders.
func (v *Views) shapeWithMembers(tree code.Tree) (viewTree, error) {
	if len(v.members) == 0 {
		return v.shape(tree)
	}
	own, err := v.repo.Cut(tree, Member{Repo: v.repo})
	if err != nil {
		return viewTree{}, err
	}
	all, err := v.shape(own)
	if err != nil {
		return viewTree{}, err
	}
	for _, m := range v.members {
		if all, err = v.withMember(all, tree, m); err != nil {
			return viewTree{}, fmt.Errorf("in %s: %w", m.Path, err)
		}
	}
	return v.withMembersRules(all)
}

func (v *Views) withMember(all viewTree, tree code.Tree, m memberViews) (viewTree, error) {
	source, err := v.repo.Cut(tree, m.Member)
	if err != nil {
		return all, err
	}
	if err := v.repo.CopyTo(m.Repo, source); err != nil {
		return all, err
	}
	part, err := m.views.shape(source)
	if err != nil {
		return all, err
	}
	if part, err = v.neverEmpty(part); err != nil {
		return all, err
	}
	folder := v.repo.prefix + m.Path
	for _, file := range part.decrypted {
		all.decrypted = append(all.decrypted, folder+"/"+file)
	}
	for _, large := range part.large {
		large.File.Path = folder + "/" + large.File.Path
		all.large = append(all.large, large)
	}

	all.tree, err = v.Graft(all.tree, folder, part.tree)
	return all, err
}

// neverEmpty gives a repository that has no files yet a folder in the view.
func (v *Views) neverEmpty(part viewTree) (viewTree, error) {
	if !v.IsEmpty(part.tree) || part.large != nil {
		return part, nil
	}
	nothing, err := v.Blob(nil)
	if err != nil {
		return part, err
	}
	tree, err := v.put("", ".gitkeep", git.Entry{Mode: git.File, ID: nothing})
	return viewTree{tree: tree}, err
}

// The project's ignore rules would reach into its members in a view, and often hide them whole, from git and from the
// agents' search tools. So the view's .gitignore ends with rules that give each member its own, between these lines.
const (
	rulesStart = "# Conductor: these folders are repositories, with ignore rules of their own. This part exists only here."
	rulesEnd   = "# Conductor: end"
)

var viewRules = regexp.MustCompile(`(?s)\n?` + regexp.QuoteMeta(rulesStart) + `.*?` + regexp.QuoteMeta(rulesEnd) + `\r?\n?`)

func (v *Views) withMembersRules(s viewTree) (_ viewTree, err error) {
	file := v.repo.prefix + ignoreFile
	entry := v.entry(s.tree, file)
	if entry.ID == "" {
		entry.Mode = git.File
	} else if !isPlain(entry) {
		return s, nil // Git reads no rules there.
	}
	rules := v.Read(s.tree, file) + "\n" + rulesStart + "\n"
	for _, m := range v.members {
		rules += rulesBelow(m.Path, m.Excludes())
	}
	if entry.ID, err = v.Blob([]byte(rules + rulesEnd + "\n")); err != nil {
		return s, err
	}

	s.tree, err = v.put(s.tree, file, entry)
	return s, err
}

// rulesBelow lifts all earlier ignore rules from a folder, and has these others hold there.
func rulesBelow(folder, rules string) string {
	top := git.Pattern(folder)
	moved := "!" + top + "\n!" + top + "/**\n"
	for line := range strings.Lines(rules) {
		rule := strings.TrimRight(line, "\r\n")
		if strings.TrimSpace(rule) == "" || strings.HasPrefix(rule, "#") {
			continue
		}
		rule, negated := strings.CutPrefix(rule, "!")
		if negated {
			moved += "!"
		}
		if anchored := strings.Contains(strings.TrimRight(rule, "/ "), "/"); !anchored {
			rule = "**/" + rule
		}
		moved += top + "/" + strings.TrimPrefix(rule, "/") + "\n"
	}
	return moved
}

// WithoutViewRules returns what an agent has made of the project's own .gitignore.
func WithoutViewRules(content []byte) []byte {
	at := viewRules.FindIndex(content)
	if at == nil {
		return content
	}
	before, after := string(content[:at[0]]), string(content[at[1]:])
	if before != "" && after != "" && !strings.HasSuffix(before, "\n") {
		before += "\n"
	}
	return []byte(before + after)
}
