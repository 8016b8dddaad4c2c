package code

import (
	"fmt"

	"github.com/conductor/conductor/internal/base/text"
)

// Size counts the files that a change touches, and the lines that it adds and removes.
type Size struct {
	Files   int `json:"files"`
	Added   int `json:"added"`
	Removed int `json:"removed"`
}

// String is empty for no change.
func (s Size) String() string {
	if s.Files == 0 {
		return ""
	}
	return fmt.Sprintf("%s +%d -%d", text.Count(s.Files, "file"), s.Added, s.Removed)
}

// ParseSize is the reverse of [Size.String].
func ParseSize(written string) (s Size) {
	var noun string
	_, _ = fmt.Sscanf(written, "%d %s +%d -%d", &s.Files, &noun, &s.Added, &s.Removed) // It is only shown.
	return s
}
