// Package questions is the format of a stage's questions file, and of the answers that people give.
package questions

import (
	"fmt"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/hint"
)

// MaxOptions leaves the letter X for "Other".
const MaxOptions = 23

// Block is one question of a file.
type Block struct {
	// ID is "Q1" and so on, or empty for an unnumbered block.
	ID      string
	Text    string
	Options []string
	// Answer is what stands after the answer tag, as typed.
	Answer string

	answerFrom, answerTo int // The lines of the tag and of the words after it.
}

// Append adds a question to a file, which may be empty. The asker's words are quoted, so they cannot pose as an answer.
func Append(data []byte, intent, stage, id, question string, options []string, ownWords bool) []byte {
	content := strings.TrimRight(text.Decode(data), "\n")
	if content == "" {
		content = "# Questions: " + stage + hint.For(intent, "\n\nWrite a letter or your own words after each answer tag, then run `conductor answer`.")
	}
	first, rest, _ := strings.Cut(text.Decode([]byte(strings.TrimSpace(question))), "\n")
	out := fmt.Appendf(nil, "%s\n\n## %s. %s\n\n", content, id, first)
	if rest != "" {
		out = fmt.Appendf(out, "%s\n\n", text.Indent(rest, "> "))
	}
	for i, choice := range options {
		out = fmt.Appendf(out, "- %s. %s\n", Letter(i), text.Squeeze(choice))
	}
	if ownWords {
		out = append(out, "- X. Other (your own words)\n"...)
	}
	return append(out, "\n[Answer]:\n"...)
}

// Fill writes an answer after a question's tag.
func Fill(data []byte, id, answer string) []byte {
	lines := strings.Split(text.Decode(data), "\n")
	for _, block := range parse(lines) {
		if block.ID == id && block.answerTo > 0 && block.Answer != answer {
			tag := "[Answer]: " + strings.TrimLeft(text.Indent(answer, "    "), " ")
			return []byte(strings.Join(slices.Replace(lines, block.answerFrom, block.answerTo, tag), "\n"))
		}
	}
	return data
}
