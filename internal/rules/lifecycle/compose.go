package lifecycle

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/lazy"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/format/pack"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/rules/writes"
	"github.com/conductor/conductor/topology"
)

// ComposeStage is the last stage of initialization. With the scope auto the composer works in it,
// and it ends with a question in place of a gate.
const ComposeStage = "state-init"

const proposal = "scope-proposal"

func composeStage(p *pack.Pack) (*pack.Stage, error) {
	composer, err := p.Agent("composer")
	if err != nil {
		return nil, errors.New("--scope auto needs the agent aidlc-composer-agent, which this pack lacks; name a scope, or add the agent")
	}
	instructions := "Propose the stages that this request needs. In " + pack.FileName(proposal) + ", copy the list below. " +
		"Turn `[ ]` into `[x]` for each stage to run, and put your reason, for or against, in place of its description.\n"
	for _, s := range p.Stages[len(pack.Initialization):] {
		if !s.OnlyInScope {
			instructions += fmt.Sprintf("\n- [ ] %s: makes %s.", s.Slug, text.Clip(text.List(s.Produces), 120))
		}
	}
	return &pack.Stage{
		Slug: ComposeStage, Lead: composer.Name, Mode: string(topology.Inline), Produces: []string{proposal},
		Instructions: instructions, Effects: new(false), WritesSource: new(false),
	}, nil
}

var ticked = lazy.MustCompile("(?im)^\\s*[-*+]\\s*\\[x\\][\\s*`]*([\\w-]+)")

func proposedStages(p *pack.Pack, content string) ([]string, error) {
	var slugs []string
	for _, match := range ticked().FindAllStringSubmatch(content, -1) {
		slug := strings.ToLower(match[1])
		if s := p.Stage(slug); s == nil || s.OnlyInScope {
			return nil, fmt.Errorf("it ticks %q, which is no stage of the pack; correct that line", match[1])
		}
		slugs = append(slugs, slug)
	}
	if slugs == nil {
		return nil, errors.New("it ticks no stage; write a line such as `- [x] code-generation: the reason` for each one to run")
	}
	return slugs, nil
}

// Compose ends the composer's stage with the plan that a person has confirmed: the one proposed, or else every stage.
func (w Workflow) Compose(row state.Row, asProposed bool) (writes.List, error) {
	file := w.StageDir(row, "") + "/" + pack.FileName(proposal)
	slugs, err := proposedStages(w.Pack, w.Text(file))
	if err != nil && asProposed {
		return writes.List{}, refusal.New("%s: %w", file, err)
	}
	l := w.replan(row, "composed", func(s *pack.Stage) bool { return !asProposed || slices.Contains(slugs, s.Slug) })
	l.Log(audit.NewStageCompleted(row.Slug, "The person confirmed the plan", w.Within([]string{file})))
	return l, nil
}
