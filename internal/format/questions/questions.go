// Package questions is the format of a stage's questions file, and of the answers that people give.
package questions

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/topology"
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

var (
	heading   = regexp.MustCompile(`(?i)^\s{0,3}(?:#{1,6}\s+\**|\*\*)(?:Q|Question\s*)(\d+)\b[.:：)*\s]*(.*)`)
	anyTitle  = regexp.MustCompile(`^\s{0,3}#{1,6}\s+(.*)`)
	option    = regexp.MustCompile(`^\s?(?:[-*+]\s+)?\**([A-Z])[.)]\**\s+(.*)`)
	answerTag = regexp.MustCompile(`(?i)^\s{0,3}(?:[-*+]\s+)?[*_]*(?:\[\s*answer\s*\][*_\s]*[:：]?|answer[*_\s]*[:：])(?:\*\*|__)?(.*)`)
)

// Parse reads every block that has an answer tag or a question number.
func Parse(data []byte) []Block { return parse(strings.Split(text.Decode(data), "\n")) }

func parse(lines []string) []Block {
	var blocks []Block
	var block Block
	var prose, answer []string
	flush := func() {
		if block.ID != "" || block.answerTo > 0 {
			for len(answer) > 0 && filler(answer[len(answer)-1]) {
				answer = answer[:len(answer)-1]
			}
			for len(answer) > 0 && filler(answer[0]) {
				answer = answer[1:]
			}
			block.Text, block.Answer = strings.TrimSpace(strings.Join(prose, "\n")), strings.TrimSpace(strings.Join(answer, "\n"))
			blocks = append(blocks, block)
		}
		block, prose, answer = Block{}, nil, nil
	}
	for i, line := range lines {
		line = ansi.Strip(strings.ReplaceAll(line, "\u00a0", " "))
		if match := heading.FindStringSubmatch(line); match != nil {
			flush()
			block.ID, prose = "Q"+match[1], []string{strings.TrimRight(match[2], "* ")}
		} else if block.ID != "" && block.answerTo > 0 && (block.answerTo > block.answerFrom+1 || !filler(answer[0]) || !answerTag.MatchString(line)) {
			// Up to the next question all is the person's, whatever it looks like.
			if answer = append(answer, line); !filler(line) {
				block.answerTo = i + 1
			}
		} else if match := anyTitle.FindStringSubmatch(line); match != nil {
			if block.ID == "" || block.answerTo > 0 {
				flush()
			}
			prose = append(prose, match[1])
		} else if match := answerTag.FindStringSubmatch(line); match != nil {
			if block.ID == "" && block.answerTo > 0 {
				flush()
			}
			block.answerFrom, block.answerTo, answer = i, i+1, []string{match[1]}
		} else if filler(line) {
			continue
		} else if block.answerTo > 0 {
			block.answerTo, answer = i+1, append(answer, line)
		} else if match := option.FindStringSubmatch(line); match == nil {
			prose = append(prose, strings.TrimPrefix(line, "> "))
		} else if int(match[1][0]-'A') == len(block.Options) && match[1] != "X" {
			block.Options = append(block.Options, strings.TrimSpace(match[2]))
		}
	}
	flush()
	return blocks
}

func filler(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line == "---" || strings.HasPrefix(line, "<!--")
}

// Append adds a question to a file, which may be empty. The asker's words are quoted, so they cannot pose as an answer.
func Append(data []byte, stage, id, question string, options []string) []byte {
	content := strings.TrimRight(text.Decode(data), "\n")
	if content == "" {
		content = "# Questions: " + stage + "\n\nWrite a letter or your own words after each answer tag, then run `conductor answer`."
	}
	first, rest, _ := strings.Cut(text.Decode([]byte(strings.TrimSpace(question))), "\n")
	out := fmt.Appendf(nil, "%s\n\n## %s. %s\n\n", content, id, first)
	if rest != "" {
		out = fmt.Appendf(out, "%s\n\n", text.Indent(rest, "> "))
	}
	for i, choice := range options {
		out = fmt.Appendf(out, "- %s. %s\n", Letter(i), text.Squeeze(choice))
	}
	return append(out, "- X. Other (your own words)\n\n[Answer]:\n"...)
}

// Fill writes an answer after a question's tag.
func Fill(data []byte, id, answer string) []byte {
	lines := strings.Split(text.Decode(data), "\n")
	for _, block := range parse(lines) {
		if block.ID == id && block.answerTo > 0 && block.Answer != answer {
			tag := "[Answer]: " + strings.TrimLeft(text.Indent(answer, "    "), " ")
			return []byte(strings.Join(append(append(lines[:block.answerFrom:block.answerFrom], tag), lines[block.answerTo:]...), "\n"))
		}
	}
	return data
}

// Letter is the key of the option at an index.
func Letter(index int) string { return string(rune('A' + index)) }

var (
	letters = regexp.MustCompile(`(?s)^[*_(\[]*(?i:option\s+)?([A-Za-z](?:\s*(?:[,、，+&/]|\sand\s)\s*[A-Za-z])*)[*_\]]*(?:\s*$|\)\s*(.*)|(?:[.,:：。]\s|[ \t]*\n)\s*(.*)|[.。]$|\s+[—–-]\s+(.*)|\s*[(（](.*)[)）]\.?$)`)
	joiners = regexp.MustCompile(`\sand\s|[^A-Za-z]`)
)

// Interpret reads an answer as people write it: "A", "b", "A, C", "A. its text", "A (because…)", or free words.
func Interpret(typed string, options []string) (topology.Answer, error) {
	typed = strings.TrimSpace(typed)
	if strings.Trim(typed, "_ ") == "" {
		return topology.Answer{}, fmt.Errorf("the answer is empty; %s", howTo(options))
	}
	same := func(a, b string) bool {
		return strings.EqualFold(strings.Trim(text.Squeeze(a), "*."), strings.Trim(text.Squeeze(b), "*."))
	}
	match := letters.FindStringSubmatch(typed)
	if match == nil || len(options) == 0 && !strings.EqualFold(match[1], "X") {
		for i, choice := range options {
			if same(typed, choice) {
				return topology.Answer{Choice: Letter(i)}, nil
			}
		}
		return topology.Answer{Words: typed}, nil
	}
	answer := topology.Answer{Words: strings.TrimSpace(strings.Join(match[2:], ""))}
	for _, letter := range strings.ToUpper(joiners.ReplaceAllString(match[1], "")) {
		switch index := int(letter - 'A'); {
		case letter == 'X' && answer.Words == "":
			return answer, fmt.Errorf("X stands for your own words, but none follow; %s", howTo(options)) //nolint:staticcheck // X is the option's name.
		case letter == 'X':
		case index >= len(options):
			return answer, fmt.Errorf("there is no option %c; %s", letter, howTo(options))
		default:
			answer.Choice += string(letter)
			if same(answer.Words, options[index]) {
				answer.Words = ""
			}
		}
	}
	return answer, nil
}

func howTo(options []string) string {
	if len(options) == 0 {
		return "answer in your own words"
	}
	return "choose from A to " + Letter(len(options)-1) + ", or use your own words"
}
