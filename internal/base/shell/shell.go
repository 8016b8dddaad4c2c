// Package shell runs the commands that a project's settings hold.
package shell

import (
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
// It leaves alone a script that turns -e off, and one that it cannot parse, which the shell then reports.
func withExits(script string) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil || strings.Contains(script, "set +e") {
		return script
	}
	// In a loop or a branch, `a && b` is the usual way to write "if a".
	syntax.Walk(file, func(node syntax.Node) bool {
		switch block := node.(type) {
		case *syntax.FuncDecl:
			return false // Its caller may be asking a question.
		case *syntax.ForClause:
			exitAfter(block.Do, isNegated)
		case *syntax.WhileClause:
			exitAfter(block.Do, isNegated)
		case *syntax.IfClause:
			exitAfter(block.Then, isNegated)
		}
		return true
	})
	exitAfter(file.Stmts, func(line *syntax.Stmt) bool {
		list, isList := line.Cmd.(*syntax.BinaryCmd)
		return line.Negated || isList && (list.Op == syntax.AndStmt || list.Op == syntax.OrStmt)
	})
	var rewritten strings.Builder
	_ = syntax.NewPrinter().Print(&rewritten, file) // It writes to memory.
	return rewritten.String()
}

func isNegated(line *syntax.Stmt) bool { return line.Negated }

// exitAfter turns each chosen line into `line || exit`.
func exitAfter(lines []*syntax.Stmt, chosen func(*syntax.Stmt) bool) {
	for i, line := range lines {
		if !chosen(line) || line.Background {
			continue
		}
		exit := &syntax.CallExpr{Args: []*syntax.Word{{Parts: []syntax.WordPart{&syntax.Lit{Value: "exit"}}}}}
		lines[i] = &syntax.Stmt{Position: line.Pos(), Cmd: &syntax.BinaryCmd{Op: syntax.OrStmt, X: line, Y: &syntax.Stmt{Cmd: exit}}}
	}
}
