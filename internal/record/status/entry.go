package status

import (
	"cmp"
	"strings"

	"github.com/conductor/conductor/internal/format/audit"
)

// Describe puts what a reader wants of an audit entry on one line.
func Describe(entry audit.Entry) string {
	var parts []string
	for _, field := range entry.Details() {
		if field.Value != "" {
			parts = append(parts, field.Name+": "+field.Value)
		}
	}
	return cmp.Or(strings.Join(parts, " | "), entry.Prose())
}
