// Package transcript runs tests that are written as commands, each with the output that it must give.
// They are the files of a package's testdata folder. `go test -rewrite` writes their outputs anew, for review.
package transcript

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
)

// Commands are what a transcript can say, by name.
type Commands map[string]func(*Line)

// Walk runs every transcript, each with commands of its own.
func Walk(t *testing.T, start func(*testing.T) Commands) {
	datadriven.Walk(t, "testdata", func(t *testing.T, file string) {
		commands := start(t)
		datadriven.RunTest(t, file, func(t *testing.T, d *datadriven.TestData) string {
			line := &Line{Input: d.Input, t: t, data: d, asked: map[string]bool{}}
			if commands[d.Cmd] == nil {
				line.Fatalf("unknown command %q", d.Cmd)
			}
			commands[d.Cmd](line)
			line.checkAllAsked()
			return line.output.String()
		})
	})
}

// Line is one command, such as `done lead unit=api objects=(too slow, too big)`.
type Line struct {
	// Input is the text below the command.
	Input string

	t      *testing.T
	data   *datadriven.TestData
	asked  map[string]bool
	output strings.Builder
}

// Subject is the word after the command.
func (l *Line) Subject() string {
	if len(l.data.CmdArgs) == 0 {
		l.Fatalf("%s needs a word after it", l.data.Cmd)
	}
	l.asked[l.data.CmdArgs[0].Key] = true
	return l.data.CmdArgs[0].Key
}

// Has reports whether the line has an argument, with or without a value.
func (l *Line) Has(name string) bool {
	l.asked[name] = true
	return l.data.HasArg(name)
}

// List returns an argument's values.
func (l *Line) List(name string) []string {
	l.asked[name] = true
	arg, _ := l.data.Arg(name)
	return arg.Vals
}

// Text returns an argument's value, or "".
func (l *Line) Text(name string) string { return strings.Join(l.List(name), ", ") }

// Int returns an argument's number or, if it is absent, the default.
func (l *Line) Int(name string, byDefault int) int {
	l.asked[name] = true
	l.data.MaybeScanArgs(l.t, name, &byDefault)
	return byDefault
}

// Pairs returns all the arguments that have a value.
func (l *Line) Pairs() map[string]string {
	pairs := map[string]string{}
	for _, arg := range l.data.CmdArgs {
		if len(arg.Vals) > 0 {
			pairs[arg.Key] = l.Text(arg.Key)
		}
	}
	return pairs
}

// checkAllAsked keeps a misspelt argument from passing for a test.
func (l *Line) checkAllAsked() {
	for _, arg := range l.data.CmdArgs {
		if !l.asked[arg.Key] {
			l.Fatalf("%s has no use for %s", l.data.Cmd, arg.Key)
		}
	}
}

// Printf adds to the output. Further lines are indented, and blank ones left out, since one would end the output.
func (l *Line) Printf(format string, args ...any) {
	indent := ""
	for text := range strings.SplitSeq(fmt.Sprintf(format, args...), "\n") {
		if strings.TrimSpace(text) != "" {
			l.output.WriteString(indent + strings.TrimRight(text, " ") + "\n")
			indent = "    "
		}
	}
}

// Fatalf ends the test, and names the line.
func (l *Line) Fatalf(format string, args ...any) {
	l.t.Helper()
	l.data.Fatalf(l.t, format, args...)
}

// Must ends the test on an error that it does not expect.
func (l *Line) Must(err error) {
	l.t.Helper()
	if err != nil {
		l.Fatalf("%v", err)
	}
}
