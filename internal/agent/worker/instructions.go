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
	"github.com/conductor/conductor/internal/base/stamp"
)

// maxSkill bounds a skill that is copied for a step.
const maxSkill = 16 << 20

// standingInstructions returns the part of the brief that gives what the project and the user have written for agents.
// They are read from the person's checkout, where it is at hand: it holds the files that git ignores, and no agent has changed it.
func (s *step) standingInstructions(agent *launch.Agent) string {
	top, err := os.OpenRoot(s.instructionsTop())
	if err != nil {
		return ""
	}
	defer top.Close()
	folder, _ := filepath.Rel(s.view.Top, s.view.Dir) // One holds the other.
	sources := []instructions.Source{instructions.Project(top.FS(), folder, s.view.ToProject)}
	skills := s.projectSkills(top.FS(), folder)
	if cli := agent.CLI(); cli != nil && cli.Folder != nil {
		own := cli.Folder(s.worker.home)
		name := func(file string) string { return filepath.Join(own, file) }
		sources = append(sources, instructions.Source{FS: os.DirFS(own), Patterns: cli.Instructions, Name: name})
		skills = append(skills, s.userSkills(cli)...)
	}
	known := func(name string) bool {
		return instructions.Among(agent.Loads(), name) && (filepath.IsAbs(name) || stamp.Of(filepath.Join(s.view.Dir, name)).Exists())
	}
	return instructions.Section(instructions.Gather(sources, known), s.nestedInstructions(folder), instructions.FirstOfEach(skills))
}

func (s *step) instructionsTop() string {
	w := s.worker
	inRepository, _ := filepath.Rel(w.repository, w.Project)
	inView, _ := filepath.Rel(s.view.Top, s.view.Dir)
	if w.Project == "" || inRepository != inView {
		return s.view.Top
	}
	return w.repository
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
func (s *step) projectSkills(top fs.FS, folder string) (skills []instructions.Skill) {
	for _, dir := range slices.Backward(instructions.FoldersDownTo(folder)) {
		for _, vendors := range instructions.ProjectSkills {
			for _, skill := range instructions.Skills(top, path.Join(dir, vendors)) {
				if stamp.Of(filepath.Join(s.view.Top, skill.Dir)).Exists() {
					skill.Dir = s.view.ToProject(skill.Dir)
				} else if skill.Dir = s.copySkill(top, skill.Dir); skill.Dir == "" {
					continue
				}
				skills = append(skills, skill)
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
			if skill.Dir = s.copySkill(os.DirFS(dir), skill.Dir); skill.Dir != "" {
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
