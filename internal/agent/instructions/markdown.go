package instructions

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	heading  = regexp.MustCompile(`^#{1,6}\s`)
	listItem = regexp.MustCompile(`^([-*+]|\d+[.)])\s`)
	fence    = regexp.MustCompile("^\\s*(```|~~~)")
	// mention matches an import, and the spans of code in which none counts.
	mention = regexp.MustCompile("(?s)```.*?```|`[^`\n]*`|(^|\\s)@[\\w.~/-]*\\w")
)

func isHeading(passage string) bool { return heading.MatchString(passage) }

// passages cuts a text into its headings, paragraphs, outer list items and blocks of code. Joined, they give it back.
func passages(content string) (all []string) {
	start, at, inCode, afterBreak := 0, 0, false, false
	for line := range strings.Lines(content) {
		blank, indented := strings.TrimSpace(line) == "", line[0] == ' ' || line[0] == '\t'
		if at > start && !inCode && !blank && (afterBreak && !indented || isHeading(line) || listItem.MatchString(line)) {
			all, start = append(all, content[start:at]), at
		}
		inCode = inCode != fence.MatchString(line)
		afterBreak = blank || isHeading(line)
		at += len(line)
	}
	return append(all, content[start:])
}

func frontMatter(content string) string {
	rest, opens := strings.CutPrefix(strings.TrimSpace(content), "---\n")
	matter, _, closes := strings.Cut(rest, "\n---")
	if !opens || !closes {
		return ""
	}
	return matter
}

// importable are the endings of the files that an import brings in. Any other may hold a secret, and is only named.
var importable = []string{".md", ".mdc", ".markdown", ".txt"}

// resolveImports returns the files that a text imports by @path, and the text with their plain names.
// Some CLIs would take an @ in a brief as an order to attach that file once more.
func resolveImports(source Source, file, content string) (plain string, imports []string) {
	plain = mention.ReplaceAllStringFunc(content, func(found string) string {
		before, target, _ := strings.Cut(found, "@")
		if strings.HasPrefix(found, "`") {
			return found
		}
		imported := path.Join(path.Dir(file), target)
		if inHome, belowHome := strings.CutPrefix(target, "~/"); belowHome && strings.HasPrefix(source.Name(file), "~/") {
			imported = inHome
		}
		if _, err := fs.Stat(source.FS, imported); err != nil {
			return found
		}
		if slices.Contains(importable, strings.ToLower(path.Ext(imported))) {
			imports = append(imports, imported)
		}
		return before + source.Name(imported)
	})
	return plain, imports
}
