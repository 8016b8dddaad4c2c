package codeline

import (
	"fmt"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/examine"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/writes"
)

// Couple puts the work of some tracks on top of the merge train, one after another.
func (l IntentRepo) Couple(move history.Move) (writes.List, error) {
	p, err := l.newPlan(l.Visit.Tip)
	if err != nil {
		return writes.List{}, err
	}
	if err := examine.RecoverCars(p.repo, l.Visit.Train()); err != nil {
		return writes.List{}, err
	}
	coupled, end := &history.Coupled{Checks: move.Checks}, l.Visit.TrainsEnd()
	var names []string
	for _, car := range move.Cars {
		if err := p.need(car.Own.From, car.Own.To); err != nil {
			return writes.List{}, err
		}
		tree, marked, unmarked, err := p.repo.Reconcile(car.Own.From, end, car.Own.To)
		if err != nil {
			return writes.List{}, err
		}
		// Work that adds nothing to the train has no place in it either.
		if len(marked)+len(unmarked) > 0 || tree == end {
			tree = ""
		} else {
			end, names = tree, append(names, l.boltName(car.Track.Name))
		}
		coupled.Cars = append(coupled.Cars, history.CoupledCar{Unit: car.Track.Name, Tree: tree})
	}
	return writes.Note(l.Visit.Stage, audit.NewCoupled(l.Visit.Stage, names), history.Fact{Coupled: coupled}), nil
}

// MergeTogether puts some cars on the intent's branch as one commit, since the check has only seen them together. It returns what
// each has changed, or nothing if a person's commits have moved the tip.
func (l IntentRepo) MergeTogether(cars []*history.Car) ([]*history.Finished, writes.List, error) {
	p, err := l.newPlan(l.Visit.Tip)
	if err != nil {
		return nil, writes.List{}, err
	}
	if moved, err := p.mergeBranchCommits(false); err != nil || moved {
		return nil, p.writes, err
	}
	if err := examine.RecoverCars(p.repo, cars); err != nil {
		return nil, writes.List{}, err
	}
	var all []*history.Finished
	var names, summaries []string
	for _, car := range cars {
		finished, err := p.takeOffBranch(car.Track, car.Stacked)
		if err != nil {
			return nil, writes.List{}, err
		}
		name := l.boltName(car.Track.Name)
		all, names = append(all, finished), append(names, name)
		summaries = append(summaries, strings.TrimSuffix(name+": "+text.Visible(summaryOf(car.Track)), ": "))
	}
	message := fmt.Sprintf("%s: %s\n\n%s", l.Visit.Stage, strings.Join(names, ", "), strings.Join(summaries, "\n\n"))
	err = p.commit(cars[len(cars)-1].Stacked.To, message)
	return all, p.writes, err
}
