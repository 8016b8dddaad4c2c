// Package shell runs the commands that a project's settings hold.
package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Argv returns the arguments that run a command. One of several lines ends, and fails, at the first line that fails.
func Argv(command string) []string {
	if !strings.Contains(strings.TrimSpace(command), "\n") {
		return []string{"/bin/sh", "-c", command}
	}
	return []string{"/bin/sh", "-ec", withExits(command)}
}

// withExits adds an exit to the lines whose failure the shell's -e passes over: `! a`, and `a && b`.
// It leaves alone a script that it cannot parse, which the shell then reports.
func withExits(script string) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return script
	}
	exitAfter(file.Stmts, false)
	var rewritten strings.Builder
	_ = syntax.NewPrinter().Print(&rewritten, file) // It writes to memory.
	return rewritten.String()
}

// exitIfStrict ends the script with the last status, unless it has turned -e off. It then only passes that status on.
const exitIfStrict = `{ failed_with=$?; case $- in *e*) exit $failed_with ;; esac; (exit $failed_with); }`

// exitAfter rewrites a list of lines, and those in their bodies. It stays out of conditions and functions, whose callers may be asking a question.
func exitAfter(lines []*syntax.Stmt, nested bool) {
	for i, line := range lines {
		if line.Background {
			continue
		}
		list, isList := line.Cmd.(*syntax.BinaryCmd)
		isList = isList && (list.Op == syntax.AndStmt || list.Op == syntax.OrStmt)
		if line.Negated || isList && (!nested || !standsForIf(list)) {
			exit := &syntax.CallExpr{Args: []*syntax.Word{{Parts: []syntax.WordPart{&syntax.Lit{Value: exitIfStrict}}}}}
			lines[i] = &syntax.Stmt{Position: line.Pos(), Cmd: &syntax.BinaryCmd{Op: syntax.OrStmt, X: line, Y: &syntax.Stmt{Cmd: exit}}}
			continue
		}
		for _, body := range bodiesOf(line.Cmd) {
			exitAfter(body, true)
		}
	}
}

func bodiesOf(command syntax.Command) (bodies [][]*syntax.Stmt) {
	switch block := command.(type) {
	case *syntax.ForClause:
		bodies = append(bodies, block.Do)
	case *syntax.WhileClause:
		bodies = append(bodies, block.Do)
	case *syntax.Block:
		bodies = append(bodies, block.Stmts)
	case *syntax.Subshell:
		bodies = append(bodies, block.Stmts)
	case *syntax.IfClause:
		for ; block != nil; block = block.Else {
			bodies = append(bodies, block.Then)
		}
	case *syntax.CaseClause:
		for _, item := range block.Items {
			bodies = append(bodies, item.Stmts)
		}
	case *syntax.BinaryCmd:
		bodies = bodiesOf(block.Y.Cmd)
	}
	return bodies
}

// standsForIf reports whether `a && b` is the short way to write "if a", as it often is in a loop or a branch:
// a is a test, or b leaves or only takes a note.
func standsForIf(list *syntax.BinaryCmd) bool {
	first := list.X
	for inner, ok := first.Cmd.(*syntax.BinaryCmd); ok && inner.Op == syntax.AndStmt; inner, ok = first.Cmd.(*syntax.BinaryCmd) {
		first = inner.X
	}
	return list.Op == syntax.AndStmt && (calls(first, "[", "test", "command") || calls(list.Y, "continue", "break", "exit", ""))
}

// calls reports whether a line is a call of one of some programs. An assignment calls "".
func calls(line *syntax.Stmt, programs ...string) bool {
	call, isCall := line.Cmd.(*syntax.CallExpr)
	if !isCall || len(call.Args) == 0 {
		return isCall && slices.Contains(programs, "")
	}
	return call.Args[0].Lit() != "" && slices.Contains(programs, call.Args[0].Lit())
}
