package app

import (
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/conductor/conductor/internal/agent/worker"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/conduct/engine"
	"github.com/conductor/conductor/internal/conduct/ship"
	"github.com/conductor/conductor/internal/conduct/source"
	"github.com/conductor/conductor/internal/format/pull"
	"github.com/conductor/conductor/internal/record"
)

// A Heap is what one intent keeps beside its record, though its work is over.
type Heap struct {
	Intent record.Intent
	// Why says how the work has ended.
	Why string
	// Items name what [Cleaning.Do] deletes.
	Items []string

	remote []ship.Leftover
}

// A Cleaning is all that a project could do without. The caller must close it.
type Cleaning struct {
	Heaps []Heap
	// Kept has a line for each intent whose work seems over, and that keeps its refs all the same.
	Kept []string
	// Views is how many bytes of views are kept for the next run.
	Views int64
	// Failures names the intents that could not be looked at. The rest holds without them.
	Failures error

	project     Project
	closers     []func()
	removeViews func() error
}

// PlanCleaning finds what the intents whose work is merged or archived still keep. It deletes nothing, and asks the forge about
// each pull request that was open.
func (p Project) PlanCleaning(ctx context.Context, say func(string)) *Cleaning {
	c := &Cleaning{project: p}
	c.Views, c.removeViews = worker.KeptViews(p.Dir)
	for _, intent := range record.List(p.Dir) {
		if err := c.add(ctx, intent, func(line string) { say(intent.ID() + ": " + line) }); err != nil {
			c.Failures = errors.Join(c.Failures, fmt.Errorf("%s is left as it is: %w", intent.ID(), err))
		}
	}
	return c
}

func (c *Cleaning) add(ctx context.Context, found record.Intent, say func(string)) error {
	shipped, err := found.Shipping()
	if _, isDraft := shipped.ShownGate(); err != nil || found.UnderWay() && !found.Archived() && !isDraft {
		return err
	}
	intent, err := c.project.OpenWithoutPack(found)
	if err != nil {
		return err
	}
	defer intent.Close()
	held, err := intent.engine.Holdings()
	if err != nil || len(held.Refs) == 0 && held.Bytes == 0 && !found.Archived() {
		return err
	}
	why, err := intent.howEnded(ctx, shipped, held, say)
	if why == "" || err != nil {
		return err
	}
	if held, err = intent.engine.Holdings(); err != nil { // The forge may have closed its gate just now.
		return err
	}
	switch {
	case found.Driven():
		c.Kept = append(c.Kept, found.ID()+" is kept, since a conductor is at work on it.")
	case held.HasPersonsCommits:
		c.Kept = append(c.Kept, found.ID()+" is kept, since its branches have commits of yours."+howToFree(found))
	case why == archived && held.HasUnlanded && !held.IsCommitted && !held.IsMerged:
		c.Kept = append(c.Kept, found.ID()+" is kept, since it has approved code that is not merged."+howToFree(found))
	default:
		return c.addHeap(ctx, intent, why, held)
	}
	return nil
}

func howToFree(intent record.Intent) string {
	return " " + next.Archive.With("--free", "--intent", intent.ID()).String() + " deletes that too."
}

const archived = "archived"

// howEnded is empty for work that is still to be merged.
func (i *Intent) howEnded(ctx context.Context, shipped pull.Shipping, held engine.Holdings, say func(string)) (string, error) {
	switch {
	case i.Archived():
		return archived, nil
	case len(held.Refs) == 0 || held.HasNoCode:
		return "complete", nil
	case shipped.Next() == nil && held.IsCommitted:
		return "committed", nil
	case shipped.Next() == nil:
		return "", nil
	}
	if i.UnderWay() {
		if err := i.engine.LoadPack(); err != nil {
			return "", err
		}
	}
	if isMerged, err := ship.IsAllMerged(ctx, i.engine, say); !isMerged {
		return "", err
	}
	return "merged", nil
}

func (c *Cleaning) addHeap(ctx context.Context, intent *Intent, why string, held engine.Holdings) error {
	remote, done, err := ship.Leftovers(ctx, intent.Intent, c.project.Settings, held.Members)
	c.closers = append(c.closers, done)
	heap := Heap{Intent: intent.Intent, Why: why, Items: held.Refs, remote: remote}
	for _, leftover := range remote {
		heap.Items = append(heap.Items, leftover.Name)
	}
	if held.Bytes > 0 {
		heap.Items = append(heap.Items, "its journal and caches, "+humanize.Bytes(uint64(held.Bytes)))
	}
	if err == nil && len(heap.Items) > 0 {
		c.Heaps = append(c.Heaps, heap)
	}
	return err
}

// Do deletes the heaps and the views. One that fails holds up no other.
func (c *Cleaning) Do() (failures error) {
	for _, heap := range c.Heaps {
		if err := c.free(heap); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", heap.Intent.ID(), err))
		}
	}
	return errors.Join(failures, c.removeViews())
}

// free deletes this clone's refs last, since they are the sign that the forge may still have some.
func (c *Cleaning) free(heap Heap) error {
	intent, err := c.project.OpenWithoutPack(heap.Intent)
	if err != nil {
		return err
	}
	defer intent.Close()
	release, err := intent.engine.Claim()
	if err != nil {
		return err
	}
	defer release()
	if intent.UnderWay() && !intent.Archived() {
		return refusal.New("it has been reopened meanwhile, and is left as it is")
	}
	for _, leftover := range heap.remote {
		if err := leftover.Delete(); err != nil {
			return fmt.Errorf("%s: %w", leftover.Name, err)
		}
	}
	_, err = intent.engine.Free()
	return err
}

// Close releases the repositories.
func (c *Cleaning) Close() {
	for _, release := range c.closers {
		release()
	}
}

// IsRecordInTheWay reports whether `git status` lists aidlc/, of which nothing is committed or meant to be.
func (p Project) IsRecordInTheWay() bool {
	repo, err := source.Open(p.Dir)
	if err != nil {
		return false
	}
	defer repo.Close()
	return !p.Settings.CommitRecord && repo.IsRecordUntracked()
}

// ExcludeRecord has this clone's git ignore aidlc/, and returns the file that says so.
func (p Project) ExcludeRecord() (file string, err error) {
	repo, err := source.Open(p.Dir)
	if err != nil {
		return "", err
	}
	defer repo.Close()
	return repo.ExcludeRecord()
}
