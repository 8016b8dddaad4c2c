package patch

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
	"github.com/conductor/conductor/internal/base/lazy"
	"github.com/conductor/conductor/internal/ui/syntax"
)

// highlight gives each line of the file its HTML.
func (f *File) highlight() {
	if f.Lines == nil {
		return
	}
	language := syntax.OfFile(f.Path)
	for rest := f.Lines; len(rest) > 0; {
		end := slices.IndexFunc(rest, func(l Line) bool { return l.Kind == Gap })
		if end < 0 {
			end = len(rest)
		}
		highlightRun(language, rest[:end])
		rest = rest[min(end+1, len(rest)):]
	}
}

// highlightRun does that for some lines that follow each other. The two sides are read apart, each as the code that it is.
func highlightRun(language syntax.Language, lines []Line) {
	changed := changedWords(lines)
	for _, other := range []string{Added, Removed} {
		var side []int
		var texts []string
		for i, line := range lines {
			if line.Kind != other {
				side, texts = append(side, i), append(texts, line.Text)
			}
		}
		if !slices.ContainsFunc(side, func(i int) bool { return lines[i].HTML == "" }) {
			continue
		}
		for n, coloured := range language.Colour(texts) {
			lines[side[n]].HTML = coloured.HTML(changed[side[n]]...)
		}
	}
}

// lookAhead is among how many added lines a removed one looks for what it has become.
const lookAhead = 4

// changedWords pairs removed lines with the added ones that are most like them, and returns where each differs, by its index.
func changedWords(lines []Line) map[int][]syntax.Span {
	changed := map[int][]syntax.Span{}
	next := 0 // The first added line that is not paired or passed over.
	for i, line := range lines {
		if line.Kind != Removed {
			continue
		}
		if i == 0 || lines[i-1].Kind != Removed {
			for next = i; next < len(lines) && lines[next].Kind == Removed; {
				next++
			}
		}
		for j := next; j < min(next+lookAhead, len(lines)) && lines[j].Kind == Added; j++ {
			if before, after, isAlike := compareWords(line.Text, lines[j].Text); isAlike {
				changed[i], changed[j], next = before, after, j+1
				break
			}
		}
	}
	return changed
}

// word matches a name or a number, some space, or any other character. Scripts without spaces are compared letter by letter.
var word = lazy.MustCompile(`(?s)[\w\p{Latin}\p{Cyrillic}\p{Greek}]+|\s+|.`)

// longestCompared bounds the bytes of a line whose words are compared.
const longestCompared = 1000

// compareWords returns the words of each line that the other lacks. Lines are alike if they share two fifths of their letters.
func compareWords(a, b string) (onlyA, onlyB []syntax.Span, isAlike bool) {
	if max(len(a), len(b)) > longestCompared {
		return nil, nil, false
	}
	wordsA, wordsB := word().FindAllString(a, -1), word().FindAllString(b, -1)
	differing := 0
	spanOf := func(words []string, from, to int) syntax.Span {
		start, inside := len(strings.Join(words[:from], "")), strings.Join(words[from:to], "")
		differing += len(strings.TrimSpace(inside))
		return syntax.Span{Start: start, End: start + len(inside)}
	}
	for _, d := range lcs.DiffLines(wordsA, wordsB) {
		onlyA, onlyB = append(onlyA, spanOf(wordsA, d.Start, d.End)), append(onlyB, spanOf(wordsB, d.ReplStart, d.ReplEnd))
	}
	return onlyA, onlyB, 5*differing <= 3*(len(strings.TrimSpace(a))+len(strings.TrimSpace(b)))
}
