package terminal

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/gate"
	"github.com/conductor/conductor/internal/rules/lifecycle"
)

// ErrLeft means that the person chose to decide later, or that the terminal has closed.
var ErrLeft = errors.New("the person left")

// errAsked hands the turn to the lead, who is to answer a question.
var errAsked = errors.New("the person has asked")

// typedAhead is how long before a prompt a line may have been typed, and still answer it.
const typedAhead = time.Second

// Prompt asks the person at a terminal.
type Prompt struct {
	screen *Screen
	intent *app.Intent
	person app.Person
	lines  chan typed
	shown  time.Time
	// gate is the last one that was shown.
	gate *status.Gate
	// postponed is an approval that waits for the check of its gate.
	postponed *app.Decision
}

type typed struct {
	words string
	at    time.Time
}

// NewPrompt starts reading a terminal.
func NewPrompt(in io.Reader, screen *Screen, intent *app.Intent, person app.Person) *Prompt {
	p := &Prompt{screen: screen, intent: intent, person: person, lines: make(chan typed, 256)}
	go func() {
		defer close(p.lines)
		for scanner := bufio.NewScanner(in); scanner.Scan(); {
			p.lines <- typed{strings.TrimSpace(scanner.Text()), time.Now()}
		}
	}()
	return p
}

// TurnTo has the prompt ask about another intent.
func (p *Prompt) TurnTo(intent *app.Intent) { p.intent, p.gate, p.postponed = intent, nil, nil }

// read ignores what was typed while the agents worked, so that a stray key approves nothing.
func (p *Prompt) read(ctx context.Context, prompt string) (string, error) {
	p.screen.Offer(prompt)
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
	attempt := func() (bool, error) { return p.decide(ctx, s) }
	postponed := p.postponed
	p.postponed = nil
	switch {
	case s.Gate != nil && postponed != nil && postponed.Gate == s.Gate.ID:
		attempt = func() (bool, error) {
			attempt = func() (bool, error) { return p.decide(ctx, s) }
			return true, p.approve(*postponed)
		}
	case s.Gate != nil:
		p.showGate(s)
	case len(s.Questions) > 0:
		p.screen.Question(s.Questions[0])
		attempt = func() (bool, error) { return p.answer(ctx, s) }
	default:
		return ErrLeft
	}
	for {
		decided, err := attempt()
		switch {
		case errors.Is(err, gate.ErrOutdated), errors.Is(err, app.ErrNewCommits), errors.Is(err, app.ErrMoved):
			p.screen.Advice(Yellow, "", err.Error())
			return nil // The gate is shown again, as it is now.
		case errors.Is(err, gate.ErrUnchecked):
			p.screen.Prose(Plain, "", CheckingFirst)
			return nil
		case errors.Is(err, errAsked):
			return nil
		case refusal.Is(err) || refusal.IsMisuse(err):
			p.screen.Advice(Red, "", err.Error())
		case err != nil:
			return err
		case decided:
			p.screen.Line(Green, s.ID()+": Recorded.\n")
			return nil
		}
	}
}

// showGate shows only the new answers if nothing else has changed, so that they stay on the screen.
func (p *Prompt) showGate(s *status.Status) {
	last, g := p.gate, s.Gate
	if last != nil && last.ID == g.ID && last.Fingerprint == g.Fingerprint && len(last.Asked) < len(g.Asked) {
		p.screen.Exchanges(g.Asked[len(last.Asked):])
	} else {
		p.screen.Need(s)
	}
	p.gate = g
}

// answersOnOffer names only those that the first question takes.
func answersOnOffer(open []status.Question) string {
	q := open[0]
	var offers []string
	if last := len(q.Options) - 1; last == 0 {
		offers = append(offers, q.Options[0].Key)
	} else if last > 0 {
		offers = append(offers, "A letter from A to "+q.Options[last].Key)
	}
	if q.OwnWords {
		offers = append(offers, "your own words")
	}
	if q.Assumed != "" {
		offers = append(offers, "= to take the assumption")
	}
	if n := status.Assumptions(open); n > 1 {
		offers = append(offers, fmt.Sprintf("=all to take all %d", n))
	}
	return text.Capitalise(strings.Join(offers, ", ") + ", or q to answer later: ")
}

func (p *Prompt) answer(ctx context.Context, s *status.Status) (bool, error) {
	words, err := p.read(ctx, "\n"+answersOnOffer(s.Questions))
	switch q := s.Questions[0]; {
	case err != nil || words == "":
		return false, err
	case words == "q":
		return false, ErrLeft
	case words == "=all":
		return true, p.intent.Answer(app.AnswerOptions{Person: p.person, Stage: s.Stage, Assumed: true})
	default:
		return true, p.intent.Answer(app.AnswerOptions{Person: p.person, Stage: s.Stage, Answers: map[string]string{q.ID: words}})
	}
}

func choicesAt(s *status.Status) string {
	g := s.Gate
	choices := "a approve | r request changes | v view artifacts (or a number) | d diff | a question, ending in ? | q decide later"
	if slices.Contains(g.Options, gate.AsIs) {
		choices += " | as-is accept as-is"
	}
	if len(g.Learnings) > 0 {
		choices += " | k c1,c2 approve and keep learnings"
	}
	if lifecycle.CanGrow(s.Scope) {
		choices += " | g SCOPE grow into a larger scope"
	}
	return choices
}

func (p *Prompt) decide(ctx context.Context, s *status.Status) (decided bool, err error) {
	g := s.Gate
	p.screen.Line(Plain, "")
	p.screen.Prose(Cyan, "", choicesAt(s))
	line, err := p.read(ctx, "> ")
	if err != nil {
		return false, err
	}
	verb, rest, _ := strings.Cut(line, " ")
	verb = strings.ToLower(verb)
	decision := app.Decision{Person: p.person, Gate: g.ID, Shown: g.Fingerprint, Feedback: gate.Feedback{Words: strings.TrimSpace(rest)}}
	if question := questionIn(line); question != "" {
		_, err := p.intent.Ask(app.AskOptions{Gate: g.ID, Question: question})
		return false, cmp.Or(err, errAsked)
	}
	switch verb {
	case "a", "approve", "as-is":
		// "a bit too long" is feedback, and must not approve.
		if verb == "a" && rest != "" {
			return false, refusal.Misuse("type a alone to approve, approve and your words to add some, or r to request changes")
		}
		decision.AsIs = verb == "as-is"
		return true, p.approve(decision)
	case "k", "keep":
		decision.Words = ""
		decision.Keep = strings.Fields(strings.ReplaceAll(rest, ",", " "))
		if len(decision.Keep) == 0 {
			return false, refusal.Misuse("name the learnings to keep, such as: k c1")
		}
		return true, p.approve(decision)
	case "r", "reject":
		return p.reject(ctx, decision)
	case "d", "diff":
		diff, err := p.intent.Diff(app.DiffOptions{})
		p.screen.Patch(diff.Patch())
		return false, err
	case "g", "grow":
		if lifecycle.CanGrow(s.Scope) {
			return true, p.grow(decision.Words)
		}
	case "q", "quit":
		return false, ErrLeft
	}
	return false, p.view(g, verb)
}

// CheckingFirst says why an approval takes a while.
const CheckingFirst = "The check has not seen this work together with what has landed since. It runs first, and the work lands only if it passes."

// approve keeps a decision that must wait for the check, to make it again when the prompt is back.
func (p *Prompt) approve(decision app.Decision) error {
	err := p.intent.Approve(app.ApproveOptions{Decision: decision})
	if errors.Is(err, gate.ErrUnchecked) {
		p.postponed = &decision
	}
	return err
}

// questionIn returns the question that a line puts to the lead, or "". "approve?" must not approve, but feedback may be a question.
func questionIn(line string) string {
	verb, rest, _ := strings.Cut(line, " ")
	verb = strings.ToLower(verb)
	switch {
	case verb == "ask" || verb == "?":
		return strings.TrimSpace(rest)
	case verb != "r" && verb != "reject" && (strings.HasSuffix(line, "?") || strings.HasSuffix(line, "？")):
		return line
	}
	return ""
}

func (p *Prompt) reject(ctx context.Context, decision app.Decision) (decided bool, err error) {
	if decision.Words == "" {
		decision.Words, err = p.read(ctx, "What should change? ")
	}
	if err != nil || decision.Words == "" {
		return false, err
	}
	return true, p.intent.Reject(decision)
}

func (p *Prompt) grow(scope string) error {
	if scope == "" || lifecycle.CanGrow(strings.ToLower(scope)) {
		return refusal.Misuse("name the larger scope, such as: g feature")
	}
	return p.intent.Resume(app.ResumeOptions{Person: p.person, Scope: scope})
}

func (p *Prompt) view(g *status.Gate, which string) error {
	if n, _ := strconv.Atoi(which); which != "" && which != "v" && which != "view" && (n < 1 || n > len(g.Artifacts)) {
		return refusal.Misuse("that is none of the choices; to send words back, start with r, and to ask the lead, end with ?")
	}
	return p.intent.Read(func(r *record.Record) error {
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
