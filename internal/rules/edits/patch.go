package edits

import (
	"strings"
	"unicode/utf8"

	"github.com/conductor/conductor/internal/base/text"
)

// Patch makes one version of a file from another, whose digest is Of.
type Patch struct {
	Of    string `json:"of"`
	Parts []Part `json:"parts"`
}

// Part is so many bytes of the other version from an offset on, and then some new text.
type Part struct {
	From int    `json:"from,omitempty"`
	Size int    `json:"size,omitempty"`
	Text string `json:"text,omitempty"`
}

// blockSize is the least that is worth a reference.
const blockSize = 64

// PatchFrom takes time in proportion to the two texts, however they differ. It need not find the shortest patch.
func PatchFrom(before, after string) Patch {
	blocks := map[string]int{}
	for at := len(before) - len(before)%blockSize - blockSize; at >= 0; at -= blockSize {
		blocks[before[at:at+blockSize]] = at
	}
	parts, textFrom := []Part{{}}, 0
	for at := 0; at+blockSize <= len(after); {
		from, found := blocks[after[at:at+blockSize]]
		if !found || !utf8.RuneStart(after[at]) {
			at++
			continue
		}
		size := blockSize
		for from+size < len(before) && at+size < len(after) && before[from+size] == after[at+size] {
			size++
		}
		for at+size < len(after) && !utf8.RuneStart(after[at+size]) { // JSON holds no half of a letter.
			size--
		}
		parts[len(parts)-1].Text = after[textFrom:at]
		parts = append(parts, Part{From: from, Size: size})
		at += size
		textFrom = at
	}
	parts[len(parts)-1].Text = after[textFrom:]
	return Patch{Of: text.Digest(before), Parts: parts}
}

// Apply reports false for any other version than the patch's own.
func (p Patch) Apply(before string) (after string, fits bool) {
	var pieces []string
	for _, part := range p.Parts {
		if part.From < 0 || part.Size < 0 || part.Size > len(before)-part.From {
			return "", false
		}
		pieces = append(pieces, before[part.From:part.From+part.Size], part.Text)
	}
	return strings.Join(pieces, ""), text.Digest(before) == p.Of
}
