package ship

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/secret"
	"github.com/conductor/conductor/internal/conduct/forge"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/shipping"
	"github.com/conductor/conductor/internal/rules/writes"
)

// collectRound returns what an open pull request has for a round, and whether that is worth one.
// If nobody has asked, a base that has moved is no news unless it conflicts, since each round costs the person a gate.
func (s *repoPush) collectRound(ctx context.Context) (round *history.ReviewRound, news bool, err error) {
	if err := s.fetchBranches(""); err != nil {
		return nil, false, err
	}
	round = &history.ReviewRound{Request: history.Request{Repo: s.repo.Path, Pull: s.Pull.Number}}
	for _, add := range []func(context.Context, *history.ReviewRound) error{s.addComments, s.addFailures, s.addCode} {
		if err := add(ctx, round); err != nil {
			return nil, false, err
		}
	}
	if err := s.addRedMerge(ctx, round); err != nil {
		return nil, false, err
	}
	asked, conflicts := s.whole.isAsked, round.Conflicted != "" && !shipping.HadMerge(round.Joins, s.entered)
	return round, len(round.Comments)+len(round.Failures) > 0 || round.Replays && (asked || s.whole.Due) || round.Joins != "" && (asked || conflicts), nil
}

// addRedMerge checks a ticket's work together with its base once after each merge of another intent, since that was made beside it.
func (s *repoPush) addRedMerge(ctx context.Context, round *history.ReviewRound) error {
	c := s.whole
	if !c.IsBound || c.isAsked || round.Joins == "" || round.Conflicted != "" || !c.canCheck() {
		return nil
	}
	merges := record.CountMerged(c.engine.Project)
	if merges == c.MergesMet {
		return nil
	}
	tree, err := s.wholeWith(round.Start)
	if err != nil {
		return err
	}
	isGreen, output, err := runCheck(ctx, c.engine, c.Members, tree)
	if err != nil {
		return err
	}
	if !isGreen {
		round.Failures = append(round.Failures, pull.Failure{
			Repo: s.repo.Path, Commit: s.head(), Name: c.Check, Description: "It fails on this work together with the new commits of " + s.Base + ".", Log: output,
		})
		return nil
	}
	return c.engine.NoteShipping(func(n *pull.Shipping) { n.MergesMet = merges }, writes.List{})
}

// newComments returns those of all on the pull request that are work, and that no lead has had.
func (s *repoPush) newComments(ctx context.Context) ([]pull.Comment, error) {
	all, err := s.forge.Comments(ctx, s.Pull.Number)
	if err != nil {
		return nil, fmt.Errorf("the comments on %s: %w", s.Pull.URL, forge.Cause(err))
	}
	for i := range withoutSecrets(all) {
		all[i].Repo = s.repo.Path
	}
	fresh := slices.DeleteFunc(shipping.NewComments(all, s.entered), func(c pull.Comment) bool { return slices.Contains(s.Heard, shipping.HeardAs(c)) })
	work, err := s.sift(ctx, fresh, all)
	for i, c := range work {
		if c.Commit != "" && c.Path != "" {
			work[i] = shipping.WithCode(c, s.fileAt(c.Commit, c.Path), s.fileAt(s.head(), c.Path))
		}
	}
	return work, err
}

func (s *repoPush) addComments(ctx context.Context, round *history.ReviewRound) (err error) {
	round.Comments, err = s.newComments(ctx)
	return err
}

// fileAt is empty for a commit that this clone lacks.
func (s *repoPush) fileAt(commit, file string) string {
	if tree := s.repo.Resolve(commit + "^{tree}"); tree != "" {
		return secret.Redact(s.repo.Read(code.Tree(tree), file))
	}
	return ""
}

func (s *repoPush) addFailures(ctx context.Context, round *history.ReviewRound) error {
	all, err := s.forge.Failures(ctx, round.Pull, s.head())
	if err != nil {
		s.say("Some checks could not be read, so their failures do not come back: " + forge.Cause(err).Error())
	}
	all = shipping.NewFailures(all, s.entered)
	if s.unfit != nil {
		all = append(all, *s.unfit)
	}
	for _, f := range all {
		if f.Job != 0 {
			log, err := s.forge.Log(ctx, f)
			if err != nil {
				s.say(fmt.Sprintf("The log of %s could not be read (%v). Bring it in with %s.", f.Name, forge.Cause(err), next.Amend.With("--with FILE")))
			}
			f.Log = strings.TrimSpace(f.Log + "\n" + log)
		}
		for _, words := range []*string{&f.Name, &f.Description, &f.URL, &f.Log} {
			*words = secret.Redact(*words)
		}
		f.Repo = s.repo.Path
		round.Failures = append(round.Failures, f)
	}
	return ctx.Err()
}

// head is the pull request's commit.
func (s *repoPush) head() string { return cmp.Or(s.there, s.Pushed.Head) }

// addCode finds the code that a round starts from: the pull request's, with approved work that waits, and with a base that has moved.
func (s *repoPush) addCode(_ context.Context, round *history.ReviewRound) error {
	planned, err := s.plan()
	if errors.Is(err, errOthersPushed) {
		return s.addReplay(round)
	}
	if err != nil {
		return err
	}
	head, base := cmp.Or(planned.head, s.head()), s.tips.Branch(s.Base)
	if !s.repo.IsDescendant(head, base) {
		round.Joins = base
		round.Joined = s.Base
	}
	join, err := s.repo.Join(head, base)
	if err != nil {
		return err
	}
	s.noteSubmodules(join.Surround)
	return s.addJoin(round, join)
}

// noteSubmodules notes where a tree of the whole repository points each of its submodules.
func (s *repoPush) noteSubmodules(whole string) {
	s.moved = map[string]string{}
	for _, member := range s.whole.all.Members() {
		if above, inside := s.whole.all.ParentOf(member.Path); above.Path == s.repo.Path {
			s.moved[member.Path] = s.repo.SubmoduleCommit(whole, inside)
		}
	}
}

// addReplay has the lead put approved work on the commits of others, with which it conflicts.
func (s *repoPush) addReplay(round *history.ReviewRound) (err error) {
	ours, err := s.planOn(s.Pushed.Head)
	if err != nil {
		return err
	}
	var sides [3]code.Tree
	for i, commit := range []string{s.Pushed.Head, ours.head, s.head()} {
		if sides[i], err = s.repo.SourceOf(commit); err != nil {
			return err
		}
	}
	join := source.Join{Source: sides[2]}
	if join.Conflicted, join.Marked, join.Unmarked, err = s.repo.Reconcile(sides[0], sides[1], sides[2]); err != nil {
		return err
	}
	round.Replays = true
	round.Joined = s.branch
	return s.addJoin(round, join)
}

func (s *repoPush) addJoin(round *history.ReviewRound, join source.Join) (err error) {
	if round.Start, round.Checkout, err = s.startOn(join.Source); err != nil || !round.Replays && len(join.Marked)+len(join.Unmarked) == 0 {
		return err
	}
	round.Conflicts = history.Conflicts{Marked: join.Marked, Unmarked: join.Unmarked}
	files, err := s.repo.ChangedPaths(code.Change{From: join.Source, To: join.Conflicted})
	if err == nil {
		round.Conflicted, err = s.repo.WithFilesOf(round.Start, join.Conflicted, files)
	}
	return err
}

// startOn adds to the pull request's source the person's files that were never shipped, since the check may need them.
// Their edits to its files stay out, and are taken out of the checkout too, or a later landing would undo them.
func (s *repoPush) startOn(theirs code.Tree) (start, checkout code.Tree, err error) {
	if s.repo.Resolve(s.Pushed.Head) == "" || !s.repo.Recover(s.approved.From) || !s.repo.Recover(s.approved.To) {
		return theirs, theirs, nil // Another clone has done the work.
	}
	ours, _ := s.planOn(s.Pushed.Head) // Work that applies only to the forge's commits is in theirs.
	shipped, err := s.repo.SourceOf(cmp.Or(ours.head, s.Pushed.Head))
	if err != nil {
		return "", "", err
	}
	own, err := s.repo.ChangedPaths(code.Change{From: shipped, To: s.approved.To})
	if err != nil {
		return "", "", err
	}
	own = slices.DeleteFunc(own, func(file string) bool { return s.repo.Has(shipped, file) || s.repo.Has(theirs, file) })
	if s.unfit != nil {
		own = nil // The lead must see the check fail as it does without them.
	}
	if start, err = s.repo.WithFilesOf(theirs, s.approved.To, own); err != nil {
		return "", "", err
	}
	unedited, err := s.repo.WithFilesOf(shipped, s.approved.To, own)
	if err != nil {
		return "", "", err
	}
	checkout, err = s.repo.Without(s.approved.From, []code.Change{{From: unedited, To: s.approved.To}})
	return start, checkout, err
}

// patchOf is what the pull request changes at a commit. The round can do without it.
func (s *repoPush) patchOf(commit string) string {
	from, _ := s.repo.SourceOf(s.repo.MergeBase(commit, s.tips.Branch(s.Base)))
	to, _ := s.repo.SourceOf(commit)
	patch, _ := s.repo.DiffIn(s.repo.Path, code.Change{From: cmp.Or(from, to), To: to})
	return patch
}
