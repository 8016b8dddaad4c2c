package harness

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// Session takes what a CLI's output says about its run.
type Session interface {
	// Doing reports the agent's current activity.
	Doing(words ...string)
	// Count adds tokens and, unless it is nil, dollars.
	Count(in, out int, usd *float64)
	// Finish notes the CLI's result. A CLI that then hangs has still finished.
	Finish()
	// Fail notes an error, whatever the exit code turns out to be. The status is that of HTTP, or 0.
	Fail(status int, message string)
	// Abort is Fail for a CLI that would go on trying in vain.
	Abort(status int, message string)
	// LiftsAt notes when a usage limit ends.
	LiftsAt(at time.Time)
}

var limitWords = regexp.MustCompile(`(?i)\b429\b|rate.?limit|usage limit|hit your .{0,20}limit|limit reached|` +
	`too many requests|resource.exhausted|quota|overloaded`)

// MentionsLimit reports whether an error's text speaks of a rate limit or a usage limit.
func MentionsLimit(message string) bool { return limitWords.MatchString(message) }

// toolInput holds the arguments that say best what a tool call is about.
type toolInput struct {
	Command  string
	FilePath string `json:"file_path"`
	Path     string `json:"filePath"`
	Pattern  string
}

func (t toolInput) String() string {
	file := filepath.Base(cmp.Or(t.FilePath, t.Path))
	file = strings.TrimPrefix(file, ".") // The base of no path is a dot.
	return cmp.Or(t.Command, t.Pattern, file)
}
