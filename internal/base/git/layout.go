package git

import (
	"maps"
	"os"
	"path/filepath"
)

// OnlyForGit is the file of ignore rules that git follows, and that other tools, such as ripgrep, do not know of.
const OnlyForGit = "info/only-for-git"

// LayOut makes the least that git takes for a repository, and adds or replaces these files in it.
func LayOut(dir string, sha256 bool, more map[string]string) error {
	config := "[core]\n\trepositoryformatversion = 0\n\tbare = false\n"
	if sha256 {
		config = "[core]\n\trepositoryformatversion = 1\n\tbare = false\n[extensions]\n\tobjectformat = sha256\n"
	}
	if _, wanted := more[OnlyForGit]; wanted {
		config += "[core]\n\texcludesFile = .git/" + OnlyForGit + "\n"
	}
	files := map[string]string{
		"HEAD":   "ref: refs/heads/none\n",
		"config": config + "[user]\n\tname = agent\n\temail = agent@localhost\n",
		// Its working tree holds exactly the bytes of its objects.
		"info/attributes": "* -text -filter -ident -working-tree-encoding\n",
	}
	maps.Copy(files, more)
	for _, folder := range []string{"objects/info", "refs", "info"} {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o700); err != nil {
			return err
		}
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// Isolated returns the repository that [LayOut] made in a folder. None of the person's settings reach it.
func Isolated(dir string) Repo {
	return Repo{Dir: dir, Env: []string{"GIT_DIR=" + dir, "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1"}}
}
