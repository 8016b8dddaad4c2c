package shipping

import (
	"regexp"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
)

// apart has no width, and keeps a forge from reading the characters on its two sides as one sign.
const apart = "\u200b"

var (
	mention = regexp.MustCompile(`(^|[^A-Za-z0-9])(@|&#0*64;|&#x0*40;|&commat;)([\pL\d_])`)
	// closing matches the words by which any of the three forges closes or reopens the ticket that follows.
	closing = regexp.MustCompile(`(?i)\b(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?|reopen(?:s|ed)?)` +
		"([\\s*_:`\\[(<]*(?:issues?\\s+)?" + `(?:[\w./-]*[#!]\d|GH-\d|https?://\S+/(?:issues|work_items|pulls?)/\d))`)
	skipsCI = regexp.MustCompile(`(?i)\[((?:skip|no)[ _-](?:ci|actions)|(?:ci|actions)[ _-]skip)\]`)
	// A trailer of these kinds speaks for a person, or to the forge.
	trailer = regexp.MustCompile(`(?im)^[ \t]*([\w-]+-by|skip-checks|on-behalf-of)[ \t]*:.*\n?`)
	// markup starts HTML, an image, or one of GitLab's commands.
	markup = regexp.MustCompile(`(?m)<[A-Za-z!/?]|!\[|^[ \t]*/[a-z]`)
	fence  = regexp.MustCompile("(?m)^[ \t]*(```|~~~)")
)

// plain makes words that came from an agent or a stranger mention nobody, close nothing and switch no check off.
func plain(words string) string {
	words = mention.ReplaceAllString(text.Visible(words), "$1@"+apart+"$3")
	words = closing.ReplaceAllStringFunc(words, func(found string) string {
		ticket := closing.FindStringSubmatch(found)[1]
		if found[0] < 'a' {
			return "Concerns" + ticket
		}
		return "concerns" + ticket
	})
	return skipsCI.ReplaceAllString(words, "($1)")
}

// markdown is plain for a page, where words must also hide nothing, load nothing and swallow nothing that follows them.
func markdown(words string) string {
	words = markup.ReplaceAllStringFunc(plain(strings.TrimSpace(words)), func(found string) string {
		if last := len(found) - 1; found[last-1] != '/' {
			return found[:last] + apart + found[last:]
		}
		return apart + found
	})
	if strings.Count(words, "```")%2 == 1 || strings.Contains(words, "~~~") || strings.Contains(words, "````") {
		words = fence.ReplaceAllString(words, apart+"$1")
	}
	return words
}

// line is markdown for an item of a list.
func line(words string) string { return markdown(text.Clip(words, 600)) }

// shortened keeps the start of a text, with its lines.
func shortened(words string, bytes int) string {
	if len(words) <= bytes {
		return words
	}
	return strings.ToValidUTF8(words[:bytes], "") + "… (The rest is left out.)"
}
