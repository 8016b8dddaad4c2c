package main

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/conductor/conductor/internal/ui/cli"
	"github.com/conductor/conductor/internal/ui/workercli"
)

const aboutCommands = `# Commands

Results go to stdout. Progress and errors go to stderr. ` + "`conductor completion bash`" + ` prints shell completion.

| Exit code | Meaning |
|---|---|
| 0 | Done |
| 1 | An error, or Ctrl-C |
| 2 | Wrong usage |
| 3 | A person is needed |
| 4 | Refused, and nothing has changed |

` + "`approve`, `reject`, `answer`, `skip`, `jump`, `amend` and `ship` need a person: they work only from a terminal, the page, " +
	"or a [chat with hooks](harnesses.md#driving-conductor-from-a-chat).\n\n" +
	"`try` exits as its command does. `hook` follows its chat, for which 2 means: block this.\n" + `
Every command takes these flags:

`

func commandsPage() string {
	conductor, worker := cli.Root(), workercli.Root()
	page := aboutCommands + flagTable(conductor.PersistentFlags())
	for _, group := range conductor.Groups() {
		page += "\n## " + strings.TrimSuffix(group.Title, ":") + "\n"
		for _, command := range conductor.Commands() {
			if command.GroupID == group.ID && !command.Hidden {
				page += section(command)
			}
		}
	}
	return page + "\n## On other machines\n" + section(worker)
}

var indent = regexp.MustCompile(`(?m)^  `)

func section(c *cobra.Command) string {
	usage := strings.TrimSuffix(c.UseLine(), " [flags]")
	about := strings.TrimSpace(strings.TrimSuffix(c.Short, ".") + ". " + c.Long)
	text := fmt.Sprintf("\n### %s\n\n`%s`\n\n%s\n\n```sh\n%s\n```\n", c.Name(), usage, about, indent.ReplaceAllString(c.Example, ""))
	if c.LocalFlags().HasAvailableFlags() {
		text += "\n" + flagTable(c.LocalFlags())
	}
	return text
}

func flagTable(flags *pflag.FlagSet) string {
	table := "| Flag | Meaning |\n|---|---|\n"
	flags.VisitAll(func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		name, meaning := "--"+f.Name, f.Usage
		if f.Shorthand != "" {
			name = "-" + f.Shorthand + ", " + name
		}
		if f.Value.Type() != "bool" {
			name += " " + cmp.Or(map[string]string{"int": "N", "stringSlice": "A,B"}[f.Value.Type()], "TEXT")
		}
		if !map[string]bool{"": true, "false": true, "[]": true, "0": true}[f.DefValue] {
			meaning += " (default: " + f.DefValue + ")"
		}
		table += row("`"+name+"`", meaning)
	})
	return table
}

func row(cells ...string) string {
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(cell, "|", `\|`)
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}
