package toolchain

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A Settings file is one of a tool's.
type Settings struct {
	Path string
	// Name is its place below a step's home, or empty if the tool is told its full path.
	Name string
	// Secret is true if it holds a credential.
	Secret bool
}

var settingsFiles = []string{
	".npmrc", ".yarnrc", ".yarnrc.yml", ".config/pnpm/rc", ".bunfig.toml", ".nvmrc",
	".pip/pip.conf", ".config/pip/pip.conf", ".config/uv/uv.toml", ".config/pypoetry/config.toml", ".condarc", ".python-version",
	".config/go/env", ".cargo/config.toml", ".cargo/config", ".m2/settings.xml", ".m2/toolchains.xml",
	".gradle/gradle.properties", ".gradle/init.gradle", ".bundle/config", ".gemrc", ".config/composer/config.json",
	".tool-versions", ".config/mise/config.toml", ".config/ccache/ccache.conf", ".bazelrc", ".curlrc",
}

// credentialFiles hold nothing else. Some lie beside a tool's programs.
var credentialFiles = []string{
	".netrc", ".pypirc", ".git-credentials", ".cargo/credentials.toml", ".cargo/credentials", ".gem/credentials",
	".config/pypoetry/auth.toml", ".config/composer/auth.json", ".docker/config.json", ".fly/config.yml", ".pulumi/credentials.json",
}

// settingsVariables each name a file.
var settingsVariables = []string{
	"NPM_CONFIG_USERCONFIG", "npm_config_userconfig", "PIP_CONFIG_FILE", "UV_CONFIG_FILE", "GOENV", "CONDARC", "NETRC",
	"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT", "CARGO_HTTP_CAINFO",
}

// FindSettings lists the files that the user has.
func FindSettings(home string) []Settings {
	var wanted, found []Settings
	for _, name := range slices.Concat(settingsFiles, credentialFiles) {
		wanted = append(wanted, Settings{Path: inHome(home, name), Name: name, Secret: slices.Contains(credentialFiles, name)})
	}
	for _, variable := range settingsVariables {
		wanted = append(wanted, Settings{Path: os.Getenv(variable), Secret: variable == "NETRC"})
	}
	for i := 0; i < len(wanted); i++ {
		file := wanted[i]
		data, err := os.ReadFile(file.Path)
		if err != nil || !filepath.IsAbs(file.Path) {
			continue
		}
		file.Secret = file.Secret || HoldsCredential(string(data))
		found = append(found, file)
		if file.Name != "" {
			wanted = append(wanted, certificatesOf(file.Path)...)
		}
	}
	return found
}

func certificatesOf(settings string) (files []Settings) {
	pairs := readPairs(settings)
	for _, key := range []string{"cafile", "cert", "cainfo"} {
		files = append(files, Settings{Path: pairs[key]})
	}
	return files
}

var (
	// A reference names a variable, or the like, in place of its value.
	reference = regexp.MustCompile(`\$\{[^}]*\}|\$[A-Z_]+\b`)
	// These are a value under a telling name, a URL with a user, a header, curl's login, Bundler's, and a key.
	credential = regexp.MustCompile(`(?im)` +
		`(token|password|passwd|passphrase|pwd|secret|credentials?|_auth|authident|api.?key|access.?key|[._]key|pass)["']?[ \t]*[=:>][ \t]*["']?[^\s"'<]` +
		`|https?://[^/\s@]*[^/\s@:][^/\s@]*@` +
		`|\b(bearer|basic)[ \t]+[\w+/=.-]{8,}` +
		`|^[ \t]*(-u|-{0,2}(proxy-)?user)[ \t=:]+\S+:\S` +
		`|^BUNDLE_\w+__(com|org|io|net|dev)\w*/?:[ \t]*\S` +
		`|PRIVATE KEY`)
)

// HoldsCredential reports whether the text of a settings file seems to. A credential in a comment counts too.
func HoldsCredential(settings string) bool {
	return credential.MatchString(reference.ReplaceAllString(strings.ReplaceAll(settings, "\x00", ""), ""))
}
