package status

import (
	"cmp"
	"strings"

	"github.com/conductor/conductor/internal/format/audit"
)

// Describe puts what a reader wants of an audit entry on one line.
func Describe(entry audit.Entry) string {
	return describe(entry, func(field audit.Field) string { return field.Value })
}

// DescribeInLines is [Describe] with each value as it was said, line breaks too.
func DescribeInLines(entry audit.Entry) string {
	return describe(entry, func(field audit.Field) string {
		if field.Value != entry.Get(field.Name) { // The name is there twice.
			return field.Value
		}
		return entry.Words(field.Name)
	})
}

func describe(entry audit.Entry, valueOf func(audit.Field) string) string {
	var parts []string
	for _, field := range entry.Details() {
		if field.Value != "" {
			parts = append(parts, field.Name+": "+valueOf(field))
		}
	}
	return cmp.Or(strings.Join(parts, " | "), entry.Prose())
}
