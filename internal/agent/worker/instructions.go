package worker

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/conductor/conductor/internal/agent/harness"
	"github.com/conductor/conductor/internal/agent/instructions"
	"github.com/conductor/conductor/internal/agent/launch"
	"github.com/conductor/conductor/internal/agent/sandbox"
)

// maxSkill bounds a skill that is copied for a step.
const maxSkill = 16 << 20

// standingInstructions returns the part of the brief that gives what the project and the user have written for agents.
// They are read from the person's checkout, where it is at hand: it holds the files that git ignores, and no agent has changed it.
func (s *step) standingInstructions(agent *launch.Agent) string {
	view, err := os.OpenRoot(s.view.Top)
	if err != nil {
		return ""
	}
	defer view.Close()
	w := s.worker
	folder, _ := filepath.Rel(s.view.Top, s.view.Dir) // One holds the other.
	top := tree{view.FS(), s.view.Top}
	if inRepository, _ := filepath.Rel(w.repository, w.Project); w.Project != "" && inRepository == folder {
		top = tree{os.DirFS(w.repository), w.repository} // A link that leads out of it is the person's own: no agent can land one.
	}
	project := instructions.Project(top.files, folder, s.view.ToProject, agent.Instructions()...)
	project.Refuses = func(file string) bool {
		target := top.target(file)
		return !instructions.IsProse(target) || w.onlyForActs(target)
	}
	sources, skills := []instructions.Source{project}, s.projectSkills(top, view, folder)
	if cli := agent.CLI(); cli != nil && cli.Folder != nil {
		own := instructions.User(os.DirFS("/"), w.home, cli.Folder(w.home), cli.Instructions, agent.Instructions())
		own.Refuses = func(file string) bool { return w.onlyForActs(sandbox.Resolve("/" + file)) }
		sources = append(sources, own)
		skills = append(skills, s.userSkills(cli)...)
	}
	documents := instructions.Gather(sources, instructions.Reader{
		Loads: func(name string) bool { return instructions.Among(agent.Loads(), name) },
		Sees:  func(name string) bool { return filepath.IsAbs(name) || holds(view, path.Join(folder, name)) },
	})
	return instructions.Section(documents, s.nestedInstructions(folder), instructions.FirstOfEach(skills))
}

// A tree is the checkout or the view from which instructions are read.
type tree struct {
	files fs.FS
	path  string
}

// target is where a file's links lead.
func (t tree) target(file string) string { return sandbox.Resolve(filepath.Join(t.path, file)) }

// holds reports whether a view has a file, by no link that leads out of it.
func holds(view *os.Root, file string) bool {
	_, err := view.Stat(file)
	return err == nil
}

// nestedInstructions lists the files that speak for folders other than the project's and those above it.
func (s *step) nestedInstructions(folder string) (nested []string) {
	above := instructions.FoldersDownTo(folder)
	for _, file := range s.view.Files(func(name string) bool { return slices.Contains(instructions.FolderFiles, name) }) {
		if dir := path.Dir(file); !slices.Contains(above, dir) && dir != path.Join(folder, ".claude") && dir != path.Join(folder, ".gemini") {
			nested = append(nested, s.view.ToProject(file))
		}
	}
	return nested
}

// projectSkills lists the project's skills. One that the view lacks is copied into the step's private folder.
func (s *step) projectSkills(top tree, view *os.Root, folder string) (skills []instructions.Skill) {
	for _, dir := range slices.Backward(instructions.FoldersDownTo(folder)) {
		for _, vendors := range instructions.ProjectSkills {
			for _, skill := range instructions.Skills(top.files, path.Join(dir, vendors)) {
				switch {
				case holds(view, skill.Dir):
					skill.Dir = s.view.ToProject(skill.Dir)
				case s.worker.onlyForActs(top.target(skill.Dir)):
					continue
				default:
					skill.Dir = s.copySkill(top.files, skill.Dir)
				}
				if skill.Dir != "" {
					skills = append(skills, skill)
				}
			}
		}
	}
	return skills
}

// userSkills lists, and copies, those that the user keeps for this CLI or for all.
func (s *step) userSkills(cli *harness.CLI) (skills []instructions.Skill) {
	for _, dir := range []string{cli.Folder(s.worker.home), filepath.Join(s.worker.home, ".agents")} {
		if sandbox.WithinAny(dir, s.worker.forbidden) {
			continue
		}
		for _, skill := range instructions.Skills(os.DirFS(dir), "skills") {
			skill.Dir = s.copySkill(os.DirFS(dir), skill.Dir)
			if skill.Dir != "" {
				skills = append(skills, skill)
			}
		}
	}
	return skills
}

// copySkill returns the folder of the copy, or nothing if none could be made.
func (s *step) copySkill(from fs.FS, dir string) string {
	skill, err := fs.Sub(from, dir)
	if err != nil {
		return ""
	}
	var size int64
	_ = fs.WalkDir(skill, ".", func(_ string, entry fs.DirEntry, err error) error { // The copy meets the same errors.
		if info, unknown := entry.Info(); err == nil && unknown == nil {
			size += info.Size()
		}
		return err
	})
	s.copiedSkills++
	to := filepath.Join(s.view.Private, agentState, "given", strconv.Itoa(s.copiedSkills), path.Base(dir))
	if size > maxSkill || os.CopyFS(to, skill) != nil {
		s.worker.warnOnce("The skill " + dir + " is left out: it is over 16 MB, or cannot be read.")
		return ""
	}
	return to
}
