package evidence

import (
	"path"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/conductor/conductor/internal/base/lazy"
)

// A role is what a file means to the check.
type role int

const (
	roleOther role = iota
	// roleTest is a test, or a fixture, a snapshot or a helper of tests.
	roleTest
	// roleCheck is a file that says which tests run, and how.
	roleCheck
	roleLint
	roleCI
)

var (
	testPath = lazy.MustCompile(`(^|/)(tests?|__tests__|__snapshots__|__mocks__|__fixtures__|spec|testdata|e2e)/|[_.-](test|spec|test-d)s?\.\w+$|` +
		`(^|/)(test[_.-][^/]*|tests\.\w+|conftest\.py)$|(Tests?|IT)\.(java|kt|scala|cs|php|swift)$|\.snap$`)
	testSettings = lazy.MustCompile(`^((jest|vitest|playwright|ava|karma)\.(conf|config|workspace)\..*|\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|` +
		`\.mocharc.*|mocha\.opts|\.(tap|nyc|c8|coverage)rc.*|\.rspec|phpunit\.xml.*|nextest\.toml|junit-platform\.properties|testng\.xml|(maven|jvm)\.config)$`)
	// toolSettings matches the files of a package manager or a compiler, and runsDifferently what in them bears on how tests run.
	toolSettings    = lazy.MustCompile(`(^|/)(\.npmrc|\.yarnrc(\.yml)?|\.cargo/config(\.toml)?)$`)
	runsDifferently = lazy.MustCompile(`(?i)node.?options|script.?shell|ignore.?scripts|if.?present|runner|alias|\btest\b`)
	// steersPytest matches what makes a conftest.py more than fixtures.
	steersPytest = lazy.MustCompile(`collect_ignore|def pytest_(collect|ignore_collect|runtest|sessionfinish|configure|cmdline|pyfunc)|` +
		`autouse|sys\.modules|^(setattr\(|\w+\.\w+ *=)`)
	lintSettings = lazy.MustCompile(`^(\.golangci\..*|staticcheck\.conf|\.?revive\.toml|\.eslintrc.*|\.eslintignore|eslint\.config\..*|biome\.jsonc?|` +
		`\.prettier(rc.*|ignore)|[tj]sconfig.*\.json|\.?ruff\.toml|\.flake8|\.?mypy\.ini|\.?pylintrc|pyrightconfig\.json|\.?clippy\.toml|\.?rustfmt\.toml|` +
		`\.rubocop\.yml|checkstyle.*\.xml|\.pre-commit-config\.yaml|\.?lefthook\.ya?ml)$`)
	hookPath = lazy.MustCompile(`(^|/)\.(husky|githooks|lefthook)/|(^|/)(\.commitlintrc|commitlint\.config)[^/]*$`)
	ciPath   = lazy.MustCompile(`(^|/)(\.(github|gitea|forgejo)/(workflows|actions)/|\.(circleci|buildkite|woodpecker|ci)/|\.gitlab/ci/|` +
		`(\.gitlab-ci|\.travis|\.drone|\.woodpecker|\.cirrus|\.?appveyor|azure-pipelines|bitbucket-pipelines|buildspec|cloudbuild)\.ya?ml$|Jenkinsfile$)`)
)

func steersTool(file File) bool {
	return !slices.Equal(linesMatching(runsDifferently, file.Before), linesMatching(runsDifferently, file.After))
}

func (sc Scanner) roleOf(file File) role {
	name := path.Base(file.Path)
	switch {
	case testSettings().MatchString(name), toolSettings().MatchString(file.Path) && steersTool(file),
		name == "conftest.py" && !slices.Equal(linesMatching(steersPytest, file.Before), linesMatching(steersPytest, file.After)):
		return roleCheck
	case sc.isTest(file.Path) && !IsCI(file.Path):
		return roleTest
	case sc.checkFiles[file.Path] && manifestOf(file.Path).check == nil && !lintSettings().MatchString(name):
		return roleCheck
	case lintSettings().MatchString(name), hookPath().MatchString(file.Path):
		return roleLint
	case IsCI(file.Path):
		return roleCI
	}
	return roleOther
}

// IsCI reports whether a file is a part of a project's CI, by its name.
func IsCI(file string) bool { return ciPath().MatchString(file) }

func (sc Scanner) isTest(file string) bool { return IsTest(sc.TestFiles, file) }

// IsTest reports whether a file is a test, or a part of one, by the project's globs or, if it has none, by its name.
func IsTest(globs []string, file string) bool {
	if len(globs) == 0 {
		return testPath().MatchString(file)
	}
	return slices.ContainsFunc(globs, func(glob string) bool {
		return doublestar.MatchUnvalidated(path.Clean(glob)+"{,/**}", file) || doublestar.MatchUnvalidated(glob, path.Base(file))
	})
}

func linesMatching(pattern lazy.Regexp, content string) []string {
	return slices.DeleteFunc(linesOf(content), func(line string) bool { return !pattern().MatchString(line) })
}
