package secret

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/subosito/gotenv"

	"github.com/conductor/conductor/internal/base/text"
)

// MaxFile is the size of the largest file that is searched for secrets.
const MaxFile = 256 << 10

var (
	ofVariables = regexp.MustCompile(`(?i)(^|\.)env(rc)?($|[.-])|\.vars$`)
	// Only in settings does a value stand without quotes. In a program, that is code.
	ofSettings = regexp.MustCompile(`(?i)^\.?[^.]*$|\.(ya?ml|ini|properties|conf|cfg|cnf|txt|toml|key|secrets?|local)$`)
	element    = regexp.MustCompile(`<([\w.-]+)>([^<\n]+)</`)
	netrcLogin = regexp.MustCompile(`\b(password)[ \t]+(\S+)`)
)

// InFile returns the secrets in a file that git does not store in the clear, such as a .env or a key.
func InFile(name string, content []byte) []Secret {
	if len(content) > MaxFile {
		return nil
	}
	whole, base := strings.TrimSpace(text.Decode(content)), path.Base(name)
	if strings.Contains(whole, "\x00") {
		return nil
	}
	var values []string
	for _, s := range shapesIn(whole) {
		values = append(values, whole[s.from:s.to])
	}
	if isAlone := !strings.ContainsAny(strings.TrimRight(whole, "="), "=\n{<") && !strings.Contains(whole, ": "); isAlone {
		if isRandom(whole) || isTelling(strings.TrimSuffix(name, ".txt")) {
			values = append(values, whole)
		}
	}
	found := named(name, values)
	pairs := pairsIn(base, whole)
	for _, pair := range pairs {
		values := inPair(pair.Name, pair.Value)
		if ofVariables.MatchString(base) && isRandom(pair.Value) {
			values = append(values, pair.Value)
		}
		found = append(found, named(pair.Name, values)...)
	}
	return found
}

// pairsIn returns all that a file sets, secret or not.
func pairsIn(base, whole string) (pairs []Secret) {
	isEnv := ofVariables.MatchString(base)
	if isEnv {
		for line := range strings.Lines(whole) { // The parser gives up at the first line that it cannot read.
			for name, value := range gotenv.Parse(bytes.NewBufferString(line)) {
				pairs = append(pairs, Secret{name, value})
			}
		}
	}
	for _, match := range setting.FindAllStringSubmatch(whole, -1) {
		if match[4] == "" || isEnv || ofSettings.MatchString(base) {
			pairs = append(pairs, Secret{match[1], match[2] + match[3] + match[4]})
		}
	}
	others := element.FindAllStringSubmatch(whole, -1)
	if strings.HasSuffix(base, "netrc") {
		others = slices.Concat(others, netrcLogin.FindAllStringSubmatch(whole, -1))
	}
	for _, match := range others {
		pairs = append(pairs, Secret{match[1], match[2]})
	}
	return pairs
}
