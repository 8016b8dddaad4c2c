package codeline

import (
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

// MergeTogether makes a commit for each of some cars, and moves the intent's branch to the last, which the check has seen. It returns what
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
	last := l.boltName(cars[len(cars)-1].Track.Name)
	for i, car := range cars {
		finished, err := p.takeOffBranch(car.Track, car.Stacked)
		if err != nil {
			return nil, writes.List{}, err
		}
		message := l.messageOfMerge(car.Track)
		if i < len(cars)-1 {
			message += "\n\nThe check has seen this together with the commits that follow, up to that of " + last + "."
		}
		if err := p.commit(car.Stacked.To, message); err != nil {
			return nil, writes.List{}, err
		}
		all = append(all, finished)
	}
	return all, p.writes, nil
}
