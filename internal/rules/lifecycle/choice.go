package lifecycle

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/format/pack"
	"github.com/conductor/conductor/internal/format/state"
)

// MaxRequest is the longest request, in bytes. A longer document goes in with --with.
const MaxRequest = 256 << 10

// AutoScope has the composer propose the stages.
const AutoScope = "auto"

// Choice is the scope and the depth of a new intent, and why.
type Choice struct {
	Scope *pack.Scope
	Depth string
	// named is true if the person named the scope. Otherwise matched are the request's words that chose it.
	named        bool
	matched      []string
	isUnattended bool
}

// Circumstances are what bears on the scope of a request that names none.
type Circumstances struct {
	HasCode bool
	// IsUnattended is true if nobody is there to close a gate before the last.
	IsUnattended bool
}

// Choose picks the scope and the depth for a request. Either may be left empty.
func Choose(p *pack.Pack, request, scope, depth string, c Circumstances) (Choice, error) {
	if strings.TrimSpace(request) == "" || len(request) > MaxRequest {
		return Choice{}, refusal.Misuse("the request must say what to build, in at most %d KB; bring in a longer document with --with FILE",
			MaxRequest>>10)
	}
	chosen := Choice{named: scope != ""}
	var err error
	switch strings.ToLower(scope) {
	case AutoScope:
		chosen.Scope = &pack.Scope{Name: AutoScope, Depth: "Standard"}
		_, err = composeStage(p)
	case "":
		chosen, err = pick(p, request, c)
	default:
		chosen.Scope, err = p.Scope(scope)
	}
	if err == nil {
		chosen.Depth, err = pack.Depth(cmp.Or(depth, chosen.Scope.Depth))
	}
	if err != nil {
		return Choice{}, refusal.Misuse("%w", err)
	}
	return chosen, nil
}

func pick(p *pack.Pack, request string, c Circumstances) (chosen Choice, err error) {
	if quick := p.Scopes[QuickScope]; c.IsUnattended && quick != nil {
		return Choice{Scope: quick, isUnattended: true}, nil
	}
	usual := ""
	if c.HasCode {
		usual = PlanScope
	}
	chosen.Scope, chosen.matched, err = p.Pick(request, usual)
	return chosen, err
}

func (c Choice) String() string {
	why := "the default, since the request names no other"
	if c.isUnattended {
		why = "since nobody is there to close an earlier gate"
	} else if c.named {
		why = "as you asked"
	} else if len(c.matched) > 0 {
		why = `since the request says "` + strings.Join(c.matched, `", "`) + `"`
	}
	return fmt.Sprintf("Scope %s at %s depth, %s.", c.Scope.Name, c.Depth, why)
}

func (c Choice) source() string {
	if c.named {
		return "flag"
	}
	return "request"
}

func (c Choice) composes() bool { return c.Scope.Name == AutoScope }

// Rows are the plan of a new intent.
func (c Choice) Rows(p *pack.Pack) []state.Row {
	var rows []state.Row
	for _, s := range p.Stages {
		if !s.OnlyInScope || s.In(c.Scope.Name) {
			rows = append(rows, state.Row{Slug: s.Slug, Phase: s.Phase, Mark: state.Pending, Execute: s.In(c.Scope.Name) || c.composes()})
		}
	}
	return rows
}
