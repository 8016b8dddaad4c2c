package toolchain

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/conductor/conductor/internal/base/text"
)

// EditableRoots lists the folders of a repository from which `pip install -e` has Python import.
// It looks at the installations on PATH, and at the user's own packages.
func EditableRoots(repository, home string) []string {
	installations := []string{os.Getenv("VIRTUAL_ENV"), filepath.Join(home, ".local")}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		installations = append(installations, filepath.Dir(dir))
		if filepath.Base(dir) == "shims" {
			versions, _ := filepath.Glob(filepath.Dir(dir) + "/versions/*")
			installations = append(installations, versions...)
		}
	}
	environments, _ := filepath.Glob(repository + "/*/pyvenv.cfg")
	for _, file := range environments {
		installations = append(installations, filepath.Dir(file))
	}
	var roots []string
	for _, installation := range text.SortedSet(installations) {
		packages, _ := filepath.Glob(installation + "/lib/python3*/*-packages")
		for _, dir := range packages {
			roots = append(roots, editableIn(dir, repository)...)
		}
	}
	return text.SortedSet(roots)
}

// editableIn reads the two forms that installers write: a .pth file that names a root, and a finder that names each package.
func editableIn(packages, repository string) (roots []string) {
	entries, _ := os.ReadDir(packages)
	entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool {
		isFinder, _ := filepath.Match("__editable__*finder.py", entry.Name())
		return !isFinder && filepath.Ext(entry.Name()) != ".pth"
	})
	if len(entries) == 0 {
		return nil
	}
	path := regexp.MustCompile(`(?m)^(` + regexp.QuoteMeta(repository) + `(?:/.*)?)$|: '(` + regexp.QuoteMeta(repository) + `/[^']*)'`)
	for _, entry := range entries {
		data, _ := os.ReadFile(filepath.Join(packages, entry.Name()))
		for _, match := range path.FindAllStringSubmatch(text.Decode(data), -1) {
			if root, pkg := match[1], match[2]; root != "" {
				roots = append(roots, root)
			} else {
				roots = append(roots, filepath.Dir(pkg))
			}
		}
	}
	return roots
}
