package diagram

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
)

var (
	participant = regexp.MustCompile(`^(?:participant|actor)\s+(.+?)(?:\s+as\s+(.+))?$`)
	message     = regexp.MustCompile(`^(.+?)\s*(--?)(?:>>|>|x|\))[+-]?\s*(.+?)\s*:\s*(.*)$`)
	aside       = regexp.MustCompile(`(?i)^(note|loop|alt|else|opt|par|and|critical|break|end)\b`)
	ignored     = regexp.MustCompile(`^(autonumber|activate|deactivate)\b`)
)

const columnWidth = 200.0

type sequence struct {
	names  []string
	labels map[string]string
	rows   canvas
	y      float64 // Where the next row starts.
}

func drawSequence(lines []string) (string, error) {
	s := &sequence{labels: map[string]string{}, y: 64}
	for _, line := range lines {
		if !s.read(line) {
			return "", notUnderstood(line)
		}
	}
	var c canvas
	for _, name := range s.names {
		x := s.column(name)
		fmt.Fprintf(&c, `<path class="life" d="M%.0f 30V%.0f"/>`, x, s.y+12)
		wrapped, width := measure(s.labels[name], wrapAt-4)
		c.box("", x, 28, width+padWidth, float64(len(wrapped))*lineHeight+padHeight, wrapped)
	}
	c.WriteString(s.rows.String())
	return c.svg(float64(len(s.names))*columnWidth, s.y+16), nil
}

// column returns the middle of a participant's column, which it adds if need be.
func (s *sequence) column(name string) float64 {
	if !slices.Contains(s.names, name) {
		s.names = append(s.names, name)
		s.labels[name] = name
	}
	return (float64(slices.Index(s.names, name)) + 0.5) * columnWidth
}

func (s *sequence) read(line string) (understood bool) {
	if named := participant.FindStringSubmatch(line); named != nil {
		name, alias := named[1], named[2]
		s.column(name)
		s.labels[name] = clean(cmp.Or(alias, name))
		return true
	}
	if aside.MatchString(line) {
		wrapped, _ := measure(clean(line), 2*wrapAt)
		height := float64(len(wrapped)) * lineHeight
		s.y += height + 10
		s.rows.words("label aside", 0, s.y-height/2, wrapped)
		return true
	}
	if sent := message.FindStringSubmatch(line); sent != nil && len(s.names) < 50 {
		from, dashes, to, words := sent[1], sent[2], sent[3], sent[4]
		s.y = s.rows.message(s.column(from), s.column(to), s.y, clean(words), dashes == "--")
		return true
	}
	return ignored.MatchString(line)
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
		path = fmt.Sprintf("M%.0f %.0fh30v12h-30", from, y)
		y += 12
	}
	c.arrow(class, path)
	return y + 6
}
