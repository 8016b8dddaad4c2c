package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/conductor/conductor/internal/format/pack"
)

func TestBuiltinPackMatchesTheOriginalsTable(t *testing.T) {
	table, err := os.ReadFile(given(t, "AIDLC_STAGE_TABLE"))
	must(t, err)
	p, err := pack.Open("", "")
	must(t, err)
	rows := strings.Split(strings.TrimSpace(string(table)), "\n")[1:]
	equal(t, [3]int{len(p.Stages), len(p.Agents), len(p.Scopes)}, [3]int{len(rows), 14, 9 + 1}) // The scope quick is our own.
	short := strings.NewReplacer("aidlc-", "", "-agent", "", "?@brownfield", "@brownfield", "?", "")
	for i, s := range p.Stages[len(pack.Initialization):] {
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
		scopes := slices.DeleteFunc(slices.Clone(s.Scopes), func(scope string) bool { return scope == "quick" })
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
