// Package text reads what people and models write, and keeps it harmless wherever it is shown.
package text

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns a file's text without a byte-order mark and with LF line ends.
func Decode(data []byte) string {
	decoded, _, _ := transform.String(utf.BOMOverride(transform.Nop), string(data)) // Its decoders replace bad bytes and never fail.
	return withLF(decoded)
}

// NewReader is Decode for a reader that takes any line ends, and that is spared a copy.
func NewReader(data []byte) io.Reader {
	return transform.NewReader(bytes.NewReader(data), utf.BOMOverride(transform.Nop))
}

func withLF(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n")
}

// Hash is the SHA-256 of data in hex.
func Hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// HashOf is Hash for some texts in a row. It copies little of them at a time.
func HashOf(texts ...string) string {
	hash, part := sha256.New(), make([]byte, 256)
	for _, rest := range texts {
		for rest != "" {
			n := copy(part, rest)
			hash.Write(part[:n])
			rest = rest[n:]
		}
	}
	return hex.EncodeToString(hash.Sum(part[:0]))
}

// Digest is a short hash of a list of words, for ids.
func Digest(words ...string) string { return HashOf(strings.Join(words, "\x00"))[:16] }

// Squeeze joins all of s on one line, with single spaces.
func Squeeze(s string) string { return strings.Join(strings.Fields(s), " ") }

// Clip shortens s to one line of at most n characters.
func Clip(s string, n int) string {
	runes := []rune(Squeeze(s))
	if len(runes) <= n {
		return string(runes)
	}
	return string(runes[:n-1]) + "…"
}

// Tail keeps the last n bytes of s, where a failing program says why.
func Tail(s string, n int) string {
	s = strings.TrimSpace(s)
	if len(s) > n {
		s = "…" + s[len(s)-n:]
	}
	return strings.ToValidUTF8(s, "")
}

// Indent puts prefix before every line of s.
func Indent(s, prefix string) string {
	return prefix + strings.ReplaceAll(strings.TrimRight(withLF(s), "\n"), "\n", "\n"+prefix)
}

// Visible spells out the characters that a terminal would obey.
func Visible(s string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(s, "\r\n", "\n") {
		switch {
		case r == '\n' || r == '\t':
			out.WriteRune(r)
		case unicode.IsControl(r):
			fmt.Fprintf(&out, `\x%02x`, r)
		case unicode.Is(unicode.Bidi_Control, r):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Nearest returns the known word that is closest to word, or "" if none is known.
func Nearest(word string, known []string) string {
	word = Clip(strings.ToLower(word), 80)
	best, least := "", -1
	for _, candidate := range known {
		distance := levenshtein.ComputeDistance(word, strings.ToLower(candidate))
		if least < 0 || distance < least {
			best = candidate
			least = distance
		}
	}
	return best
}

// Count writes a number with its noun: "1 unit", "2 units".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List joins words with commas, and says "none" for no words.
func List(words []string) string { return cmp.Or(strings.Join(words, ", "), "none") }

// SortedSet returns words in order, each once.
func SortedSet(words []string) []string { return slices.Compact(slices.Sorted(slices.Values(words))) }

// ShortName is an agent's name without the original's "aidlc-" and "-agent".
func ShortName(agent string) string {
	return strings.TrimSuffix(strings.TrimPrefix(agent, "aidlc-"), "-agent")
}

// Capitalise puts the first letter of some words in upper case.
func Capitalise(words string) string {
	_, size := utf8.DecodeRuneInString(words)
	return strings.ToUpper(words[:size]) + words[size:]
}
