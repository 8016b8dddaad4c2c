// Package secret tells credentials from other values, and takes them out of text.
package secret

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// A Secret is a value that must not be stored or shown, with the name of the variable or the file that it is from.
type Secret struct{ Name, Value string }

// shortest is the length below which a value would be found in any text.
const shortest = 6

var (
	wordBreak = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	// telling matches a name whose words are set apart by spaces.
	telling = regexp.MustCompile(`(token|secrets?|passw(or)?d|passphrase|credentials?|(api|access|private|secret|master|license|auth)key|sshpass|dbpass)\d*( |$)` +
		`|(^| )(pass|pw|creds|pat|auth|authorization|dsn|cookies?|webhook|jwt|bearer|salt|connection ?string|(bw|op) session)\d*( |$)` +
		`| pwd( |$)|(^| )key( base| data| id| \d+)?$|(api|access|private|secret|signing|encryption|ssh) keys? `)
	// describing matches a name that says something about a credential, and does not hold one.
	describing = regexp.MustCompile(`(^| )(public|publishable) | (url|uri|endpoint|host|server|domain|port|sock|file|path|dir|home|name|user|username|email|` +
		`region|mode|type|method|provider|backend|store|helper|issuer|audience|algorithm|scopes?|version|ttl|ms|expiry|expires|expiration|timeout|length|limit|enabled|required)$`)
	// harmless matches switches, small numbers, references to a value, and what examples have in its place.
	harmless = regexp.MustCompile(`(?i)^(|\d{1,4}|true|false|yes|no|on|off|null|none|\$.*|\{.*\}|<.*>|%.*%|\[redacted.*|[*x.]+)$`)
	// everyday matches the passwords of throwaway services, which are ordinary words in any project.
	everyday = regexp.MustCompile(`(?i)^(pass(word|wd)?|secret|token|postgres(ql)?|mariadb|mongodb|change_?me|example|default|development|localhost|testing|your.*)$`)
)

// isTelling reports whether a name is one under which a credential is kept.
func isTelling(name string) bool {
	spaced := strings.ToLower(wordBreak.ReplaceAllString(name, "$1 $2"))
	words := strings.Join(strings.FieldsFunc(spaced, func(r rune) bool { return strings.ContainsRune("_-./: ", r) }), " ")
	return telling.MatchString(words) && (!describing.MatchString(words) || strings.Contains(words, "webhook ur"))
}

// IsCredential reports whether a variable looks like one, by its name or by its value.
func IsCredential(name, value string) bool {
	return isTelling(name) && !harmless.MatchString(value) || inValue(value) != nil
}

// InVariables returns the secrets among some NAME=value pairs.
func InVariables(env []string) (found []Secret) {
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		found = append(found, named(name, inPair(name, value))...)
	}
	return found
}

func inPair(name, value string) []string {
	values := inValue(value)
	if isTelling(name) && !harmless.MatchString(value) && !isPath.MatchString(value) {
		values = append(values, value)
	}
	return values
}

var (
	isPath = regexp.MustCompile(`^(~|\.\.?)?(/[a-z_.][\w.-]*){2,}$`)
	// setting matches name=value within a longer text, such as a query, a connection string, a header or a line of JSON.
	setting = regexp.MustCompile(`([A-Za-z_][\w.-]*)["']?[ \t]*(?:=>?|:)[ \t]*(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|(?:(?i:bearer|basic|token) +)?([^\s"';&,?{\[]+))`)
	// passing matches the names under which a setting within a value holds a credential. Key alone is too common there.
	passing = regexp.MustCompile(`(?i)(token|secret|passw(or)?d|pwd|(api|access|account|private)[_.-]?key|authorization|\bsig)$`)
)

// inValue returns the credentials that a value holds, whatever its name is.
func inValue(value string) (values []string) {
	for _, s := range shapesIn(value) {
		values = append(values, value[s.from:s.to])
	}
	for _, match := range login.FindAllStringSubmatch(value, -1) {
		plain, _ := url.PathUnescape(match[1]) // One that cannot be decoded is known as it is written.
		values = append(values, match[1], plain)
	}
	if strings.ContainsAny(value, "=:") {
		for _, match := range setting.FindAllStringSubmatch(value, -1) {
			if inner := match[2] + match[3] + match[4]; passing.MatchString(match[1]) && !harmless.MatchString(inner) && inner[0] != '/' {
				values = append(values, inner)
			}
		}
	}
	return values
}

// named leaves out the values that cannot be told from other text. One of several lines counts line by line too.
func named(name string, values []string) (secrets []Secret) {
	for _, value := range values {
		parts := []string{strings.TrimSpace(value)}
		for line := range strings.Lines(strings.ReplaceAll(value, `\n`, "\n")) {
			if line = strings.TrimSpace(line); isRandom(line) {
				parts = append(parts, line)
			}
		}
		for _, part := range parts {
			s := Secret{name, part}
			if len(part) >= shortest && !harmless.MatchString(part) && !everyday.MatchString(part) && !slices.Contains(secrets, s) {
				secrets = append(secrets, s)
			}
		}
	}
	return secrets
}

var (
	wordLike = regexp.MustCompile(`^([A-Z]?[a-z_-]{1,15}|\d{1,10})$`)
	oneRun   = regexp.MustCompile(`^[\w+/=-]{16,}$`)
)

// IsWord reports whether a secret might as well be an ordinary word or number of some project.
func (s Secret) IsWord() bool { return wordLike.MatchString(s.Value) }

// isRandom reports whether a value looks like one that a program has made up.
func isRandom(value string) bool {
	const randomBits = 3.3
	return oneRun.MatchString(value) && strings.ContainsAny(value, "0123456789") && !isPath.MatchString(value) && entropy(value) > randomBits
}
