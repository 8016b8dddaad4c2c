package toolchain

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/conductor/conductor/internal/base/git"
)

// harmlessGitKeys leave out what signs, logs in, or runs the user's own hooks and filters.
const harmlessGitKeys = `^(user\.(name|email)|init\.defaultbranch|alias\.[^.]*|protocol\..*|safe\..*|url\.https?://.*\.insteadof|` +
	`http\.(proxy|sslcainfo|sslverify)|pull\.(rebase|ff)|merge\.conflictstyle)$`

var gitQuoter = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// GitConfig returns a .gitconfig with the user's identity, as git has it in a folder, and their harmless settings.
func GitConfig(dir string) string {
	config := fmt.Sprintf("[user]\n\tname = \"%s\"\n\temail = \"%s\"\n",
		gitQuoter.Replace(cmp.Or(os.Getenv("GIT_AUTHOR_NAME"), "agent")),
		gitQuoter.Replace(cmp.Or(os.Getenv("GIT_AUTHOR_EMAIL"), "agent@localhost")))
	entries, _ := git.Repo{Dir: dir}.Paths(nil, "config", "-z", "--get-regexp", harmlessGitKeys) // It fails when there are none.
	for _, entry := range entries {
		key, value, _ := strings.Cut(entry, "\n")
		if HoldsCredential(entry) {
			continue
		}
		last := strings.LastIndex(key, ".")
		section, subsection, hasSubsection := strings.Cut(key[:last], ".")
		if hasSubsection {
			section += ` "` + gitQuoter.Replace(subsection) + `"`
		}
		config += fmt.Sprintf("[%s]\n\t%s = \"%s\"\n", section, key[last+1:], gitQuoter.Replace(value))
	}
	return config
}
