package code

import (
	"cmp"
	"regexp"
)

// Branches names the git branches of one intent.
type Branches struct{ name string }

var unfitForRef = regexp.MustCompile(`[\x00-\x20\x7f~^:?*\[\\/.@]+`)

// BranchesOf returns those of the intent with this id.
func BranchesOf(intent string) Branches { return Branches{unfitForRef.ReplaceAllString(intent, "-")} }

// Intent is where the intent's code gathers.
func (b Branches) Intent() string { return "aidlc/" + b.name }

// Work keeps a unit's source reachable until it merges, and for good if it fails.
func (b Branches) Work(unit string) string {
	return "aidlc-bolt/" + b.name + "/" + cmp.Or(unit, "work")
}
