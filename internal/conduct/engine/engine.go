// Package engine is the one writer of the record. Each change takes the lock, reads what has happened,
// asks the rules what follows, and commits what they return. The terminal, the page and the driver call the same methods.
package engine

import (
	"sync"
	"time"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/conduct/codeline"
	"github.com/conductor/conductor/internal/conduct/grant"
	"github.com/conductor/conductor/internal/conduct/workspace"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/pack"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/lifecycle"
	"github.com/conductor/conductor/internal/rules/writes"
)

// Engine works on one intent. It is safe for concurrent use.
type Engine struct {
	record.Intent

	mu          sync.Mutex
	record      *record.Record
	settings    configs.Settings
	environment environment
	pack        *pack.Pack
	workspace   *workspace.Opener
	grantor     *grant.Grantor
	terms       pull.Terms
	// working is the stage whose agents this engine has running. Parking waits for it.
	working    string
	keptToGate bool
	// entries is how long the audit was after this engine's last change.
	entries int
	// quiet has the record checkpointed once no change has come for a while.
	quiet *time.Timer
}

func newEngine(r *record.Record, settings configs.Settings, p *pack.Pack, repos *workspace.Opener) *Engine {
	return &Engine{
		Intent: r.Intent, record: r, settings: settings, environment: readEnvironment(), pack: p, workspace: repos,
		grantor: grant.New(repos, r.Local(record.ViewsDir), settings, r.AwaitDocuments),
	}
}

// Open loads an intent and its pack.
func Open(intent record.Intent, settings configs.Settings) (*Engine, error) {
	e, err := Attach(intent, settings)
	if err != nil {
		return nil, err
	}
	if err := e.LoadPack(); err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

// Attach loads an intent without its pack, which is enough to read and to log.
func Attach(intent record.Intent, settings configs.Settings) (*Engine, error) {
	r, err := record.Open(intent)
	if err != nil {
		return nil, err
	}
	repos := &workspace.Opener{Project: intent.Project, Starts: r.Ledger.Starts}
	repos.SetMembers(r.Ledger.Repos.Members)
	e := newEngine(r, settings, nil, repos)
	shipped, _ := pull.Read(r.Folder()) // Shipping says what is wrong with the file.
	e.terms = shipped.Terms
	e.terms.IsBound = e.terms.IsBound || r.Ledger.Starts != nil
	return e, nil
}

// LoadPack reads the pack as it is now, and the project's secrets.
func (e *Engine) LoadPack() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	LearnSecrets(e.Project, e.settings)
	if e.pack != nil && e.pack.IsCurrent() {
		return nil
	}
	var planned []string
	for _, row := range e.record.State.Rows() {
		planned = append(planned, row.Slug)
	}
	loaded, err := pack.For(e.Project, e.settings, planned...)
	if err == nil {
		e.pack = loaded
	}
	return err
}

// Pack returns the pack that was last loaded, or nil. The caller must not change it.
func (e *Engine) Pack() *pack.Pack {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.pack
}

// Close releases the record and the repository.
func (e *Engine) Close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.quiet != nil {
		e.quiet.Stop()
	}
	e.record.Close()
	e.grantor.Close()
	e.workspace.Close()
}

// Read calls look with the record as it is now.
func (e *Engine) Read(look func(*record.Record) error) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if _, err := e.record.Refresh(); err != nil {
		return err
	}
	e.workspace.Starts = e.record.Ledger.Starts
	return look(e.record)
}

// Revision changes whenever the record does.
func (e *Engine) Revision() (revision int, err error) {
	err = e.Read(func(r *record.Record) error {
		revision = r.Ledger.Moves
		return nil
	})
	return revision, err
}

// Settings returns the settings that the engine works by.
func (e *Engine) Settings() configs.Settings {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.settings
}

// Budget is what the intent may spend.
func (e *Engine) Budget() configs.Budget {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.settings.Budget
}

// SetBudget takes a budget that was changed while the engine is open, and reports whether it differs.
func (e *Engine) SetBudget(budget configs.Budget) (differs bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	differs = budget != e.settings.Budget
	e.settings.Budget = budget
	return differs
}

// LendIf has jobs lent the project's ignored files, and not sent copies, as long as possible says that every worker can take them so.
func (e *Engine) LendIf(possible func() bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.grantor.Lends = possible
}

// ForgetDecrypted is for when no job is left. It removes the decrypted files that their views were made from.
func (e *Engine) ForgetDecrypted() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.grantor.ForgetDecrypted()
}

// Recover finishes any change that was interrupted.
func (e *Engine) Recover() error { return e.Log() }

// Log appends entries that move nothing.
func (e *Engine) Log(drafts ...*audit.Draft) error {
	return e.change(func(c *change) error { return c.apply(writes.Log(drafts...)) })
}

// workflow is what the rules get to see.
func (e *Engine) workflow() lifecycle.Workflow {
	return lifecycle.Workflow{Snapshot: e.record.Snapshot(), Pack: e.pack}
}

func (e *Engine) intentRepo(v *history.Visit) codeline.IntentRepo {
	ledger := e.record.Ledger
	return codeline.IntentRepo{
		Workspace: e.workspace, HasMembers: ledger.Repos.Members != nil, Intent: e.Paths, UUID: ledger.UUID, Visit: v, BranchOnly: !e.landsInWorkingTree(v),
		Branch: ledger.Branch, Unlanded: ledger.Unlanded, TreesKept: ledger.TreesKept,
	}
}

func (e *Engine) landsInWorkingTree(v *history.Visit) bool {
	return e.settings.Land != configs.LandOnBranch && !e.isBound() && (v == nil || v.Entered.Round == nil)
}

// isBound reports whether the last approval opens a pull request.
func (e *Engine) isBound() bool {
	return e.terms.IsBound || e.settings.Land == configs.LandInPullRequest
}

// Terms returns those on which the intent's ticket was taken.
func (e *Engine) Terms() pull.Terms { return e.terms }
