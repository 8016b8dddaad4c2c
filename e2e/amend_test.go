package e2e

import (
	"strings"
	"testing"
)

const (
	firstStage  = "first mode: inline, produces: [idea]"
	secondStage = "second mode: inline, produces: [design], consumes: [{artifact: idea}]"
)

func TestConsentIsForThePlanThatWasShown(t *testing.T) {
	t.Parallel()
	for _, agreed := range []bool{true, false} {
		p := makeProject(t, `second.*.draft.*) echo staging >"$out" ;; second.*.revise.*) echo production >"$out" ;;`, firstStage, secondStage+", effects: true")
		p.begin()
		has(t, p.decide("approve"), "staging")
		if agreed {
			p.person(0, "answer", "Q1=A")
		}
		p.decide("amend", "first", "use production")
		asked := p.decide("approve")
		has(t, asked, "Q2", "production")
		lacks(t, asked+p.steps(), "staging")
		lacks(t, p.steps(), "act")
		p.decide("answer", "Q2=A, but only at night")
		lacks(t, p.steps(), "act")
		p.decide("answer", "Q3=A")
		equal(t, strings.Count(p.steps(), "act"), 1)
		p.person(0, "approve")
		has(t, p.decide("amend", "second", "again"), "An earlier attempt")
	}
}

func TestAnEditOutlivesTheVisitItWasMadeIn(t *testing.T) {
	p := newProject(t, `*) printf 'top\n\n\n\n%s\n' "$n" >"$out" ;;`, firstStage, secondStage)
	p.begin()
	idea := p.status().Gate.Artifacts[0]
	p.edit(idea, "top\n", "top\nmine\n")
	p.decide("approve")
	p.decide("amend", "first", "more")
	has(t, p.seen("first.lead.revise.1", "brief"), "+mine")
	has(t, p.read(idea), "mine")
	p.person(0, "jump", "first")
	p.decide("jump", "first")
	has(t, p.read(idea), "mine", "2")
}

func TestAnAmendedGraphReachesTheStageUnderWay(t *testing.T) {
	p := newProject(t, `units.*.revise.*) sed -i 's/name: old/name: billing, depends_on: [api]/' "$out" ;;
`+graph("{name: api}, {name: old}")+`*.draft.*) code ;;`, graphStage, boltStage).set("check: 'true'")
	p.begin()
	p.decide("approve")
	p.decide("amend", "units", "billing instead")
	p.decide("approve")
	p.decide("approve")
	p.decide("answer", "Q1=A")
	equal(t, p.units()["old"].State, "skipped")
	has(t, p.person(0, "reject", "billing: it is slow"), "1 of 3 units go back: billing")
	p.want(3, "run")
	p.person(0, "approve")
	equal(t, p.read("api.txt")+p.read("billing.txt"), "draft\ndraft\n")
}

func TestSkippingAnAmendmentKeepsTheApprovedWork(t *testing.T) {
	p := newProject(t, "", firstStage, secondStage, "third mode: inline, produces: [last], consumes: [{artifact: design}]")
	p.begin()
	p.decide("approve")
	design := p.status().Gate.Artifacts[0]
	approved := p.read(design)
	p.decide("approve")
	p.decide("amend", "first", "more")
	has(t, p.decide("approve"), "Gate: second")
	has(t, p.decide("skip", "it was fine"), "Gate: third")
	equal(t, p.read(design), approved)
	p.edit(design, "draft", "mine")
	has(t, p.want(0, "status"), "design.md has changed since")
	p.write(design, approved)
	p.decide("amend", "second", "after all")
	has(t, p.read(design), "revise")
	lacks(t, p.seen("second.lead.revise.2", "brief"), "-## revise")
}

func TestAnAmendmentCanUndoAnAcceptedDissent(t *testing.T) {
	p := newProject(t, `*.ann.*) positions 'OBJECT: no limit' ;;
*.integrate.*) echo 'At most ten.' >>"$out"; report '{"triage": [{"id": "ann-1", "as": "accepted", "passage": "At most ten."}]}' ;;
*.revise.*) sed -i /ten/d "$out" ;;`, mob)
	has(t, p.begin(), "1 accepted")
	p.person(0, "approve")
	has(t, p.decide("amend", "plan", "shorter"), "MAINTAINED", "undid")
}

func TestNamesThatOccurTwice(t *testing.T) {
	p := newProject(t, "", inline)
	p.write("../x/notes.md", "one")
	p.write("../y/notes.md", "two")
	p.begin("--with", "../x/notes.md")
	p.want(3, "run", "--with", "../y/notes.md")
	equal(t, p.read(p.record()+"/inputs/notes.md")+p.read(p.record()+"/inputs/2-notes.md"), "onetwo")
	name := p.status().Intent
	p.begin("--space", "pay")
	p.person(0, "approve", "--intent", name)
	has(t, p.want(0, "status", "--intent", "pay/"+name), "Gate: plan")
}
