package engine

import (
	"cmp"
	"maps"
	"os"

	"github.com/google/uuid"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/secret"
	"github.com/conductor/conductor/internal/conduct/workspace"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/format/pack"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/lifecycle"
)

// Request is what starts an intent.
type Request struct {
	Text, Scope, Depth, Space string
	// With are files of the machine, for the agents to read.
	With []string
	// Repos names the repositories within the project to work in. Nil leaves that to the settings.
	Repos []string
	// Attempts makes a contest of each stage that must change the source. It holds their number, or a harness for each.
	Attempts []string
	// Ticket is the one that Text words, if any.
	Ticket *pull.Ticket
	// Stranger is its author, if they have no write access.
	Stranger string
	// Uploads are the ticket's files, by their names.
	Uploads map[string]string
	// Base is the branch that the person has named for the pull request.
	Base string
	// Targets say where the work is to go, by the folder of each repository whose forge could be asked.
	Targets map[string]pull.Target
	// Starts are the commits to build on in place of the working tree, by the same folders.
	Starts map[string]string
	// Terms are those on which the ticket is taken, and Later is what has become of its words since.
	Terms pull.Terms
	Later string
}

// A newIntent is all that the first change of an intent needs.
type newIntent struct {
	space, request, scope, depth string
	// title names the intent in place of the request, if it is set.
	title     string
	rows      []state.Row
	documents map[string]string
	// shared is true if another clone could start an intent of the same name.
	shared bool
	repos  layout.Repos
	terms  pull.Terms
}

// Start makes an intent, and does its initialization. say gets what the person should know.
func Start(project string, settings configs.Settings, request Request, say func(string)) (*Engine, error) {
	LearnSecrets(project, settings)
	p, chosen, err := choose(project, settings, request)
	if err != nil {
		return nil, err
	}
	if space := request.Space; space != "" && (record.Label(space) != space || space == layout.ConveneSpace) {
		return nil, refusal.Misuse("%q cannot name a space; use a few lower-case words with hyphens, such as payments", space)
	}
	documents, err := record.ReadDocuments(request.With)
	if err != nil {
		return nil, err
	}
	if request.Ticket != nil {
		unlock, err := record.LockTickets(project)
		if err != nil {
			return nil, err
		}
		defer unlock()
		if err := record.CheckUntaken(project, request.Terms, func(t pull.Ticket) bool { return t.URL == request.Ticket.URL }); err != nil {
			return nil, err
		}
	}
	maps.Copy(documents, request.Uploads)
	opener := &workspace.Opener{Project: project, Starts: request.Starts}
	surveyed, err := surveyProject(opener, request.ReposUnder(settings), say)
	if err != nil {
		opener.Close()
		return nil, err
	}
	intent := newIntent{
		space: cmp.Or(request.Space, record.ActiveSpace(project)), request: request.Text,
		scope: chosen.Scope.Name, depth: chosen.Depth, rows: chosen.Rows(p), documents: documents, shared: surveyed.workspace.Shared(), repos: surveyed.repos,
		terms: request.Terms,
	}
	if request.Ticket != nil {
		intent.title = request.Ticket.Title
	}
	e, err := intent.create(opener, settings, p, func(c *change) error {
		if err := c.applyOrErr(c.workflow().SetAttempts(request.Attempts)); err != nil {
			return err
		}
		if err := c.noteForge(request, surveyed); err != nil {
			return err
		}
		return c.initialise(chosen, surveyed)
	})
	if err != nil {
		return nil, err
	}
	say("Started " + e.ID() + ". " + chosen.String())
	if advice := record.FirstVersionAdvice(project); advice != "" && request.With == nil && len(record.List(project)) == 1 {
		say(advice)
	}
	return e, nil
}

// noteForge records where a request has come from, where its work is to go, and what that builds on.
func (c *change) noteForge(request Request, surveyed survey) error {
	settings := c.engine.settings
	if request.Ticket == nil && request.Base == "" && !settings.UsesForge() {
		return nil
	}
	err := c.editShipping(func(s *pull.Shipping) {
		s.Ticket = request.Ticket
		s.Stranger = request.Stranger
		s.Terms = request.Terms
		if request.Ticket != nil && s.Taken.IsZero() {
			s.Taken = c.tx.Now
		}
		s.Later = request.Later
		for folder, branch := range surveyed.workspace.CurrentBranches() {
			s.In(folder).Target = cmp.Or(request.Targets[folder], pull.Target{Base: branch})
		}
		if request.Base != "" {
			s.Base = request.Base
			s.BaseIsNamed = true
		}
		if request.Starts != nil {
			s.MergesMet = record.CountMerged(c.engine.Project)
		}
	})
	if err == nil && request.Starts != nil {
		err = c.apply(c.intentRepo().KeepStarts(lifecycle.ComposeStage, cmp.Or(request.Targets[""].Base, "each base"), request.Starts))
	}
	if err != nil || !request.Terms.IsUnattended || settings.Check != "" {
		return err
	}
	proposal, err := surveyed.workspace.ProposeCheck(surveyed.source, "")
	return c.applyOrErr(lifecycle.AssumeCheck(proposal), err)
}

func choose(project string, settings configs.Settings, request Request) (*pack.Pack, lifecycle.Choice, error) {
	p, err := pack.For(project, settings)
	if err != nil {
		return nil, lifecycle.Choice{}, err
	}
	scope := cmp.Or(request.Scope, settings.Scope)
	circumstances := lifecycle.Circumstances{HasCode: scope == "" && workspace.HasCode(project), IsUnattended: request.Terms.IsUnattended}
	chosen, err := lifecycle.Choose(p, request.Text, scope, request.Depth, circumstances)
	return p, chosen, err
}

func (c *change) initialise(chosen lifecycle.Choice, surveyed survey) error {
	if program, err := os.Executable(); err == nil {
		_ = surveyed.workspace.Configure(record.MergeDriverKey, record.MergeDriver(program)) // Without it, git merges that file as text.
	}
	if err := c.apply(c.workflow().Initialise(chosen, surveyed.found)); err != nil {
		return err
	}
	last, _ := c.tx.State.Row(lifecycle.ComposeStage)
	if last.Mark != state.Completed {
		return nil // The composer has work to do in it.
	}
	return c.take(c.workflow().After(last, false))
}

// create makes the record, and runs its first change, which ends with rest.
func (n newIntent) create(opener *workspace.Opener, settings configs.Settings, p *pack.Pack, rest func(*change) error) (*Engine, error) {
	n.request, n.title = secret.Redact(n.request), secret.Redact(n.title)
	id, label := uuid.Must(uuid.NewV7()).String(), record.Label(cmp.Or(n.title, n.request))
	if n.shared {
		label = record.Distinguish(label, id)
	}
	r, err := record.Create(opener.Project, n.space, label)
	if err != nil {
		opener.Close()
		return nil, err
	}
	e := newEngine(r, settings, p, opener)
	e.terms = n.terms
	err = e.change(func(c *change) (err error) {
		if c.tx.State, err = state.New(n.request, n.rows); err != nil {
			return err
		}
		if err := c.tx.Register(id, n.scope, n.repos.Members); err != nil {
			return err
		}
		// Work that nobody attends must not change which intent a person's next command is for.
		if !n.terms.IsUnattended {
			if err := c.tx.Activate(); err != nil {
				return err
			}
		}
		first := c.workflow().Start(id, n.scope, n.depth, n.repos, c.tx.Now)
		first.Add(c.workflow().BringIn(n.documents))
		if err := c.apply(first); err != nil {
			return err
		}
		return rest(c)
	})
	if err != nil {
		e.Close()
		_ = os.Remove(e.Abs(e.Dir())) // Only if nothing was written.
		return nil, err
	}
	return e, nil
}
