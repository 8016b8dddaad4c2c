package mcp

import (
	"fmt"
	"strings"
	"testing"
)

func TestPick(t *testing.T) {
	sources := []Servers{
		{"docs": {Command: []string{"first", "${KEY}", "${UNSET:-usual}"}}, "web": {}},
		{"Docs": {Command: []string{"second"}}, "WEB": {URL: "https://{env:KEY}.test/sse"}, "a.b": {URL: "u"}, "db": {URL: "u", Headers: map[string]string{"A": "${UNSET}"}}},
		File{Entries: map[string]Entry{"x": {Type: "sse", URL: "events"}}}.Servers(),
	}
	getenv := func(name string) string { return map[string]string{"KEY": "k"}[name] }
	for name, want := range map[string]string{
		"docs":  `{"docs":{"command":"first","args":["k","usual"]}}`,
		"web":   `{"web":{"type":"sse","url":"https://k.test/sse"}}`,
		"x":     `{"x":{"type":"sse","url":"events"}}`,
		"a.b":   `{"a_b":`,
		"db":    `needs UNSET`,
		"other": `known here: a.b, db, docs, web`,
	} {
		picked, err := Pick([]string{name}, sources, getenv)
		if got := fmt.Sprint(string(picked.File().JSON()), err); !strings.Contains(got, want) {
			t.Errorf("%s gives %s", name, got)
		}
	}
}
