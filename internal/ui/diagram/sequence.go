package diagram

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/conductor/conductor/internal/base/text"
)

var (
	participant = regexp.MustCompile(`^(?:participant|actor)\s+(.+?)(?:\s+as\s+(.+))?$`)
	message     = regexp.MustCompile(`^(.+?)\s*(--?)(?:>>|>|x|\))[+-]?\s*(.+?)\s*:\s*(.*)$`)
	aside       = regexp.MustCompile(`(?i)^(note|loop|alt|else|opt|par|and|critical|break|end)\b`)
	unseen      = regexp.MustCompile(`^(autonumber|activate|deactivate)\b`)
)

func sequence(lines []string) (string, error) {
	const column = 200.0
	var names, labels []string
	place := func(name string) float64 {
		if !slices.Contains(names, name) {
			names, labels = append(names, name), append(labels, name)
		}
		return (float64(slices.Index(names, name)) + 0.5) * column
	}
	var rows canvas
	y := 64.0
	for _, line := range lines {
		if named := participant.FindStringSubmatch(line); named != nil {
			place(named[1])
			labels[slices.Index(names, named[1])] = clean(cmp.Or(named[2], named[1]))
		} else if aside.MatchString(line) {
			wrapped, _ := measure(clean(line), 2*wrapAt)
			y += float64(len(wrapped))*lineHeight + 10
			rows.words("label aside", 0, y-float64(len(wrapped))*lineHeight/2, wrapped)
		} else if sent := message.FindStringSubmatch(line); sent != nil && len(names) < 50 {
			y = rows.message(place(sent[1]), place(sent[3]), y, clean(sent[4]), sent[2] == "--")
		} else if !unseen.MatchString(line) {
			return "", fmt.Errorf("the line %q is not understood", text.Clip(line, 60))
		}
	}
	var c canvas
	for i, name := range names {
		fmt.Fprintf(&c, `<path class="life" d="M%.0f 30V%.0f"/>`, place(name), y+12)
		wrapped, width := measure(labels[i], wrapAt-4)
		c.box("", place(name), 28, width+28, float64(len(wrapped))*lineHeight+16, wrapped)
	}
	c.WriteString(rows.String())
	return c.svg(float64(len(names))*column, y+16), nil
}

// message draws one arrow below y, and returns where the next may start.
func (c *canvas) message(from, to, y float64, words string, reply bool) float64 {
	lines, _ := measure(words, wrapAt)
	height := float64(len(lines)) * lineHeight
	c.words("label", (from+to)/2, y+height/2+4, lines)
	y += height + 10
	class, path := "", fmt.Sprintf("M%.0f %.0fH%.0f", from, y, to)
	if reply {
		class = "reply"
	}
	if from == to {
		path, y = fmt.Sprintf("M%.0f %.0fh30v12h-30", from, y), y+12
	}
	c.arrow(class, path)
	return y + 6
}
