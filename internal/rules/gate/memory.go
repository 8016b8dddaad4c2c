package gate

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/format/audit"
	"github.com/conductor/conductor/internal/rules/edits"
	"github.com/conductor/conductor/internal/rules/learning"
	"github.com/conductor/conductor/internal/rules/writes"
)

const practicesStage = "practices-discovery"

// practices are the artifacts of that stage that become rules, with their owners.
var practices = []struct{ artifact, owner string }{
	{"team-practices.md", learning.Team},
	{"discovered-rules.md", learning.Project},
}

// ruleFiles holds the text of the rule files that an approval may add to, by their owners.
type ruleFiles map[string]string

func (g Gate) ruleFiles() ruleFiles {
	rules := ruleFiles{}
	for _, owner := range []string{learning.Team, learning.Project} {
		rules[owner] = cmp.Or(g.record.Text(g.record.RulesFile(owner)), learning.Blank(owner))
	}
	return rules
}

func (r ruleFiles) hold(c learning.Candidate) bool {
	return learning.Holds(r[learning.Team]+r[learning.Project], c)
}

// learnings are the visit's, with those marked that are rules by now.
func (g Gate) learnings() []learning.Candidate {
	if len(g.visit.Learnings) == 0 {
		return nil
	}
	rules, all := g.ruleFiles(), slices.Clone(g.visit.Learnings)
	for i, candidate := range all {
		all[i].Kept = rules.hold(candidate)
	}
	return all
}

// remember turns what the person keeps, and the practices that they approve, into rules for later work.
func (g Gate) remember(a Approval) (writes.List, error) {
	rules := g.ruleFiles()
	l, err := g.keep(rules, a.Keep, a.At)
	if g.row.Slug == practicesStage && g.EndsStage() {
		l.Add(g.promotePractices(rules, a))
	}
	return l, err
}

// Keep turns learnings, each named as "c1" or "c1:team", into rules for later work.
func (g Gate) Keep(names []string, at time.Time) (writes.List, error) {
	return g.keep(g.ruleFiles(), names, at)
}

func (g Gate) keep(rules ruleFiles, names []string, at time.Time) (l writes.List, err error) {
	for _, name := range names {
		candidate, owner, err := g.findLearning(name)
		if err != nil {
			return writes.List{}, err
		}
		if rules.hold(candidate) {
			continue
		}
		file := g.record.RulesFile(owner)
		rules[owner] = learning.Keep(rules[owner], g.row.Slug, at.Format(time.DateOnly), candidate)
		l.Write(file, rules[owner])
		l.Log(audit.NewRuleLearned(g.row.Slug, candidate.ID, file, candidate.Agent))
	}
	return l, nil
}

func (g Gate) findLearning(name string) (candidate learning.Candidate, owner string, err error) {
	id, owner, _ := strings.Cut(strings.ToLower(strings.TrimSpace(name)), ":")
	owner = cmp.Or(owner, learning.Project)
	at := slices.IndexFunc(g.visit.Learnings, func(c learning.Candidate) bool { return c.ID == id })
	if at < 0 || owner != learning.Project && owner != learning.Team {
		return candidate, "", refusal.Misuse("this gate offers no learning %q; name one that %s shows, as c1 or c1:team", name, next.Status)
	}
	candidate = g.visit.Learnings[at]
	if candidate.Contradicts != "" {
		return candidate, "", refusal.New("%s contradicts a rule of org.md: %q; decide without keeping it, and if the rule is wrong change %s",
			id, candidate.Contradicts, g.record.RulesFile(learning.Org))
	}
	return candidate, owner, nil
}

func (g Gate) promotePractices(rules ruleFiles, a Approval) (l writes.List) {
	var written []string
	for _, p := range practices {
		found := edits.WithoutReview(g.record.Text(g.visit.Dir + "/" + p.artifact))
		if promoted, sections := learning.Promote(rules[p.owner], found); sections != nil {
			l.Write(g.record.RulesFile(p.owner), promoted)
			written = append(written, sections...)
		}
	}
	l.Set("Practices Affirmed Timestamp", a.At.Format(time.RFC3339))
	l.Log(audit.NewPracticesAffirmed(g.row.Slug, a.By, written))
	return l
}
