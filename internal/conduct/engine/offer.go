package engine

import (
	"maps"
	"slices"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/rules/lifecycle"
)

// Offer is a scope that a request could be started with.
type Offer struct {
	Scope, About string
	Plan         []lifecycle.Planned
}

// Offers are all of a pack's scopes: quick first, then the proposed one.
type Offers struct {
	All      []Offer
	Proposed Offer
	// Why says what has chosen the proposed one.
	Why string
}

// OffersFor plans a request in each scope. It writes nothing.
func OffersFor(project string, settings configs.Settings, request Request) (o Offers, err error) {
	p, proposed, err := choose(project, settings, request)
	if err != nil {
		return o, err
	}
	o.Why = proposed.String()
	var offered []string
	for _, name := range append([]string{lifecycle.QuickScope, proposed.Scope.Name}, slices.Sorted(maps.Keys(p.Scopes))...) {
		chosen, err := lifecycle.Choose(p, request.Text, name, request.Depth, lifecycle.Circumstances{})
		if err != nil || slices.Contains(offered, name) {
			continue // Not every pack has quick.
		}
		e, err := inMemory(project, settings, p, request, chosen)
		if err != nil {
			return o, err
		}
		offer := Offer{Scope: name, About: chosen.Scope.Description}
		offer.Plan, err = e.Plan()
		e.Close()
		if err != nil {
			return o, err
		}
		o.All = append(o.All, offer)
		offered = append(offered, name)
		if name == proposed.Scope.Name {
			o.Proposed = offer
		}
	}
	return o, nil
}

// Scopes are their names.
func (o Offers) Scopes() (names []string) {
	for _, offer := range o.All {
		names = append(names, offer.Scope)
	}
	return names
}
