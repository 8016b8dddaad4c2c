package gate

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/writes"
)

// CheckApproval refuses an approval that the gate does not offer, or whose evidence is missing.
func (g Gate) CheckApproval(asIs bool, lifted Lifted) error {
	if asIs && !g.offersAsIs(0) {
		return refusal.New("this gate does not offer Accept as-is, which comes after three rejections and never in Operation; "+
			"use %s or %s", next.Approve, next.Reject)
	}
	lacks := g.Lacks(lifted)
	if len(lacks) == 0 {
		return nil
	}
	lines := ""
	for _, lack := range lacks {
		lines += "\n  " + lack.String()
	}
	if lifts := Switches[lacks[0].Guard]; lifts != "" {
		lines += "\nTo approve without that evidence, set " + lifts + "=1; the audit will say so."
	}
	return refusal.New("evidence is missing, and %s has it made again:%s", next.Run.String(), lines)
}

// ErrUnchecked means that an approval must wait until the check has run on the code as it would land now.
var ErrUnchecked = errors.New("the check has not seen this code as it would land now")

// mendRed is the way on from work that is red together with the working tree.
var mendRed = next.Errorf("request changes with %s, or mend your working tree and approve again", next.Reject.With(`"make the check pass"`))

// CheckLanding refuses code that has not been checked as it would land, or that is red together with what has landed since it was made.
func (g Gate) CheckLanding() error {
	switch {
	case g.visit.OwesCheck():
		return refusal.New("%w, so nothing was approved; %s checks it", ErrUnchecked, next.Run)
	case g.visit.RedTogether() && g.visit.MetBase != "":
		return refusal.New("the check `%s` fails on this work together with the new commits of %s, so nothing was approved:\n%s\nTo go on, request changes with %s",
			g.visit.Policy.Check, g.visit.MetBase, text.Tail(g.visit.TipCheck().Output, 2000), next.Reject.With(`"make the check pass"`))
	case g.visit.RedTogether():
		return refusal.New("the check `%s` fails on this work together with what your working tree has gained since, so nothing has landed:\n%s\nTo go on, %w",
			g.visit.Policy.Check, text.Tail(g.visit.TipCheck().Output, 2000), mendRed)
	}
	return nil
}

// Approval is a person's yes.
type Approval struct {
	// StaysIn names the repositories whose branch has the code, if the intent has several.
	StaysIn []string
	Words   string
	AsIs    bool
	// Keep names learnings, each as "c1" or "c1:team".
	Keep []string
	// StaysOn is the intent's branch if the code does not go into the working tree.
	StaysOn string
	// Landed is what becomes of the working tree, which the ref KeptAs holds as it was.
	Landed code.Change
	KeptAs string
	At     time.Time
	audit.Signature
}

func (a Approval) input() string {
	if a.AsIs {
		return strings.TrimSuffix(audit.AcceptedAsIs+": "+a.Words, ": ")
	}
	return cmp.Or(strings.TrimSpace(a.Words), audit.PlainApproval)
}

// EndsStage reports whether an approval completes the stage, which that of a Bolt with others to come does not.
func (g Gate) EndsStage() bool { return g.boltsRemaining() == 0 }

func (g Gate) boltsRemaining() int {
	if g.bolt == "" {
		return 0
	}
	return len(g.visit.Left())
}

// Approve closes the gate.
func (g Gate) Approve(a Approval) (l writes.List, err error) {
	approved := g.hashes()
	approved.Landed = a.StaysOn == ""
	entry := audit.Approval{
		Stage: g.row.Slug, Bolt: g.bolt, Words: a.input(), Signature: a.Signature,
		Remaining: g.boltsRemaining(), HashedInputs: len(approved.Reads) > 0, Landed: a.Landed, KeptAs: a.KeptAs,
	}
	if !approved.Landed {
		entry.Unlanded = g.visit.Landing()
		l.Add(g.describePullRequest(a))
	}
	l.Note(g.row.Slug, audit.NewGateApproved(entry), history.Fact{Approved: approved})
	remembered, err := g.remember(a)
	if err != nil {
		return writes.List{}, err
	}
	l.Add(remembered)
	if g.EndsStage() {
		l.Add(g.shareKnowledge())
		artifacts := slices.Sorted(maps.Keys(approved.Wrote))
		l.Log(audit.NewStageCompleted(g.row.Slug, a.input(), g.record.Within(artifacts)))
	}
	return l, nil
}

// hashes notes what the whole stage has read and written, by which it can later be found stale.
func (g Gate) hashes() *history.Approved {
	approved := &history.Approved{Reads: map[string]map[string]string{}, Wrote: map[string]string{}}
	prints := edits.NewFingerprints(g.record.Folder)
	for file, t := range g.For("").artifacts() {
		approved.Wrote[file] = prints.Of(file)
		if len(t.Reads) > 0 {
			approved.Reads[t.Name] = t.Reads
		}
	}
	return approved
}
