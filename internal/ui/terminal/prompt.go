package terminal

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/gate"
)

// ErrLeft means that the person chose to decide later, or that the terminal has closed.
var ErrLeft = errors.New("the person left")

// typedAhead is how long before a prompt a line may have been typed, and still answer it.
const typedAhead = time.Second

// Prompt asks the person at a terminal.
type Prompt struct {
	screen *Screen
	engine *engine.Engine
	person engine.Person
	lines  chan typed
	shown  time.Time
}

type typed struct {
	words string
	at    time.Time
}

// NewPrompt starts reading a terminal.
func NewPrompt(in io.Reader, screen *Screen, e *engine.Engine, person engine.Person) *Prompt {
	p := &Prompt{screen: screen, engine: e, person: person, lines: make(chan typed, 256)}
	go func() {
		defer close(p.lines)
		for scanner := bufio.NewScanner(in); scanner.Scan(); {
			p.lines <- typed{strings.TrimSpace(scanner.Text()), time.Now()}
		}
	}()
	return p
}

// read ignores what was typed while the agents worked, so that a stray key approves nothing.
func (p *Prompt) read(ctx context.Context, prompt string) (string, error) {
	_, _ = fmt.Fprint(p.screen.out, p.screen.paint(Bold, prompt))
	for {
		select {
		case <-ctx.Done():
			p.screen.Line(Plain, "")
			return "", ctx.Err()
		case line, open := <-p.lines:
			if !open {
				return "", ErrLeft
			}
			if p.shown.Sub(line.at) < typedAhead {
				return line.words, nil
			}
		}
	}
}

// Ask shows what is needed, and returns once the person has decided one thing, or that thing has changed.
func (p *Prompt) Ask(ctx context.Context, s *status.Status) error {
	p.shown = time.Now()
	attempt := func() (bool, error) { return p.decide(ctx, s.Gate) }
	switch {
	case s.Gate != nil:
		p.screen.Need(s)
	case len(s.Questions) > 0:
		p.screen.Question(s.Questions[0])
		attempt = func() (bool, error) { return p.answer(ctx, s.Stage, s.Questions[0].ID) }
	default:
		return ErrLeft
	}
	for {
		decided, err := attempt()
		switch {
		case errors.Is(err, gate.ErrOutdated), errors.Is(err, engine.ErrNewCommits):
			p.screen.Prose(Yellow, "", err.Error())
			return nil // The gate is shown again, as it is now.
		case refusal.Is(err) || refusal.IsMisuse(err):
			p.screen.Prose(Red, "", err.Error())
		case err != nil:
			return err
		case decided:
			p.screen.Line(Green, "Recorded.\n")
			return nil
		}
	}
}

func (p *Prompt) answer(ctx context.Context, stage, id string) (bool, error) {
	words, err := p.read(ctx, "\nA letter, your own words, or q to answer later: ")
	if err != nil || words == "" {
		return false, err
	}
	if words == "q" {
		return false, ErrLeft
	}
	return true, p.engine.Answer(p.person, stage, map[string]string{id: words})
}

func choicesAt(g *status.Gate) string {
	choices := "a approve | r request changes | v view artifacts (or a number) | d diff | q decide later"
	if slices.Contains(g.Options, gate.AsIs) {
		choices += " | as-is accept as-is"
	}
	if len(g.Learnings) > 0 {
		choices += " | k c1,c2 approve and keep learnings"
	}
	return choices
}

func (p *Prompt) decide(ctx context.Context, g *status.Gate) (decided bool, err error) {
	p.screen.Line(Plain, "")
	p.screen.Prose(Cyan, "", choicesAt(g))
	line, err := p.read(ctx, "> ")
	if err != nil {
		return false, err
	}
	verb, rest, _ := strings.Cut(line, " ")
	verb = strings.ToLower(verb)
	decision := engine.Decision{Person: p.person, Gate: g.ID, Shown: g.Fingerprint, Words: strings.TrimSpace(rest)}
	switch verb {
	case "a", "approve", "as-is":
		// "a bit too long" is feedback, and must not approve.
		if verb == "a" && rest != "" {
			return false, refusal.Misuse("type a alone to approve, approve and your words to add some, or r to request changes")
		}
		decision.AsIs = verb == "as-is"
		return true, p.engine.Approve(decision)
	case "k", "keep":
		decision.Words = ""
		decision.Keep = strings.Fields(strings.ReplaceAll(rest, ",", " "))
		if len(decision.Keep) == 0 {
			return false, refusal.Misuse("name the learnings to keep, such as: k c1")
		}
		return true, p.engine.Approve(decision)
	case "r", "reject":
		return p.reject(ctx, decision)
	case "d", "diff":
		diff, err := p.engine.Diff()
		p.screen.Patch(diff.Artifacts + diff.Code)
		return false, err
	case "q", "quit":
		return false, ErrLeft
	}
	return false, p.view(g, verb)
}

func (p *Prompt) reject(ctx context.Context, decision engine.Decision) (decided bool, err error) {
	if decision.Words == "" {
		decision.Words, err = p.read(ctx, "What should change? ")
	}
	if err != nil || decision.Words == "" {
		return false, err
	}
	return true, p.engine.Reject(decision)
}

func (p *Prompt) view(g *status.Gate, which string) error {
	return p.engine.Read(func(r *record.Record) error {
		for i, file := range g.Artifacts {
			if which == "v" || which == "view" || which == strconv.Itoa(i+1) {
				content, _ := r.Read(file)
				p.screen.Line(Cyan, "\n── "+path.Base(file))
				p.screen.Document(content)
			}
		}
		return nil
	})
}
