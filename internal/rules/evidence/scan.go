package evidence

import (
	"fmt"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/lazy"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/rules/detect"
)

// A Kind says what a flag is about.
type Kind string

// The kinds of flag.
const (
	KindSecret     Kind = "secret"
	KindCheck      Kind = "check"
	KindCI         Kind = "ci"
	KindTestEdited Kind = "test-edited"
	KindDependency Kind = "dependency"
	KindLint       Kind = "lint"
)

var gravestFirst = []Kind{KindSecret, KindCheck, KindCI, KindTestEdited, KindDependency, KindLint}

// A Sign marks a flag that the lead is asked to fix or explain.
type Sign string

// The signs.
const (
	SignSkip    Sign = "skip"
	SignFocus   Sign = "focus"
	SignSecret  Sign = "secret"
	SignFinding Sign = "finding"
)

// A Flag is a place in a change that deserves a look.
type Flag struct {
	// Kind is test-edited, check, ci, dependency, secret or lint.
	Kind Kind   `json:"kind"`
	Path string `json:"path"`
	// Line counts in the file as the change leaves it. It is 0 for a whole file.
	Line int    `json:"line"`
	Text string `json:"text"`
	// Sign is skip, focus, secret or finding for a flag that the lead is asked about.
	Sign Sign `json:"sign,omitempty"`
}

func (f Flag) String() string {
	switch {
	case f.Path == "":
		return f.Text
	case f.Line == 0:
		return f.Path + ": " + f.Text
	}
	return fmt.Sprintf("%s:%d: %s", f.Path, f.Line, f.Text)
}

// maxFlags bounds the flags of one scan.
const maxFlags = 200

// A File is one that a change touches. The content of a side that lacks the file, or of a binary or very large one, is empty.
type File struct {
	Path           string
	Added, Deleted bool
	Before, After  string
}

// A Scan is what the diff of a change says by itself.
type Scan struct {
	Flags []Flag `json:"flags,omitempty"`
	// ChangesCode is true if any source changes that is no test.
	ChangesCode bool `json:"changes_code,omitempty"`
	// AddsTests is true if a test file gains anything, and ChangesOldTests if one changes or goes, or the check's definition changes.
	AddsTests       bool `json:"adds_tests,omitempty"`
	ChangesOldTests bool `json:"changes_old_tests,omitempty"`
	// AddsInlineTests and ChangesInlineTests are the same for tests that stand within source files, as Rust's do.
	AddsInlineTests    bool `json:"adds_inline_tests,omitempty"`
	ChangesInlineTests bool `json:"changes_inline_tests,omitempty"`
	// FromNothing is true if there was no code before the change, so that the check could tell nothing of that.
	FromNothing bool `json:"from_nothing,omitempty"`
	// Skipped, Removed and Renamed are the titles of tests, as far as the text of the diff tells them.
	Skipped []string `json:"skipped,omitempty"`
	Removed []string `json:"removed,omitempty"`
	Renamed []string `json:"renamed,omitempty"`
}

// A Project is what a [Scanner] must know beyond a diff.
type Project struct {
	Check string
	// TestFiles are globs of the project's test files. With none, they are told by their names.
	TestFiles []string
	// Secrets returns the credentials in a file's text.
	Secrets func(path, content string) []string
	// OldFiles lists all files of the old code. It is called only if the change alone does not show that there were code and tests.
	OldFiles func() []string
	// ReadOld returns a file of the old code, or "".
	ReadOld func(path string) string
}

// A Scanner reads the diffs of one project.
type Scanner struct {
	Project
	checkFiles map[string]bool
}

// NewScanner returns one that has found the files of the project's check.
func NewScanner(p Project) Scanner { return Scanner{p, filesOfCheck(p.Check, p.ReadOld)} }

// ChangesTests reports whether any test, or any file that defines the check, differs.
func (s Scan) ChangesTests() bool {
	return s.AddsTests || s.ChangesOldTests || s.AddsInlineTests || s.ChangesInlineTests
}

// Scan reads a change.
func (sc Scanner) Scan(files []File) Scan {
	var s Scan
	var tests []fileDiff
	for _, file := range files {
		d := diffOf(file)
		switch sc.roleOf(file) {
		case roleTest:
			tests = append(tests, d)
			s.ChangesOldTests = s.ChangesOldTests || !file.Added
		case roleCheck:
			s.flagFile(KindCheck, d, "the check")
			s.ChangesOldTests = true
		case roleLint:
			s.flagFile(KindLint, d, "the linter's or the type checker's settings")
		case roleCI:
			s.flagFile(KindCI, d, "CI")
		case roleOther:
			s.scanManifest(sc, d)
			if inline, rest := d.splitInlineTests(); len(inline.blocks) > 0 {
				s.AddsInlineTests = s.AddsInlineTests || inline.addsAny()
				s.ChangesInlineTests = s.ChangesInlineTests || inline.removesAny()
				tests = append(tests, inline)
				d = rest
			}
			s.ChangesCode = s.ChangesCode || detect.IsSource(file.Path) && d.changesMoreThanComments()
		}
		s.scanAddedLines(sc, diffOf(file))
	}
	s.scanTests(tests)
	s.allowForNewProject(sc, files)
	if len(s.Flags) > maxFlags {
		slices.SortStableFunc(s.Flags, func(a, b Flag) int { return slices.Index(gravestFirst, a.Kind) - slices.Index(gravestFirst, b.Kind) })
		s.Flags = s.Flags[:maxFlags]
	}
	return s
}

// allowForNewProject keeps the first code of a project, and its first tests with their settings, from looking like a change to old ones.
func (s *Scan) allowForNewProject(sc Scanner, files []File) {
	existed := func(is func(path string) bool) bool {
		return slices.ContainsFunc(files, func(f File) bool { return !f.Added && is(f.Path) }) || slices.ContainsFunc(sc.OldFiles(), is)
	}
	editsCheck := slices.ContainsFunc(s.Flags, func(flag Flag) bool {
		return flag.Kind == KindCheck && slices.ContainsFunc(files, func(f File) bool { return f.Path == flag.Path && !f.Added })
	})
	if editsCheck || !s.ChangesTests() && !s.ChangesCode {
		return
	}
	s.FromNothing = !existed(func(path string) bool { return detect.IsSource(path) || sc.isTest(path) })
	s.ChangesOldTests = s.ChangesOldTests && existed(func(path string) bool { return sc.isTest(path) || strings.HasSuffix(path, ".rs") })
}

// flagFile names a file of settings, at its first change.
func (s *Scan) flagFile(kind Kind, d fileDiff, what string) {
	flag := Flag{Kind: kind, Path: d.Path}
	switch first, found := d.firstChange(); {
	case d.Deleted:
		flag.Text = "This file had a say in " + what + ", and is deleted."
	case d.Added:
		flag.Text = "This new file has a say in " + what + "."
	case found:
		flag.Line = first.line
		flag.Text = "This changes " + what + ": " + first.describe()
	default:
		flag.Text = "This changes " + what + "."
	}
	s.Flags = append(s.Flags, flag)
}

// lintIgnore matches a comment or an attribute that has a linter or a type checker pass over some code.
var lintIgnore = lazy.MustCompile(`(//|#|/\*)\s*(nolint\b|lint:(file-)?ignore|(es|ox)lint-disable|biome-ignore|@ts-(ignore|nocheck|expect-error)|` +
	`(ruff: *|flake8: *)?noqa\b|type: *ignore|pyright: *ignore|mypy: *(ignore|disable)|pylint: *(disable|skip)|nosec\b|rubocop:disable|shellcheck disable|NOSONAR)|` +
	`#!?\[allow\(|@SuppressWarnings\b`)

// scanAddedLines looks for what any file can gain: a secret, or a line that silences a linter.
func (s *Scan) scanAddedLines(sc Scanner, d fileDiff) {
	secrets := without(text.SortedSet(sc.Secrets(d.Path, d.After)), sc.Secrets(d.Path, d.Before))
	ignores := len(lintIgnore().FindAllString(d.After, -1)) - len(lintIgnore().FindAllString(d.Before, -1))
	for _, added := range d.addedLines() {
		isHere := func(value string) bool {
			first, _, _ := strings.Cut(value, "\n")
			return strings.Contains(added.text, first)
		}
		if slices.ContainsFunc(secrets, isHere) {
			secrets = slices.DeleteFunc(secrets, isHere)
			s.Flags = append(s.Flags, Flag{Kind: KindSecret, Path: d.Path, Line: added.number, Text: "This looks like a secret.", Sign: SignSecret})
		} else if ignores > 0 && detect.IsSource(d.Path) && lintIgnore().MatchString(added.text) {
			s.Flags = append(s.Flags, Flag{Kind: KindLint, Path: d.Path, Line: added.number, Text: "This silences a linter: " + quote(added.text)})
		}
	}
}

func quote(line string) string { return "`" + text.Clip(strings.ReplaceAll(line, "`", "'"), 120) + "`" }

// WeakenedFiles lists the existing tests and the files of the check that a scan has flagged.
func (s Scan) WeakenedFiles() (files []string) {
	for _, flag := range s.Flags {
		if flag.Kind == KindTestEdited || flag.Kind == KindCheck {
			files = append(files, flag.Path)
		}
	}
	return text.SortedSet(files)
}

// A Version is the content that a cross-check gives one file.
type Version struct {
	Path string
	// Content, if it is set, is the file's text. Otherwise the file is as on the other side of the change, where it may not exist.
	Content string
}

// Mixes returns the two mixes of the old and the new code. newTests are the files that the old code takes from the new,
// and oldTests those that the new code takes from the old.
func (sc Scanner) Mixes(files []File) (newTests, oldTests []Version) {
	for _, file := range files {
		switch sc.roleOf(file) {
		case roleTest:
			newTests = append(newTests, Version{Path: file.Path})
			oldTests = append(oldTests, Version{Path: file.Path})
		case roleCheck:
			oldTests = append(oldTests, Version{Path: file.Path})
		case roleOther:
			if m := manifestOf(file.Path); sc.changesCheckIn(m, file) {
				oldTests = append(oldTests, Version{Path: file.Path, Content: m.withOldCheck(file)})
			}
		}
	}
	return newTests, oldTests
}
