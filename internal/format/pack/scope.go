package pack

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
)

// Depth returns a depth in its usual spelling.
func Depth(word string) (string, error) {
	for _, depth := range []string{"Minimal", "Standard", "Comprehensive"} {
		if strings.EqualFold(word, depth) {
			return depth, nil
		}
	}
	return "", fmt.Errorf("unknown depth %q; use Minimal, Standard or Comprehensive", word)
}

// Scope finds a scope by name.
func (p *Pack) Scope(name string) (*Scope, error) {
	if scope := p.Scopes[strings.ToLower(name)]; scope != nil {
		return scope, nil
	}
	return nil, fmt.Errorf("unknown scope %q; this pack has %s", name, strings.Join(slices.Sorted(maps.Keys(p.Scopes)), ", "))
}

// Pick chooses a scope by a request's words, and returns the words that decided it.
// The scope with most matches wins, then the one whose word comes first. With no match it is usual, if the pack has that, or else feature.
func (p *Pack) Pick(request, usual string) (*Scope, []string, error) {
	// A long request is a pasted document, in which any keyword occurs by chance. Its opening says what it is.
	opening := text.Clip(request, 200)
	var best *Scope
	var matched []string
	first := 0
	for _, name := range slices.Sorted(maps.Keys(p.Scopes)) {
		found, at := []string{}, len(opening)
		for _, keyword := range p.Scopes[name].Keywords {
			if where := p.findMeant(opening, strings.ToLower(keyword)); where >= 0 {
				found = append(found, keyword)
				at = min(at, where)
			}
		}
		if len(found) > len(matched) || len(found) == len(matched) && at < first {
			best = p.Scopes[name]
			matched = found
			first = at
		}
	}
	best = cmp.Or(best, p.Scopes[usual], p.Scopes["feature"])
	if best != nil {
		return best, matched, nil
	}
	names := slices.Sorted(maps.Keys(p.Scopes))
	if len(names) == 1 {
		return p.Scopes[names[0]], nil, nil
	}
	return nil, nil, fmt.Errorf("the request names no scope; add --scope with one of %s", strings.Join(names, ", "))
}

// Overlay returns the pack with one more stage, for work outside its lifecycle.
func (p *Pack) Overlay(s *Stage) (*Pack, error) {
	l := &loader{Pack: new(*p)}
	l.bySlug = maps.Clone(p.bySlug)
	l.bySlug[s.Slug] = s
	s.Effects = new(false)
	s.WritesSource = new(false)
	return l.Pack, l.linkStage(s)
}
