package cli

import (
	"cmp"

	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/ui/terminal"
)

// keepEdit makes what a person has changed in a checkout part of the gate's work. ended is how their command has failed, if it has.
// An edit that is not taken is set aside, so that none is lost.
func keepEdit(s *session, intent *app.Intent, edit app.Edit, ended error) error {
	if len(edit.LeftOut) > 0 {
		s.errs.Prose(terminal.Yellow, "", "These are no part of the work, so your changes to them are left out: "+text.List(edit.LeftOut))
	}
	if edit.Empty() {
		s.errs.Prose(terminal.Plain, "", "You have changed no source, so the gate is as it was.")
		return ended
	}
	err := ended
	if err == nil {
		err = intent.TakeEdit(edit)
	}
	if err == nil {
		s.out.Line(terminal.Green, intent.ID()+": Your edit is a commit of the work now.")
		return reopenGate(s, intent)
	}
	file, unsaved := intent.SetAside(edit)
	if unsaved == nil {
		s.errs.Advice(terminal.Yellow, "", "Your edit was not taken, and is kept in "+file+
			". To take it after all: `conductor try --edit -m MESSAGE -- git apply` with that file as its input.")
	}
	return cmp.Or(unsaved, err)
}

// reopenGate has the check and the evidence run, and shows the gate that follows.
func reopenGate(s *session, edited *app.Intent) error {
	if edited.Driven() && !app.Served(s.project) {
		s.out.Line(terminal.Plain, "The running conductor checks it, and opens the gate again.")
		return nil
	}
	p, err := app.LoadToRun(s.project, app.Overrides{})
	if err != nil {
		return err
	}
	intent, err := p.Open(edited.Intent)
	if err != nil {
		return err
	}
	defer intent.Close()
	now, err := runOrFollow(s, intent, s.progress(p.Settings), attendance{asksNobody: true})
	if err == nil {
		s.out.NextStep(now)
	}
	return err
}
