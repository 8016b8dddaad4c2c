package ship

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gofrs/flock"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/notice"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/rules/shipping"
	"github.com/conductor/conductor/internal/rules/writes"
)

const heads = "refs/heads/"

// A shipment is one intent's dealings with the forge, for as long as one command takes.
type shipment struct {
	*Link
	engine.Outbound
	engine *engine.Engine
	// request is the pull request as the forge has it now, if the record names one.
	request  *pull.Request
	tips     source.Tips
	withMine bool
}

// locked keeps two processes from dealing with one intent's commits at once.
func locked(e *engine.Engine, do func(engine.Outbound) error) error {
	if err := e.MakeLocal(); err != nil {
		return err
	}
	lock := flock.New(e.Local("ship.lock"))
	defer lock.Close()
	waited := notice.IfSlow("another conductor command to finish shipping " + e.ID())
	err := lock.Lock()
	if waited(); err != nil {
		return err
	}
	o, err := e.Outbound()
	if err != nil {
		return err
	}
	return do(o)
}

func (l *Link) with(e *engine.Engine, do func(*shipment) error) error {
	return locked(e, func(o engine.Outbound) error { return do(&shipment{Link: l, Outbound: o, engine: e}) })
}

// note makes one change to the shipment, and to the record.
func (s *shipment) note(with writes.List, edit func(*pull.Shipping)) error {
	edit(&s.Shipping)
	return s.engine.NoteShipping(edit, with)
}

// lookAtRequest asks the forge what has become of the pull request.
func (s *shipment) lookAtRequest(ctx context.Context) error {
	if s.Pull == nil {
		return nil
	}
	request, err := s.forge.Get(ctx, s.Pull.Number)
	if err != nil {
		return fmt.Errorf("pull request %d: %w", s.Pull.Number, err)
	}
	s.request = &request
	base := cmp.Or(request.Base, s.Base) // A person may have given it another.
	if request.Ref == *s.Pull && base == s.Base {
		return nil
	}
	return s.note(writes.List{}, func(n *pull.Shipping) { n.Pull, n.Base = &request.Ref, base })
}

// lookAtBranches fetches the base and the branch. Until the first push, it also chooses them.
func (s *shipment) lookAtBranches(template string) (err error) {
	settled := s.Pushed != ""
	if !settled {
		if s.Branch, err = s.Naming.Branch(cmp.Or(template, s.Branch, s.settings.Branch)); err != nil {
			return refusal.Misuse("%w", err)
		}
		s.Base = cmp.Or(s.settings.Forge.Base, s.Base, s.repo.CurrentBranch())
	}
	if s.tips, err = s.remote.Fetch(heads+s.Base, heads+s.Branch); err != nil {
		return err
	}
	if !settled && s.settings.Forge.Base == "" && (s.tips.Branch(s.Base) == "" || s.Base == s.Branch) {
		s.Base = s.tips.Default
	}
	switch {
	case s.tips.Branch(s.Base) == "":
		return refusal.New("%s has no branch %q for the pull request to go into; push it, or name another as forge.base in %s",
			s.remote.Name, s.Base, configs.FileName)
	case s.Branch == s.Base || s.Branch == s.tips.Default:
		return refusal.New("Conductor never pushes to %s itself; give the pull request a branch of its own, with `conductor ship --branch NAME`", s.Branch)
	}
	return nil
}

// commit makes the commits for all approved work that has none yet.
func (s *shipment) commit() error {
	if s.Made.Head != "" && s.repo.Resolve(s.Made.Head) == "" {
		return refusal.New("this clone lacks the commit %.12s, which another has made for %s; run `conductor ship` there", s.Made.Head, s.Branch)
	}
	batches := shipping.Batches(s.Visits, s.Made.Holds, s.Request)
	if len(batches) == 0 {
		return nil
	}
	b := builderOf(s.repo, s.settings, s.engine, s.Outbound, s.withMine)
	var made pull.Commits
	var err error
	for _, parent := range s.parents() {
		if made, err = b.build(pull.Commits{Head: parent, Holds: s.Made.Holds}, batches); !isConflict(err) {
			break
		}
	}
	if isConflict(err) {
		way := "send them along with `conductor ship --with-mine`"
		if s.Made.Head == "" {
			way += ", or commit and push them first"
		}
		return refusal.New("%w, which %s does not have; %s", err, s.remote.Name, way)
	}
	if err != nil {
		return err
	}
	if s.Made.Head == "" && s.repo.Descends(s.tips.Branch(s.Base), made.Head) {
		return nil // The base has all of it.
	}
	return s.note(writes.List{Refs: []writes.Ref{{Name: s.Ref, Commit: made.Head}}}, func(n *pull.Shipping) { n.Made = made })
}

// parents are the commits that new ones may follow. The best is that on which the work was checked.
func (s *shipment) parents() []string {
	tip := s.tips.Branch(s.Base)
	switch {
	case s.Made.Head != "":
		return []string{s.Made.Head}
	case len(s.Made.Holds) > 0 || s.Begun == "": // The base has merged the earlier work.
		return []string{tip}
	}
	return []string{cmp.Or(s.repo.MergeBase(s.Begun, tip), tip), tip}
}

// sayWhatIsLeftOut names the person's own files with which the check has run, and which the pull request lacks.
func (s *shipment) sayWhatIsLeftOut() {
	shipped, err := s.repo.SourceOf(s.Made.Head)
	if err != nil {
		return
	}
	differing, _ := s.repo.ChangedPaths(code.Change{From: shipped, To: s.Approved.To}) // It is only advice.
	if differing = slices.DeleteFunc(differing, func(file string) bool { return file == configs.FileName }); len(differing) > 0 {
		s.say("The check ran with your own changes to " + text.Clip(text.List(differing), 300) + ". They are not shipped.")
	}
}
