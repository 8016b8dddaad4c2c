package engine

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/pack"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/topology"
)

// The composer works inside the last stage of initialization, which then ends with a question in place of a gate.
const (
	composeHost = "state-init"
	proposal    = "scope-proposal"
)

func composeStage(p *pack.Pack) (*pack.Stage, error) {
	composer, err := p.Agent("composer")
	if err != nil {
		return nil, errors.New("--scope auto needs the agent aidlc-composer-agent, which this pack lacks; name a scope, or add the agent")
	}
	instructions := "Propose the stages that this request needs. In " + pack.FileName(proposal) + ", copy the list below. Turn `[ ]` into `[x]` for each stage to run, " +
		"and put your reason, for or against, in place of its description.\n"
	for _, s := range p.Stages[len(pack.Initialization):] {
		instructions += fmt.Sprintf("\n- [ ] %s: makes %s.", s.Slug, text.Clip(listed(s.Produces), 120))
	}
	return &pack.Stage{
		Slug: composeHost, Lead: composer.Name, Mode: string(topology.Inline), Produces: []string{proposal},
		Instructions: instructions, Effects: new(false), WritesSource: new(false),
	}, nil
}

var ticked = regexp.MustCompile("(?im)^\\s*[-*+]\\s*\\[x\\][\\s*`]*([\\w-]+)")

func proposedStages(p *pack.Pack, content string) ([]string, error) {
	var slugs []string
	for _, match := range ticked.FindAllStringSubmatch(content, -1) {
		if slugs = append(slugs, strings.ToLower(match[1])); p.Stage(strings.ToLower(match[1])) == nil {
			return nil, fmt.Errorf("it ticks %q, which is no stage of the pack; correct that line", match[1])
		}
	}
	if slugs == nil {
		return nil, errors.New("it ticks no stage; write a line such as `- [x] code-generation: the reason` for each one to run")
	}
	return slugs, nil
}

func (c *change) askToConfirm() error {
	t := c.visit.Tracks[0]
	content, _ := c.Read(t.Paths()[0])
	return c.ask(t, topology.Question{
		Key: string(history.Compose), Topic: history.Compose, Options: []string{"Run the ticked stages", "Run every stage"},
		Text: "Run these stages? You may first change the ticks in " + t.Paths()[0] + "; your own words go back to the composer.\n" + content,
	})
}

func (c *change) recompose(asProposed bool) error {
	file := c.visit.Tracks[0].Paths()[0]
	content, _ := c.Read(file)
	slugs, err := proposedStages(c.engine.pack, content)
	if err != nil && asProposed {
		return Refuse("%s: %w", file, err)
	}
	c.replan("composed", func(s *pack.Stage) bool { return !asProposed || slices.Contains(slugs, s.Slug) })
	c.logCompleted("The person confirmed the plan", []string{file})
	return c.moveOn(false)
}
