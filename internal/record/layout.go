package record

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/conductor/conductor/internal/format/state"
)

// Names that the layout reserves.
const (
	// CodeKnowledge is the stage whose artifacts all intents of a space share.
	CodeKnowledge = "reverse-engineering"
	StageMemory   = "memory.md"
)

// StageDir is the folder of a stage's artifacts or, with a unit, of that unit's.
func (i Intent) StageDir(row state.Row, unit string) string {
	switch {
	case row.Slug == CodeKnowledge:
		return i.CodeKnowledgeDir()
	case unit != "":
		return path.Join(i.Dir(), row.Phase, unit, row.Slug)
	}
	return i.OwnDir(row)
}

// OwnDir is the folder of a stage's memory and steps, wherever its artifacts are.
func (i Intent) OwnDir(row state.Row) string { return i.Dir() + "/" + row.Phase + "/" + row.Slug }

// InputsDir holds the documents that a person brought in.
func (i Intent) InputsDir() string { return i.Dir() + "/inputs" }

// CodeKnowledgeDir is named after the project. Another clone may have had another name, so a lone folder is the one.
func (i Intent) CodeKnowledgeDir() string {
	dir := i.SpaceDir() + "/codekb/"
	if folders := i.folders(dir); len(folders) == 1 {
		return dir + folders[0]
	}
	return dir + filepath.Base(i.Project)
}

// Units names the folders of a phase that belong to units, not to stages.
func (r *Record) Units(phase string) []string {
	return slices.DeleteFunc(r.folders(r.Dir()+"/"+phase), func(name string) bool {
		row, isStage := r.State.Row(name)
		return isStage && row.Phase == phase && phase != "construction"
	})
}

func (i Intent) folders(dir string) []string {
	entries, _ := os.ReadDir(i.Abs(dir)) // A folder that is missing holds nothing.
	var names []string
	for _, entry := range entries {
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names
}

// Documents lists the files in a stage's folder that later stages may read: all but the stage's own memory.
func (i Intent) Documents(dir string) []string {
	entries, _ := os.ReadDir(i.Abs(dir))
	var files []string
	for _, entry := range entries {
		if !entry.IsDir() && entry.Name() != StageMemory && !strings.HasPrefix(entry.Name(), ".") {
			files = append(files, dir+"/"+entry.Name())
		}
	}
	return files
}

// Artifacts are a folder's documents without its questions file, which is no evidence of work.
func (i Intent) Artifacts(dir string) []string {
	return slices.DeleteFunc(i.Documents(dir), func(file string) bool { return strings.HasSuffix(file, "-questions.md") })
}

// StageArtifacts lists what exists of a stage, with that of every unit.
func (r *Record) StageArtifacts(row state.Row) []string {
	files := r.Artifacts(r.StageDir(row, ""))
	for _, unit := range r.Units(row.Phase) {
		if row.Slug != CodeKnowledge {
			files = append(files, r.Artifacts(r.StageDir(row, unit))...)
		}
	}
	return files
}

// Below lists the documents of a folder at any depth.
func (i Intent) Below(dir string) []string {
	files, _ := doublestar.Glob(os.DirFS(i.Abs(dir)), "**", doublestar.WithFilesOnly(), doublestar.WithNoFollow())
	files = slices.DeleteFunc(files, func(file string) bool { return strings.Contains("/"+file, "/.") })
	for at, file := range files {
		files[at] = dir + "/" + file
	}
	return files
}
