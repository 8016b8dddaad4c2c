package app

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/agent/harness"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/conduct/forge"
	"github.com/conductor/conductor/internal/conduct/ship"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/topology"
)

// StartOptions say what a new intent is to do.
type StartOptions struct {
	// Text is the person's own words. If Ticket is empty and Text is only the address of a ticket, that is the ticket.
	Text string
	// Ticket is a ticket's number or address, or "api#7" for one in the repository api.
	Ticket              string
	Scope, Depth, Space string
	// With names files and folders of this machine, for the agents to read.
	With []string
	// Repos names the repositories within the project to work in. Nil leaves that to the settings.
	Repos []string
	// Attempts makes a contest of each stage that must change the source. It holds their number, or a harness for each.
	Attempts []string
	// Base is the branch that the pull request is for. Without it, that is the one which the work is cut from.
	Base string
	// Here has a ticket that is bound for a pull request build on the working tree, and not on the forge's base.
	Here bool
}

func (o StartOptions) request() Request {
	return Request{Text: o.Text, Scope: o.Scope, Depth: o.Depth, Space: o.Space, With: o.With, Repos: o.Repos, Attempts: o.Attempts, Base: o.Base}
}

// IsTicketAddress reports whether some words are nothing but the address of a ticket.
func IsTicketAddress(words string) bool { return forge.IsTicket(words) }

// A Request is what a new intent starts from, with its ticket as the forge had it when [Project.ReadRequest] was called.
type Request = engine.Request

// ReadRequest reads the ticket that the options name, and finds where work that is bound for a pull request would go, and what it
// builds on. It changes nothing but what git knows of the remote, and say gets what the person should know.
func (p Project) ReadRequest(ctx context.Context, o StartOptions, say func(string)) (Request, error) {
	if o.Ticket == "" && IsTicketAddress(o.Text) {
		o.Ticket = o.Text
		o.Text = ""
	}
	request, isForPullRequest := o.request(), p.Settings.Land == configs.LandInPullRequest
	switch err := p.checkAttempts(o.Attempts); {
	case err != nil:
		return request, err
	case o.Ticket != "":
		request.Terms.IsBound = isForPullRequest || p.Settings.Intake.Draft
		return p.readTicket(ctx, o, request, say)
	case strings.TrimSpace(o.Text) == "":
		return request, refusal.Misuse("say what to build, or name a ticket")
	case !isForPullRequest:
		return request, nil
	}
	desk, err := ship.OpenDesk(p.Dir, p.Settings, request, say)
	if err == nil {
		defer desk.Close()
		request.Targets, err = desk.FindTargets(ctx, request, false)
	}
	if err != nil && !refusal.IsMisuse(err) {
		say("The work can begin, but cannot be shipped yet: " + err.Error())
		return request, nil
	}
	return request, err
}

func (p Project) readTicket(ctx context.Context, o StartOptions, request Request, say func(string)) (Request, error) {
	desk, err := ship.OpenDesk(p.Dir, p.Settings, request, say)
	if err != nil {
		return request, err
	}
	defer desk.Close()
	if request, err = desk.ReadTicket(ctx, o.Ticket, "", request); err != nil || !request.Terms.IsBound {
		return request, refuseTicket(err)
	}
	return request, findFooting(ctx, desk, &request, o.Here)
}

// refuseTicket makes a refusal of the reason for leaving a ticket, for a person who has asked for that one alone.
func refuseTicket(err error) error {
	if taken, isTaken := errors.AsType[*record.TakenError](err); isTaken {
		id := taken.Intent.ID()
		return refusal.New("%w; go on with %s or, to start afresh, first use %s", err, next.Run.With("--intent", id), next.Archive.With("--intent", id))
	}
	if errors.As(err, new(*ship.LeftError)) {
		return refusal.New("%w", err)
	}
	return err
}

// findFooting says where a request is to go and, unless it builds on the working tree, fetches the base to start from.
func findFooting(ctx context.Context, desk *ship.Desk, request *Request, here bool) (err error) {
	if request.Targets, err = desk.FindTargets(ctx, *request, !here); err == nil && !here {
		request.Starts, err = desk.FetchStarts(request.Targets)
	}
	return err
}

// Offers are the scopes that a request could be started with, each with its plan.
type Offers = engine.Offers

// Offers plans a request in each scope, for a person to choose among. It changes nothing, and refuses what [Project.Start] would.
func (p Project) Offers(request Request) (Offers, error) {
	if err := p.checkHarness(); err != nil {
		return Offers{}, err
	}
	return engine.OffersFor(p.Dir, p.Settings, request)
}

// Start makes an intent, and does its initialization. Its agents run once [Intent.Run] or a [Server] takes it.
func (p Project) Start(request Request, say func(string)) (*Intent, error) {
	if err := p.checkHarness(); err != nil {
		return nil, err
	}
	intent, err := p.intentOf(engine.Start(p.Dir, p.Settings, request, say))
	if err == nil && request.Terms.IsBound && !request.Terms.IsUnattended {
		p.claim(request, say)
	}
	return intent, refuseTicket(err)
}

// claim keeps other clones from a ticket that a person has started. They are there to hear if that fails, so the work goes on.
func (p Project) claim(request Request, say func(string)) {
	desk, err := ship.OpenDesk(p.Dir, p.Settings, request, func(string) {})
	if err == nil {
		defer desk.Close()
		err = desk.Claim(context.Background(), request.Ticket)
	}
	if err != nil {
		say("Another clone may work on this ticket too: " + err.Error())
	}
}

// Preview opens an intent that exists only in memory, for [Intent.Plan] and [Intent.Brief]. why says what has chosen its scope.
func (p Project) Preview(request Request) (intent *Intent, why string, err error) {
	request.Text = cmp.Or(request.Text, "(Your request stands here.)")
	e, why, err := engine.InMemory(p.Dir, p.Settings, request)
	intent, err = p.intentOf(e, err)
	return intent, why, err
}

// checkAttempts refuses a choice of attempts that cannot be read, or that names a harness which no worker could have.
func (p Project) checkAttempts(written []string) error {
	if _, err := topology.ParseAttempts(written); err != nil {
		return refusal.Misuse("--attempts: %w", err)
	}
	if written == nil || p.Settings.Listen != "" || p.Settings.NATS != "" {
		return nil
	}
	settings := p.Settings
	settings.Stages = map[string]configs.Stage{"": {Attempts: written}}
	if err := settings.CheckHarnesses(harness.BuiltIn()); err != nil {
		return refusal.Misuse("--attempts: %w", err)
	}
	return nil
}
