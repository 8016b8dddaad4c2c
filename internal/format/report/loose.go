package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kaptinlin/jsonrepair"

	"github.com/conductor/conductor/internal/base/lazy"
	"github.com/conductor/conductor/internal/base/text"
)

// These bound a text that is mended, since the time for that grows with the square of its size, and of its depth.
const (
	maxRepair   = 32 << 10
	maxBrackets = 500
)

var (
	// objectStart passes over braces in the words before the object.
	objectStart = lazy.MustCompile(`\{\s*(["'“}]|/[/*]|\w+\s*:)`)
	// leftOver matches what shows that the text after the last brace was meant as more JSON.
	leftOver = lazy.MustCompile(`^\s*[,\]"]|[{\[]|["']\s*:`)
)

// objectIn finds the one object in a text, which may have words or a fence around it, and mends its syntax.
func objectIn(content string) ([]byte, error) {
	start, end := objectStart().FindStringIndex(content), strings.LastIndexByte(content, '}')+1
	switch {
	case start == nil:
		return nil, errors.New("it holds no object")
	case end <= start[0] || leftOver().MatchString(content[end:]):
		return nil, errors.New("it is cut off, or is more than one object") // To mend that would lose the rest unseen.
	}
	object := content[start[0]:end]
	var unused json.RawMessage
	err := json.Unmarshal([]byte(object), &unused)
	if err == nil {
		return []byte(object), nil
	}
	if len(object) <= maxRepair && strings.Count(object, "{")+strings.Count(object, "[") <= maxBrackets {
		if mended, _ := jsonrepair.Repair(object); strings.HasPrefix(mended, "{") && json.Valid([]byte(mended)) {
			return []byte(mended), nil
		}
	}
	if syntax, located := errors.AsType[*json.SyntaxError](err); located {
		return nil, fmt.Errorf("it is no JSON after `%s`", text.Tail(object[:syntax.Offset], 60))
	}
	return nil, err
}

// isTooDeep keeps the readers below from going over the same text once for each of thousands of levels.
func isTooDeep(object []byte) bool {
	tokens := json.NewDecoder(bytes.NewReader(object))
	for depth := 0; depth <= maxDepth; {
		switch token, err := tokens.Token(); {
		case err != nil:
			return false
		case token == json.Delim('{') || token == json.Delim('['):
			depth++
		case token == json.Delim('}') || token == json.Delim(']'):
			depth--
		}
	}
	return true
}

// A list takes one item for a list of one.
type list[T any] []T

func (l *list[T]) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, (*[]T)(l))
	}
	if saysNothing(wordsOf(data)) {
		return nil
	}
	*l = make(list[T], 1)
	return json.Unmarshal(data, &(*l)[0])
}

// words takes any value where a text belongs: a list gives its lines, and an object stays as it was written.
type words string

func (w *words) UnmarshalJSON(data []byte) error {
	*w = words(wordsOf(data))
	return nil
}

func wordsOf(data []byte) string {
	var one string
	var several []string
	switch {
	case json.Unmarshal(data, &one) == nil:
		return one
	case json.Unmarshal(data, &several) == nil:
		return strings.Join(several, "\n")
	}
	return text.Squeeze(string(data))
}

// An item is a text, or an object that has it under one of the usual keys.
type item struct {
	Text, Question, Rule, Learning words
	// Finding and Run are what some models call the text of a finding and the command of its proof.
	Finding                    words
	Run                        command
	Options                    list[item]
	Assumed, Contradicts, Path words
	Several                    words
	Proof                      proof

	written string
}

func (i *item) UnmarshalJSON(data []byte) error {
	i.written = wordsOf(data)
	if !bytes.HasPrefix(data, []byte("{")) {
		i.Text = words(i.written)
		return nil
	}
	type fields item
	if err := json.Unmarshal(data, (*fields)(i)); err != nil || i.Run == "" || i.Proof.isObject {
		return err
	}
	return json.Unmarshal(data, &i.Proof) // The proof's fields stand beside the text.
}

// withDetails is an item's text with whatever else its object says, such as a file, a line or a fix.
func (i item) withDetails() string {
	var fields map[string]words
	own := string(cmp.Or(i.Text, i.Finding))
	if own == "" || json.Unmarshal([]byte(i.written), &fields) != nil {
		return i.written
	}
	var details []string
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		name, value := strings.ToLower(key), string(fields[key])
		isProof := name == "proof" && (i.Proof.isObject || saysNothing(value)) || i.Run != "" && (name == "run" || name == "files")
		if value != own && name != "text" && value != "" && !isProof {
			details = append(details, key+": "+value)
		}
	}
	if details == nil {
		return own
	}
	return own + " (" + strings.Join(details, "; ") + ")"
}
