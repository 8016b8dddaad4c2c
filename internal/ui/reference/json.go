package main

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/invopop/jsonschema"

	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/stats"
	"github.com/conductor/conductor/internal/ui/cli"
)

const aboutJSON = "# JSON\n\n" +
	"| Command | Prints |\n|---|---|\n" +
	"| `conductor status --json` | One [Status](#status) |\n" +
	"| `conductor intents --json` | A list with one [Row](#row) for each intent, those that need a person first |\n" +
	"| `conductor log --json` | One [LogLine](#logline) on each line |\n" +
	"| `conductor stats --json` | One [Stats](#stats) |\n\n" +
	"A later release may add fields, and removes none. A field marked ? is left out when it is empty. An object may be null.\n"

// betterNames are for types whose own say too little outside their packages.
var betterNames = map[reflect.Type]string{
	reflect.TypeFor[status.Gate](): "Gate", reflect.TypeFor[stats.Stage](): "StageStats",
	reflect.TypeFor[pull.Ref](): "PullRequest", reflect.TypeFor[pull.Placed](): "RepoPullRequest",
}

func jsonPage(comments map[string]string) string {
	r := &jsonschema.Reflector{CommentMap: comments, Anonymous: true, Namer: func(t reflect.Type) string { return betterNames[t] }}
	types := jsonschema.Definitions{}
	var names []string
	for _, printed := range []any{status.Status{}, status.Row{}, cli.LogLine{}, stats.Stats{}} {
		maps.Copy(types, r.Reflect(printed).Definitions)
		names = append(names, reflect.TypeOf(printed).Name())
	}
	parts := slices.DeleteFunc(slices.Sorted(maps.Keys(types)), func(name string) bool { return slices.Contains(names, name) })
	page := aboutJSON
	for _, name := range slices.Concat(names, parts) {
		page += "\n## " + name + "\n\n"
		if types[name].Properties == nil {
			page += "A " + typeOf(types[name]) + ".\n"
			continue
		}
		page += "| Field | Type | Meaning |\n|---|---|---|\n"
		for key, field := range types[name].Properties.FromOldest() {
			mark := " ?"
			if slices.Contains(types[name].Required, key) {
				mark = ""
			}
			page += row("`"+key+"`"+mark, typeOf(field), strings.TrimSpace(field.Description))
		}
	}
	return page
}
