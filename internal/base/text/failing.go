package text

import (
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/lazy"
)

// The lines of a check's output that tell of a failure: surely, or only perhaps, since passing tests log with a place too.
var (
	surelyFailing  = lazy.MustCompile(`\bFAIL|\bERROR\b|(?i:\berror(:|\[| TS)|\bpanic:|^not ok\b|\bassertion)|\w(Error|Exception)\b|^E {3}|[✗✕✖●]`)
	perhapsFailing = lazy.MustCompile(`^\S+\.\w+:\d+:`)
)

// FailingLines picks at most so many lines of a check's output that say what is wrong, in their order. A line that only names a
// place counts if it follows such a line, or if there are none.
func FailingLines(output string, most int) []string {
	var sure, placed []string
	follows := false
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		isPlaced := perhapsFailing().MatchString(line)
		switch follows = surelyFailing().MatchString(line) && !isPlaced || follows && isPlaced; {
		case follows && len(sure) < most && !slices.Contains(sure, line):
			sure = append(sure, line)
		case isPlaced && len(placed) < most && !slices.Contains(placed, line):
			placed = append(placed, line)
		}
	}
	if sure == nil {
		return placed
	}
	return sure
}

// FailingFirst is [Tail] for a check's output. If that would lose lines that say what is wrong, those come first.
func FailingFirst(output string, n int) string {
	const most = 20
	failing := FailingLines(output, most)
	if tail := Tail(output, n); !slices.ContainsFunc(failing, func(line string) bool { return !strings.Contains(tail, line) }) {
		return tail
	}
	var first strings.Builder
	for _, line := range failing {
		if first.Len() < n/4 {
			first.WriteString(Clip(line, n/4) + "\n")
		}
	}
	return first.String() + Tail(output, n/2)
}
