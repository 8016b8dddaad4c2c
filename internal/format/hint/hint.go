// Package hint makes the commands that Conductor suggests act on the intent that they are about.
package hint

import (
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/conductor/conductor/internal/base/lazy"
)

var quoted = lazy.MustCompile("`conductor ([a-z-]+)([^`\n]*)`")

// ofOneIntent are the commands that go by the active intent unless they are told another.
var ofOneIntent = strings.Fields("amend answer approve archive ask brief cancel commit diff jump log park reject run ship skip status sync try undo-landing watch")

var (
	namesItsIntent = lazy.MustCompile(` --(intent|gate)\b`)
	startsAnother  = lazy.MustCompile(`"| --(issue|label)\b`)
)

// For adds --intent to each command in backticks that needs it. With no intent, it changes nothing.
func For(intent, words string) string {
	if intent == "" {
		return words
	}
	return quoted().ReplaceAllStringFunc(words, func(command string) string {
		parts := quoted().FindStringSubmatch(command)
		verb, arguments := parts[1], parts[2]
		if !slices.Contains(ofOneIntent, verb) || namesItsIntent().MatchString(arguments) || verb == "run" && startsAnother().MatchString(arguments) {
			return command
		}
		end := strings.Index(arguments+" -- ", " -- ")
		return "`conductor " + verb + arguments[:end] + " --intent " + shellescape.Quote(intent) + arguments[end:] + "`"
	})
}

// Refused names the hosts that the sandbox has refused, and the settings that would allow them.
func Refused(hosts []string) string {
	isPort := func(host string) bool { return strings.HasPrefix(host, "localhost:") }
	words := "The sandbox has refused " + strings.Join(hosts, ", ") + "."
	if slices.ContainsFunc(hosts, isPort) {
		words += " Add to sandbox.ports each port of this machine that the work needs."
	}
	if slices.ContainsFunc(hosts, func(host string) bool { return !isPort(host) }) {
		words += " Add the hosts that the work needs to sandbox.network or, for a stranger's work, to sandbox.strangers."
	}
	return words
}
