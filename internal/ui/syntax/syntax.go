// Package syntax colours code for the page.
package syntax

import (
	"cmp"
	"html/template"
	"path"
	"slices"
	"strings"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/lexers"
	lru "github.com/hashicorp/golang-lru/v2"
)

// maxColoured bounds the bytes of one run of lines that get colours, since some lexers are slow.
const maxColoured = 64 << 10

// A Language reads code. One that is not known leaves it plain.
type Language struct{ lexer chroma.Lexer }

// OfFile returns the language that a file's extension stands for or, if it has none, its name.
func OfFile(file string) Language {
	return Named(strings.TrimPrefix(cmp.Or(path.Ext(file), path.Base(file)), "."))
}

// Named returns the language with a name or an extension, as a block of Markdown gives it.
func Named(name string) Language {
	if name == "" {
		return Language{}
	}
	language, isKnown := found.Get(name)
	if !isKnown {
		language = Language{lexers.Get(name)}
		found.Add(name, language)
	}
	return language
}

// found spares the search for a name that is no language's own, which tries every pattern of every lexer.
var found, _ = lru.New[string, Language](256) // Only a size below 1 fails.

// A Line is one of code, cut where its colour changes.
type Line []token

type token struct{ class, text string }

// A Span is some bytes of a line, from Start up to End.
type Span struct{ Start, End int }

// Colour reads lines that follow each other, and that have no line ends.
func (l Language) Colour(lines []string) []Line {
	coloured := make([]Line, len(lines))
	for i, line := range lines {
		coloured[i] = Line{{text: line}}
	}
	source := strings.Join(lines, "\n") + "\n"
	if l.lexer == nil || len(source) > maxColoured {
		return coloured
	}
	tokens, err := chroma.Tokenise(chroma.Coalesce(l.lexer), nil, source)
	if err != nil {
		return coloured
	}
	for i, ofLine := range slices.Collect(chroma.SplitTokensIntoLines(tokens)) {
		var plain strings.Builder
		var line Line
		for _, t := range ofLine {
			words := strings.TrimSuffix(t.Value, "\n")
			plain.WriteString(words)
			line = append(line, token{classOf(t.Type), words})
		}
		if i < len(lines) && plain.String() == lines[i] { // Colours must never change what a line says.
			coloured[i] = line
		}
	}
	return coloured
}

func classOf(t chroma.TokenType) string {
	switch {
	case t.InCategory(chroma.Keyword), t == chroma.NameTag:
		return "keyword"
	case t.InCategory(chroma.Comment):
		return "remark"
	case t.InCategory(chroma.Literal):
		return "literal"
	case t == chroma.NameFunction, t == chroma.NameClass, t == chroma.GenericHeading, t == chroma.GenericSubheading:
		return "name"
	}
	return ""
}

// HTML renders the line with some of it marked. The spans are in order, and do not overlap.
func (l Line) HTML(marked ...Span) template.HTML {
	var out strings.Builder
	at := 0
	for _, t := range l {
		for rest := t.text; rest != ""; {
			if len(marked) > 0 && marked[0].End <= max(at, marked[0].Start) {
				marked = marked[1:]
				continue
			}
			length, isMarked := len(rest), len(marked) > 0 && marked[0].Start <= at
			if isMarked {
				length = min(length, marked[0].End-at)
			} else if len(marked) > 0 {
				length = min(length, marked[0].Start-at)
			}
			words := template.HTMLEscapeString(rest[:length])
			if t.class != "" {
				words = `<span class="` + t.class + `">` + words + "</span>"
			}
			if isMarked {
				words = "<mark>" + words + "</mark>"
			}
			out.WriteString(words)
			at, rest = at+length, rest[length:]
		}
	}
	return template.HTML(out.String()) //nolint:gosec // The words are escaped.
}
