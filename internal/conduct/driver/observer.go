package driver

import (
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/record/live"
)

// Observer is told what a person watching should see.
type Observer interface {
	// Say reports an event, with attributes in the form of log/slog.
	Say(line string, attributes ...any)
	Began(live.Delegation)
	Show(intent string, running []live.Delegation)
}

// Silent is an observer that shows nothing.
type Silent struct{}

// Say does nothing.
func (Silent) Say(string, ...any) {}

// Began does nothing.
func (Silent) Began(live.Delegation) {}

// Show does nothing.
func (Silent) Show(string, []live.Delegation) {}

// ObserverOf returns the observer of one intent. Tickets that were handed over run side by side, so each of their lines names its ticket.
func ObserverOf(e *engine.Engine, all Observer) Observer {
	if s, _ := e.Shipping(); s.IsUnattended && s.Ticket != nil { // Whoever advances the workflow meets any error.
		return ofTicket{all, s.Ticket.Name()}
	}
	return all
}

type ofTicket struct {
	all  Observer
	name string
}

func (o ofTicket) Say(line string, attributes ...any) {
	words := strings.TrimLeft(line, " \n")
	o.all.Say(strings.TrimSuffix(line, words)+o.name+" "+words, attributes...)
}

func (o ofTicket) Began(d live.Delegation) {
	d.Ticket = o.name
	o.all.Began(d)
}

func (o ofTicket) Show(intent string, running []live.Delegation) {
	running = slices.Clone(running)
	for i := range running {
		running[i].Ticket = o.name
	}
	o.all.Show(intent, running)
}
