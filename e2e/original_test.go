package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/conductor/conductor/internal/format/pack"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/decision"
)

func TestBuiltinPackMatchesTheOriginalsTable(t *testing.T) {
	table, err := os.ReadFile(given(t, "AIDLC_STAGE_TABLE"))
	must(t, err)
	p, err := pack.Open("", "")
	must(t, err)
	rows := strings.Split(strings.TrimSpace(string(table)), "\n")[1:]
	// The scopes quick and plan, and the stage plan with its artifact, are our own.
	isOurs := func(name string) bool { return name == "quick" || name == "plan" }
	stages := slices.DeleteFunc(slices.Clone(p.Stages), func(s *pack.Stage) bool { return isOurs(s.Slug) })
	equal(t, [3]int{len(stages), len(p.Agents), len(p.Scopes)}, [3]int{len(rows), 14, 9 + 2})
	short := strings.NewReplacer("aidlc-", "", "-agent", "", "?@brownfield", "@brownfield", "?", "")
	for i, s := range stages[len(pack.Initialization):] {
		kinds := func(artifacts []string) (named []string) {
			for _, artifact := range artifacts {
				named = append(named, strings.TrimSuffix(artifact+":"+strings.Join(s.Kinds[artifact], "+"), ":"))
			}
			return named
		}
		var consumes []string
		for _, input := range s.Consumes {
			consumes = append(consumes, strings.TrimSuffix(input.Artifact+"@"+input.Only, "@"))
		}
		consumes = slices.DeleteFunc(consumes, isOurs)
		scopes := slices.DeleteFunc(slices.Clone(s.Scopes), isOurs)
		cells := []string{s.Number, s.Slug, s.Phase, strings.ToUpper(s.Execution), s.Mode, s.Lead, strings.Join(s.Supports, ","), s.Reviewer,
			strings.Trim(strconv.Itoa(s.MaxReviews), "0"), s.ForEach, map[bool]string{true: "yes"}[s.WorkspaceRequires]}
		for _, list := range [][]string{kinds(s.Produces), kinds(s.Optional), consumes, s.Requires, s.Sensors, scopes} {
			cells = append(cells, strings.Join(list, ","))
		}
		equal(t, short.Replace(strings.Join(cells, "\t")), short.Replace(rows[i+len(pack.Initialization)]))
	}
}

func TestTheOriginalsRecordsOpenAndGoOn(t *testing.T) {
	t.Parallel()
	samples, _ := filepath.Glob(given(t, "AIDLC_SAMPLES") + "/*/aidlc")
	equal(t, len(samples) > 0, true)
	for _, sample := range samples {
		t.Run(filepath.Base(filepath.Dir(sample)), func(t *testing.T) {
			p := newProject(t, builtin).set("check: 'true'")
			must(t, os.CopyFS(p.dir+"/aidlc", os.DirFS(sample)))
			before, stateBefore := p.snapshot("aidlc"), p.read(p.record()+"/aidlc-state.md")
			s := p.status()
			has(t, stateBefore, "**Current Stage**: "+s.Stage)
			logged := slices.DeleteFunc(p.log(), func(e entry) bool { return e.Event == "" })
			equal(t, strconv.Itoa(len(logged)), p.sh(`cat "`+p.record()+`"/audit/*.md | grep -c '^\*\*Event\*\*'`))
			p.want(0, "log", "--verify")
			equal(t, p.snapshot("aidlc"), before)

			if s.Gate != nil {
				p.person(0, "approve", "--gate", s.Gate.ID)
			}
			p.want(3, "run")
			equal(t, p.status().WaitingFor, "gate")
			for _, e := range logged {
				if e.Event == "UNIT_COMPLETED" {
					lacks(t, p.steps(), e.Fields["Stage"]+"."+e.Fields["Unit"]+".")
				}
			}
			moved := regexp.MustCompile(`^- (\[.\] |\*\*(Last |Next |Current Stage|In Progress|Completed|Active Agent|Lifecycle Phase|Practices Affirmed|Ideation|Inception|Construction\*))`)
			old, now := strings.Split(stateBefore, "\n"), strings.Split(p.read(p.record()+"/aidlc-state.md"), "\n")
			equal(t, len(now), len(old))
			for i := range old {
				if old[i] != now[i] && !moved.MatchString(old[i]) {
					t.Errorf("%q became %q", old[i], now[i])
				}
			}
			t.Log(udiff.Unified("before", "after", stateBefore, strings.Join(now, "\n")), p.steps())
		})
	}
}

func TestAnAmendmentReachesWhatTheOriginalCompleted(t *testing.T) {
	sample := given(t, "AIDLC_SAMPLES") + "/v8-in-construction/aidlc"
	p := newProject(t, builtin)
	must(t, os.CopyFS(p.dir+"/aidlc", os.DirFS(sample)))
	p.decide("amend", "requirements-analysis", "add refunds")
	has(t, p.decide("approve"), "Gate: units-generation")
	has(t, p.seen("units-generation.aidlc-architect-agent.revise.1", "task"), "requirements.md")
}

func TestStageThatThePackLacksNamesTheSetting(t *testing.T) {
	p := newProject(t, "", inline, second)
	p.begin()
	p.sh("mkdir -p .claude/aidlc-common; cp -r pack/stages .claude/aidlc-common; cp -r pack/agents .claude; rm pack/stages/any/then.md")
	p.write(".claude/knowledge/lead/method.md", "Count twice.\n")
	p.person(0, "approve")
	has(t, p.want(1, "run"), "then", "pack: .claude")
	p.edit("conductor.yaml", "pack: pack", "pack: .claude")
	p.want(3, "run")
	has(t, p.seen("then.lead.draft.1", "brief"), "the conductor does those parts", "Reference documents are under .claude/knowledge/;")
	has(t, p.seen("then.lead.draft.1", "content"), "Count twice.")
}

// Each saved record was written by a release, in the middle of a mob that waits for a ruling.
func TestSavedRecordsOpenAndGoOn(t *testing.T) {
	t.Parallel()
	saved, _ := filepath.Glob("testdata/records/format-*")
	equal(t, len(saved) > 0, true)
	for _, folder := range saved {
		p := makeProject(t, "", second, mob)
		must(t, os.CopyFS(p.dir+"/aidlc", os.DirFS(folder)))
		p.want(0, "doctor")
		has(t, p.status().Questions[0].Text, "too bold")
		has(t, p.decide("answer", "Q1=B"), "RULED: ann-1", "MAINTAINED: bob-1", "it can time out")
		equal(t, p.steps(), "lead.integrate")
		has(t, p.seen("plan.lead.integrate.1", "content"), "Secret of cy", "## revise by lead")
		p.person(0, "approve")
		p.want(0, "log", "--verify")
	}
}

// installCopy writes a small copy of the original, with the stages of a record's plan, as release 2.6.2 lays one out.
func (p *project) installCopy(folder string, stages []status.Stage) {
	p.write(folder+"/agents/lead.md", "---\nname: lead\n---\nYou do each stage.\n")
	particular := map[string]string{
		"units-generation": "produces: [unit-of-work-dependency]", "functional-design": "for_each: unit-of-work", "nfr-requirements": "for_each: unit-of-work",
		"nfr-design": "for_each: unit-of-work", "code-generation": "for_each: unit-of-work, workspace_requires: true",
	}
	for i, s := range stages[len(pack.Initialization):] {
		rest := cmp.Or(particular[s.Slug], "execution: ALWAYS")
		if !strings.Contains(rest, "produces") {
			rest += ", produces: [" + s.Slug + "]"
		}
		p.write(folder+"/aidlc-common/stages/"+s.Phase+"/"+s.Slug+".md", fmt.Sprintf(
			"---\n{slug: %s, number: \"9.%d\", phase: %s, mode: inline, lead_agent: lead, scopes: [classic], %s}\n---\nDo the %[1]s.\n", s.Slug, i, s.Phase, rest))
	}
}

func TestARecordOfVersion8RunsToItsEndOnTheInstalledCopy(t *testing.T) {
	sample := given(t, "AIDLC_SAMPLES") + "/v8-in-construction/aidlc"
	p := newProject(t, "code-generation.*) code ;;")
	must(t, os.CopyFS(p.dir+"/aidlc", os.DirFS(sample)))
	p.installCopy(".kiro", p.status().Stages)
	has(t, p.want(3, "run"), "runs on the copy of the original in .kiro")
	for s := p.status(); s.Status != status.Completed; s = p.status() {
		switch {
		case s.Gate != nil:
			p.person(0, "approve")
		case len(s.Questions) > 0 && s.Questions[0].Topic == decision.Check:
			p.person(0, "answer", s.Questions[0].ID+"=test -d .kiro")
		case len(s.Questions) > 0:
			p.person(0, "answer", s.Questions[0].ID+"=A")
		default:
			p.want(3, "run")
		}
	}
	has(t, p.read(p.record()+"/aidlc-state.md"), "**State Version**: 8", "[x] ci-pipeline")
	equal(t, [2]bool{p.exists("conductor.yaml"), p.exists("u2-domain-es-core.txt")}, [2]bool{false, true})
	p.want(0, "doctor")

	for setting, version := range map[string]string{"pack: .kiro\nscope: classic": "8", "scope: bugfix": "7"} {
		p.write("conductor.yaml", setting)
		p.begin()
		has(t, p.read(p.status().Record+"/aidlc-state.md"), "**State Version**: "+version)
	}
}

func TestTheFirstVersionsDocumentsCanBeHandedOver(t *testing.T) {
	p := newProject(t, "", inline)
	for _, file := range []string{"aidlc-state.md", "audit.md", "inception/requirements/requirements.md", "construction/cart/requirements.md"} {
		p.write("aidlc-docs/"+file, "From "+file)
	}
	for command, code := range map[string]int{"status": 1, "run": 1, "intents": 0, "init": 0} {
		has(t, strings.Join(strings.Fields(p.want(code, command)), " "), "first version of AI-DLC", "conductor run --with aidlc-docs")
	}
	p.begin("--with", "aidlc-docs")
	has(t, p.seen("plan.lead.draft.1", "brief"), "inputs/inception-requirements-requirements.md", "inputs/construction-cart-requirements.md")
	lacks(t, p.seen("plan.lead.draft.1", "brief"), "inputs/audit.md", "inputs/aidlc-state.md")
}

// laterState is a state file as the original's releases since 2.7 write it, in the middle of a stage for each unit.
const laterState = `# AI-DLC State Tracking

## Project Information
- **Project**: [Pasted document provided]
- **Project Description Source**: project-description.json
- **Project Type**: Greenfield
- **Scope**: all
- **State Version**: 8

## Scope Configuration
- **Depth**: Minimal
- **Review Override**: 
- **Sensors**: on (from scope all)
- **Collaborators**: off (set by a command)

## Runtime State
- **Revision Count**: 0

- **Construction Verification Command**: test -e api.txt && true

- **Unit Ownership**: team

## Stage Progress

### INCEPTION PHASE
- [x] units — EXECUTE

### CONSTRUCTION PHASE
- [-] build — EXECUTE

## Current Status
- **Current Stage**: build
- **Status**: Running
`

func TestALaterRecordOfTheOriginalIsReadWhole(t *testing.T) {
	p := newProject(t, `*.draft.*) code ;;`, graphStage, "build mode: mob, support_agents: [ann], phase: construction, for_each: unit-of-work, workspace_requires: true")
	const intent = "aidlc/spaces/default/intents/261104-rota/"
	p.write(intent+"aidlc-state.md", laterState)
	p.write(intent+"inception/units/unit-of-work-dependency.md", "```yaml\nunits: [{name: api}, {name: web}]\n```\n")
	p.write(intent+"audit/desk-aabbccdd1122.md", "# AI-DLC Audit Log\n\n## Unit Skipped\n**Timestamp**: 2026-11-05T10:02:34Z\n"+
		"**Event**: UNIT_SKIPPED\n**Stage**: build\n**Unit**: web\n**Reason**: there is no screen\n\n---\n")
	has(t, p.want(1, "status"), "project-description.json", "is missing")
	p.write(intent+"project-description.json", `"No nurse works\ntwo nights in a row."`)

	said := p.want(3, "run")
	has(t, said, "261104-rota: Unit Ownership: team.", "A. Use `test -e api.txt && true`")
	has(t, p.decide("answer", "Q1=A"), "check green")
	equal(t, p.steps(), "build.api.lead.draft")
	has(t, p.seen("build.api.lead.draft.1", "brief"), "No nurse works\n", "two nights")
	lacks(t, p.seen("build.api.lead.draft.1", "brief"), "Pasted document", "Description Source")
	has(t, p.units()["web"].Reason, "there is no screen")
}
