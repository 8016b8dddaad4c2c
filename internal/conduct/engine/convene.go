package engine

import (
	"cmp"
	"strings"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/format/pack"
	"github.com/conductor/conductor/internal/format/state"
	"github.com/conductor/conductor/internal/record"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/topology"
)

// ConveneStage is the one stage of an ensemble that runs outside a lifecycle.
const ConveneStage = "convene"

func conveneStage() *pack.Stage {
	return &pack.Stage{
		Slug: ConveneStage, Phase: "inception", Produces: []string{"result"}, Effects: new(false), WritesSource: new(false),
		Instructions: "Do what the request asks with the documents that you are given. Put the answer in result.md: the conclusion first, then the reasons, " +
			"each with the passage that it rests on, then what you could not tell from the documents.",
	}
}

// Convene makes the record of one ensemble on some files. It has no gate, and touches no source.
func Convene(project string, settings configs.Settings, cast topology.Stage, task string, files []string) (*Engine, error) {
	p, err := pack.Open(project, settings.Pack)
	if err != nil {
		return nil, err
	}
	s := conveneStage()
	s.Mode, s.Lead, s.Supports, s.Reviewer = strings.ToLower(string(cast.Mode)), cast.Lead, cast.Supports, cast.Reviewer
	if _, err = p.Overlay(s); cmp.Or(err, s.Cast().Validate()) != nil {
		return nil, misuse{cmp.Or(err, s.Cast().Validate())}
	}
	documents, err := readDocuments(files)
	if err != nil {
		return nil, err
	}
	e := &Engine{Intent: record.Intent{Project: project}, settings: settings, pack: p}
	row := state.Row{Slug: s.Slug, Phase: s.Phase, Mark: state.Pending, Execute: true}
	return e, e.create(record.ConveneSpace, task, []state.Row{row}, func(c *change) error {
		c.startWorkflow(ConveneStage, "Standard")
		c.bringIn(documents)
		c.startStage(row, history.Entered{})
		if err := c.focus(); err != nil {
			return err
		}
		return c.beginStage(s, false)
	})
}

// adjourn ends a convened ensemble, and leaves its dissents beside its result.
func (c *change) adjourn() {
	outcome := status.GateOf(c.Record, c.row, c.visit)
	c.Write(c.visit.Dir+"/dissents.md", "# Dissents\n"+cmp.Or(dissentsInMarkdown(outcome.Dissents), "\nNobody objected.\n"))
	c.logCompleted("Convened outside a lifecycle, so there is no gate", outcome.Artifacts)
	c.complete()
}
