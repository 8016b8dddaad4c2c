// Package ship takes approved code to a pull request, and brings its review back.
//
// Each step looks at the forge before it writes there, and is noted in the record afterwards, so any of them can be repeated.
package ship

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/conduct/forge"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/rules/shipping"
)

// Link is a project's repository with its forge. It is not safe for concurrent use.
type Link struct {
	settings configs.Settings
	repo     *source.Repo
	remote   *source.Remote
	site     forge.Site
	forge    forge.Forge
	token    string
	// say gets what the person should know.
	say func(string)
}

// Connect finds the forge and the token for it. It writes nothing.
func Connect(ctx context.Context, project string, settings configs.Settings, say func(string)) (*Link, error) {
	repo, err := source.Open(project)
	if errors.Is(err, source.ErrNoRepository) {
		return nil, refusal.New("%w; work in a clone of the repository on your forge", err)
	}
	if err != nil {
		return nil, err
	}
	l := &Link{settings: settings, repo: repo, say: say}
	if err := l.connect(ctx); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

func (l *Link) connect(ctx context.Context) (err error) {
	if l.remote, err = l.repo.Remote(l.settings.Forge.Remote); errors.Is(err, source.ErrNoRemote) {
		return refusal.New("%w; add it with `git remote add`, name another as forge.remote in %s, or make the commits here with `conductor commit`",
			err, configs.FileName)
	} else if err != nil {
		return err
	}
	if l.site, err = forge.Locate(ctx, l.settings.Forge, l.remote.Written, l.remote.Rewritten); err != nil {
		return err
	}
	if l.token, err = l.site.Token(ctx); err != nil {
		return err
	}
	l.remote.LogIn(l.site.URL, l.token)
	l.forge, err = l.site.Connect(l.token)
	return err
}

// Close ends the repository's git process.
func (l *Link) Close() { l.repo.Close() }

// ReadTicket reads the one that a person names, and words it as a request, to which they may add.
func (l *Link) ReadTicket(ctx context.Context, named, personsWords string) (*pull.Ticket, string, error) {
	number, err := l.site.Number(named)
	if err != nil {
		return nil, "", err
	}
	ticket, err := l.forge.Ticket(ctx, number)
	if err != nil {
		return nil, "", fmt.Errorf("ticket %d: %w", number, err)
	}
	var ofStrangers []pull.Comment
	if ticket.Comments, ofStrangers, err = l.byTrust(ctx, ticket.Comments); err != nil {
		return nil, "", err
	}
	ticket.Title = forge.Redact(ticket.Title, l.token)
	l.say(fmt.Sprintf("Ticket %d, by %s: %s", number, ticket.Author.Name, ticket.Title))
	if mayWrite, err := l.forge.MayWrite(ctx, ticket.Author); err == nil && !mayWrite {
		l.say("Its author has no write access, and agents will read their text as it is now: " + ticket.URL)
	}
	l.list(ofStrangers)
	return &ticket, forge.Redact(shipping.Request(ticket, personsWords), l.token), nil
}

// byTrust parts the comments of people with write access from the others.
func (l *Link) byTrust(ctx context.Context, comments []pull.Comment) (trusted, others []pull.Comment, err error) {
	mayWrite := map[pull.Author]bool{{}: false} // A deleted account has no name.
	for _, c := range slices.Clone(comments) {
		if _, known := mayWrite[c.Author]; !known {
			if mayWrite[c.Author], err = l.forge.MayWrite(ctx, c.Author); err != nil {
				return nil, nil, fmt.Errorf("whether %s has write access: %w", c.Author.Name, err)
			}
		}
		if c.Body = forge.Redact(c.Body, l.token); mayWrite[c.Author] {
			trusted = append(trusted, c)
		} else {
			others = append(others, c)
		}
	}
	return trusted, others, nil
}

func (l *Link) list(ofStrangers []pull.Comment) {
	for _, c := range ofStrangers {
		l.say("Not taken, since its author has no write access: " + shipping.Listed(c))
	}
}
