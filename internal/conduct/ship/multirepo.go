package ship

import (
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/notice"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/conduct/workspace"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/detect"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/shipping"
)

// A multiRepoPush is an intent's approved code, split among its repositories, for as long as one command takes.
type multiRepoPush struct {
	engine.ShipState
	engine *engine.Engine
	all    *workspace.Workspace
	// repos are the shares of the repositories that have anything to ship, in the order in which to merge.
	repos []*repoPush
	say   func(string)
	// decide records the decision to ship, unless the record has it already.
	decide func() error
	// isAsked is true if a person has just asked for the push.
	isAsked bool
	// isWaiting is true if the state is that which an approval of the open gate would leave.
	isWaiting bool
}

// withPush holds the intent's shipping lock during a call, so that no two processes deal with its commits at once.
func withPush(e *engine.Engine, say func(string), do func(*multiRepoPush) error) error {
	if err := e.MakeLocal(); err != nil {
		return err
	}
	lock := flock.New(e.Local("ship.lock"))
	defer lock.Close()
	waited := notice.IfSlow("another conductor command to finish shipping " + e.ID())
	err := lock.Lock()
	waited()
	if err != nil {
		return err
	}
	c := &multiRepoPush{engine: e, say: say, decide: func() error { return nil }}
	if c.ShipState, err = e.ShipState(); err != nil {
		return err
	}
	if c.all, err = openWorkspace(e.Project, c.Members); err != nil {
		return err
	}
	defer c.all.Close()
	c.split()
	return do(c)
}

func (c *multiRepoPush) checkApproved() error {
	if len(shipping.Batches(c.Visits, nil, c.Request)) == 0 {
		return refusal.New("%s has no approved code; %s says what it waits for", c.engine.ID(), next.Status)
	}
	return nil
}

func (c *multiRepoPush) spansSeveral() bool { return len(c.Members) > 0 }

// split takes the members before the repositories that they lie in, which must point at their new commits.
func (c *multiRepoPush) split() {
	byFolder := map[string]*repoPush{}
	var repositories []shipping.Repository
	for _, part := range slices.Backward(c.all.Parts()) {
		s := c.newRepoPush(part)
		for _, member := range c.all.Members() {
			if above, inside := c.all.ParentOf(member.Path); byFolder[member.Path] != nil && above.Path == part.Path && part.SubmoduleCommit("HEAD", inside) != "" {
				submodule := byFolder[member.Path]
				s.submodules[inside] = submodule
				submodule.pinned = part.SubmoduleCommit("HEAD", inside)
				submodule.follows = part.FollowedBranch(inside)
			}
		}
		if !c.spansSeveral() || s.Pull != nil || len(s.submodules) > 0 || shipping.HasWork(shipping.Batches(s.visits, nil, c.Request)) {
			byFolder[part.Path] = s
			repositories = slices.Insert(repositories, 0, shipping.Repository{Folder: part.Path, Manifests: s.manifests(), Visits: s.visits})
		}
	}
	for _, folder := range shipping.Order(repositories) {
		c.repos = append(c.repos, byFolder[folder])
	}
}

func (c *multiRepoPush) newRepoPush(part source.Member) *repoPush {
	s := &repoPush{
		whole: c, repo: part, Progress: *c.In(part.Path), submodules: map[string]*repoPush{},
		visits: c.Visits, entered: c.Entered, approved: c.Approved, begun: c.Begun,
	}
	if !c.spansSeveral() {
		return s
	}
	partOf := func(tree code.Tree) code.Tree { return c.partOf(tree, part) }
	s.visits, s.approved = make([]*history.Visit, len(c.Visits)), code.Change{From: partOf(c.Approved.From), To: partOf(c.Approved.To)}
	for i, v := range c.Visits {
		s.visits[i] = v.In(part.Path, partOf)
	}
	s.entered = nil
	for _, v := range c.Entered {
		if v.Entered.Round != nil {
			s.entered = append(s.entered, v.In(part.Path, partOf))
		}
	}
	if part.Path != "" {
		s.begun = c.all.PinOf(c.Commit, part.Path).Base
	}
	return s
}

// partOf returns a tree that this clone lacks as it is, for whoever needs it to say so.
func (c *multiRepoPush) partOf(tree code.Tree, part source.Member) code.Tree {
	if tree == "" || !c.all.Recover(tree) {
		return tree
	}
	own, err := c.all.PartOf(tree, part)
	if err != nil {
		return tree
	}
	return own
}

// manifests joins the files in which the approved code lists its dependencies.
func (s *repoPush) manifests() (all string) {
	if !s.whole.spansSeveral() {
		return ""
	}
	files, read := s.repo.ReadWhole(string(s.approved.To), "")
	for _, file := range files {
		if detect.ListsDependencies(file) && !strings.Contains(file, "lock") {
			all += read(file) + "\n"
		}
	}
	return all
}
