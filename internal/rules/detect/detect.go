// Package detect tells what a project is made of from its files, with no model.
package detect

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/lazy"
	"github.com/conductor/conductor/internal/base/text"
)

// Project is what detection found.
type Project struct {
	Brownfield                          bool
	Languages, Frameworks, BuildSystems []string
	// Check, Setup, Lint and TypeCheck are the project's likely commands, or empty.
	Check, Setup, Lint, TypeCheck string
	// LintScript calls the project's own script that lints, unless it has none or its check calls that already.
	LintScript string
	// Copy lists what the check needs of the files that git ignores.
	Copy []string
	// HasOwnSource is true if not all of the code is in other repositories within the project.
	HasOwnSource bool
}

var languages = map[string]string{
	".go": "Go", ".py": "Python", ".js": "JavaScript", ".mjs": "JavaScript", ".cjs": "JavaScript", ".jsx": "JavaScript",
	".ts": "TypeScript", ".tsx": "TypeScript", ".rs": "Rust", ".java": "Java", ".kt": "Kotlin", ".rb": "Ruby", ".php": "PHP",
	".cs": "C#", ".c": "C", ".cc": "C++", ".cpp": "C++", ".swift": "Swift", ".sh": "Shell", ".tf": "Terraform",
	".scala": "Scala", ".ex": "Elixir", ".dart": "Dart", ".vue": "Vue", ".html": "HTML", ".lua": "Lua", ".pl": "Perl",
}

// builds are in order of preference: the first manifest that exists gives the commands.
var builds = []struct{ manifest, name, check, setup, lint, types string }{
	{"go.mod", "Go modules", "go test ./...", "", "! gofmt -l . | sed 's/^/gofmt would change /' | grep .", "go vet ./..."},
	{"Cargo.toml", "Cargo", "cargo test", "", "cargo clippy -q", "cargo check -q"},
	{"pnpm-lock.yaml", "pnpm", "pnpm test", "pnpm install --frozen-lockfile", "", ""},
	{"yarn.lock", "Yarn", "yarn test", "yarn install --frozen-lockfile", "", ""},
	{"package-lock.json", "npm", "npm test", "npm ci", "", ""},
	{"package.json", "npm", "npm test", "npm install --no-package-lock", "", ""},
	{"uv.lock", "uv", "uv run pytest", "uv sync", "", ""},
	{"poetry.lock", "Poetry", "poetry run pytest", "poetry install", "", ""},
	{"pyproject.toml", "pyproject", pytest, "", "", ""},
	{"requirements.txt", "pip", pytest, "", "", ""},
	{"setup.py", "setuptools", pytest, "", "", ""},
	{"pom.xml", "Maven", "mvn -B -q test", "", "", ""},
	{"build.gradle", "Gradle", "./gradlew test", "", "", ""},
	{"build.gradle.kts", "Gradle", "./gradlew test", "", "", ""},
	{"Gemfile", "Bundler", "bundle exec rake test", "bundle install", "", ""},
	{"Makefile", "Make", "make test", "", "", ""},
}

// frameworks are found by a word in a manifest.
var frameworks = [][2]string{
	{`"react"`, "React"}, {`"next"`, "Next.js"}, {`"vue"`, "Vue"}, {`"svelte"`, "Svelte"}, {`"@angular/core"`, "Angular"},
	{`"express"`, "Express"}, {`"fastify"`, "Fastify"}, {`"@nestjs/core"`, "NestJS"}, {"aws-cdk", "AWS CDK"},
	{"django", "Django"}, {"flask", "Flask"}, {"fastapi", "FastAPI"}, {"gin-gonic/gin", "Gin"}, {"labstack/echo", "Echo"},
	{"go-chi/chi", "chi"}, {"spf13/cobra", "Cobra"}, {"axum", "Axum"}, {"actix-web", "Actix"},
	{"spring-boot", "Spring Boot"}, {"rails", "Rails"},
}

// IsSource reports whether a file is in a language that is known here.
func IsSource(file string) bool { return languages[path.Ext(file)] != "" }

// IsManifest reports whether a path is that of a build system's file, at the top of a project.
func IsManifest(file string) bool {
	for _, build := range builds {
		if build.manifest == file {
			return true
		}
	}
	return false
}

// Scan looks at a project's paths, and reads its manifests.
func Scan(paths []string, read func(path string) string) Project {
	var p Project
	counts, top := map[string]int{}, map[string]bool{}
	for _, file := range paths {
		if language := languages[path.Ext(file)]; language != "" && !strings.HasPrefix(file, ".") {
			counts[language]++
		}
		if folder, _, below := strings.Cut(file, "/"); below {
			top[folder+"/"] = true
		} else {
			top[file] = true
		}
	}
	p.Languages = slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
	manifests := ""
	for _, build := range builds {
		if !top[build.manifest] {
			continue
		}
		if check := checkThatExists(build.check, top, read); p.Check == "" && (check != "" || len(p.BuildSystems) == 0) {
			p.Check = check
			p.Setup = build.setup
			p.Lint = build.lint
			p.TypeCheck = build.types
		}
		p.BuildSystems = slices.Compact(append(p.BuildSystems, build.name))
		if !strings.Contains(build.manifest, "lock") {
			manifests += strings.ToLower(read(build.manifest))
		}
	}
	for _, framework := range frameworks {
		if strings.Contains(manifests, framework[0]) {
			p.Frameworks = append(p.Frameworks, framework[1])
		}
	}
	if p.Check == pytest && top["src/"] {
		p.Check = sourceFirst + pytest
	}
	p.findTools(top, manifests)
	p.LintScript = lintScript(p.Check, read)
	p.Brownfield = len(p.Languages)+len(p.BuildSystems) > 0
	return p
}

var makesTest = lazy.MustCompile(`(?m)^([^\s:#=]+ +)*test( +[^\s:=]+)* *:([^=]|$)|^-?include `)

// checkThatExists returns a build system's usual check, if the project has what that calls, or else another or none.
func checkThatExists(check string, top map[string]bool, read func(path string) string) string {
	switch check {
	case "npm test", "pnpm test", "yarn test":
		if script := scriptsOf(read)["test"]; script == "" || strings.Contains(script, "no test specified") {
			return ""
		}
	case "make test":
		if !makesTest().MatchString(read("Makefile")) {
			return ""
		}
	case "./gradlew test":
		if !top["gradlew"] {
			return "gradle test"
		}
	}
	return check
}

func scriptsOf(read func(path string) string) map[string]string {
	var manifest struct{ Scripts map[string]string }
	_ = json.NewDecoder(text.NewReader([]byte(read("package.json")))).Decode(&manifest) // One that cannot be read has no script.
	return manifest.Scripts
}

var (
	makesLint     = lazy.MustCompile(`(?m)^lint *:([^=]|$).*\n(\t.*\n?)*`)
	testNeedsLint = lazy.MustCompile(`(?m)^test *:.*\blint\b`)
	// rewrites matches a linter that is told to change the source, which a check must not do.
	rewrites = lazy.MustCompile(`--(fix|write)\b| -w\b`)
)

func lintScript(check string, read func(path string) string) string {
	if manager, isScript := strings.CutSuffix(check, " test"); isScript && slices.Contains([]string{"npm", "pnpm", "yarn"}, manager) {
		scripts := scriptsOf(read)
		lint, tests := scripts["lint"], scripts["pretest"]+" "+scripts["test"]+" "+scripts["posttest"]
		if lint == "" || rewrites().MatchString(lint) || strings.Contains(tests, "lint") || strings.Contains(tests, lint) {
			return ""
		}
		return manager + " run lint"
	}
	makefile := read("Makefile")
	rule := makesLint().FindString(makefile)
	if check == "" || rule == "" || rewrites().MatchString(rule) || check == "make test" && testNeedsLint().MatchString(makefile) {
		return ""
	}
	return "make lint"
}

// withoutLock has, for each setup that needs a lock file, that file and the setup that does without it.
var withoutLock = []struct{ lock, needing, instead string }{
	{"package-lock.json", "npm ci", "npm install --no-package-lock"},
	{"pnpm-lock.yaml", "pnpm install --frozen-lockfile", "pnpm install --no-frozen-lockfile"},
	{"yarn.lock", "yarn install --frozen-lockfile", "yarn install"},
}

// WithoutIgnored fits the commands to a view, which lacks the files that git ignores. It has a Go workspace copied.
func (p Project) WithoutIgnored(ignored []string) Project {
	for _, file := range ignored {
		if name := path.Base(file); name == "go.work" || name == "go.work.sum" {
			p.Copy = append(p.Copy, file)
		}
		for _, setup := range withoutLock {
			if path.Base(file) == setup.lock {
				p.Setup = strings.ReplaceAll(p.Setup, setup.needing, setup.instead)
			}
		}
	}
	return p
}

// findTools picks the linter and the type checker that the project has set up itself.
func (p *Project) findTools(top map[string]bool, manifests string) {
	if top["package.json"] && strings.Contains(manifests, `"lint"`) {
		p.Lint = "npm run --silent lint"
	} else if strings.Contains(manifests, "ruff") {
		p.Lint = "ruff check ."
	}
	if top["tsconfig.json"] {
		p.TypeCheck = "npx --no-install tsc --noEmit"
	} else if strings.Contains(manifests, "mypy") {
		p.TypeCheck = "mypy ."
	}
}

var dependencyLists = lazy.MustCompile(`^(package(-lock)?\.json|npm-shrinkwrap\.json|\.npmrc|\.yarnrc.*|pnpm-.*\.yaml|.*\.lockb?|` +
	`go\.(mod|sum|work)|Cargo\.toml|pyproject\.toml|setup\.(py|cfg)|requirements.*\.txt|Pipfile|Gemfile|composer\.json|mix\.exs|` +
	`pom\.xml|.*\.gradle(\.kts)?|\.nvmrc|\.(node|python|ruby)-version|\.tool-versions|rust-toolchain.*)$`)

// ListsDependencies reports whether a file of that name has a say in what a package manager installs.
func ListsDependencies(name string) bool { return dependencyLists().MatchString(name) }
