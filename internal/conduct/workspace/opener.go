package workspace

import (
	"errors"
	"slices"

	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/format/code"
)

// An Opener opens a project's workspace when it is first needed, so that a command that only reads the record starts no git.
// It is not safe for concurrent use.
type Opener struct {
	Project string
	// Starts is given to [Workspace.StartFrom] at each opening.
	Starts map[string]string

	members []string
	open    *Workspace
}

// Open returns the workspace, which stays open until [Opener.Close]. A project that is in no repository becomes one.
func (o *Opener) Open() (*Workspace, error) {
	if o.open == nil {
		own, _, err := openOrInit(o.Project)
		if err != nil {
			return nil, err
		}
		if o.open, err = join(own, o.Project, o.members); err != nil {
			return nil, err
		}
	}
	o.open.StartFrom(o.Starts)
	return o.open, nil
}

// OpenChosen is [Opener.Open] for a new intent, whose members it picks as [Choose] does.
func (o *Opener) OpenChosen(named []string) (*Workspace, Choice, error) {
	o.Close()
	own, created, err := openOrInit(o.Project)
	if err != nil {
		return nil, Choice{}, err
	}
	chosen, err := Choose(own, o.Project, named)
	if err != nil {
		own.Close()
		return nil, chosen, err
	}
	chosen.Created = created
	o.members = chosen.Members
	if o.open, err = join(own, o.Project, o.members); err == nil {
		o.open.StartFrom(o.Starts)
	}
	return o.open, chosen, err
}

func openOrInit(project string) (own *source.Repo, created bool, err error) {
	own, err = source.Open(project)
	if !errors.Is(err, source.ErrNoRepository) {
		return own, false, err
	}
	own, err = source.Init(project)
	return own, true, err
}

// SetMembers names the folders of the workspace's other repositories. It closes a workspace that was opened with different ones.
func (o *Opener) SetMembers(members []string) {
	if !slices.Equal(members, o.members) {
		o.Close()
		o.members = members
	}
}

// Close closes the workspace, if it was opened.
func (o *Opener) Close() {
	if o.open != nil {
		o.open.Close()
		o.open = nil
	}
}

// Require is [Opener.Open] followed by [Workspace.Require].
func (o *Opener) Require(branches code.Branches, trees ...code.Tree) (*Workspace, error) {
	w, err := o.Open()
	if err != nil {
		return nil, err
	}
	return w, w.Require(branches, trees...)
}
