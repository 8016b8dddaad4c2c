package terminal

import (
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/record/live"
)

// Progress reports a run: as lines in a pipe, with a live line for each agent on a terminal, or as structured logs.
type Progress struct {
	screen *Screen
	log    *slog.Logger

	mu      sync.Mutex
	running map[string][]live.Delegation
	drawn   int
	told    map[string]string // The last activity that a pipe was told, by delegation.
}

// NewProgress reports to a screen or, if log is set, to that.
func NewProgress(screen *Screen, log *slog.Logger) *Progress {
	return &Progress{screen: screen, log: log, running: map[string][]live.Delegation{}}
}

// Say writes a line above the live ones.
func (p *Progress) Say(line string, attributes ...any) {
	if p.log != nil {
		p.log.Info(strings.TrimSpace(line), attributes...)
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	words := strings.TrimLeft(line, " ")
	indent := strings.TrimSuffix(line, words)
	p.screen.Prose(Plain, indent, words)
	p.draw()
}

// Began reports that a worker has started a job. On a terminal its live line says so.
func (p *Progress) Began(d live.Delegation) {
	if !p.screen.tty || p.log != nil {
		p.Say("  "+d.Title()+": started as "+d.ID, "delegation", d.ID, "worker", d.Worker)
	}
}

// Show replaces an intent's live lines.
func (p *Progress) Show(intent string, running []live.Delegation) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.log != nil {
		return
	}
	p.running[intent] = running
	if p.screen.tty {
		p.erase()
		p.draw()
		return
	}
	told := map[string]string{}
	for _, delegations := range p.running {
		for _, d := range delegations {
			told[d.ID] = d.Activity
			if d.Activity != p.told[d.ID] {
				p.screen.Line(Plain, "  "+d.Title()+"> "+d.Activity)
			}
		}
	}
	p.told = told
}

func (p *Progress) erase() {
	if p.drawn > 0 {
		_, _ = fmt.Fprintf(p.screen.out, "\r\x1b[%dA\x1b[J", p.drawn) // Move up, and clear all below.
	}
	p.drawn = 0
}

func (p *Progress) draw() {
	if !p.screen.tty {
		return
	}
	var lines []string
	for _, intent := range slices.Sorted(maps.Keys(p.running)) {
		for _, d := range p.running[intent] {
			lines = append(lines, LiveLine(d))
		}
	}
	width, height := p.screen.size()
	if room := max(height/2, 2); len(lines) > room {
		lines = append(lines[:room-1], fmt.Sprintf("  and %d more", len(lines)-room+1))
	}
	for _, line := range lines {
		p.screen.Line(Cyan, ansi.Truncate(text.Visible(line), width-1, "…"))
	}
	p.drawn = len(lines)
}

// LiveLine says who works on what, and for how long.
func LiveLine(d live.Delegation) string {
	if d.Worker == "" {
		return "  " + d.Title() + ": waiting"
	}
	elapsed := time.Since(d.Since).Truncate(time.Second)
	return "  " + text.Squeeze(fmt.Sprintf("%s: %s [%s] %s", d.Title(), elapsed, d.ID, d.Activity))
}
