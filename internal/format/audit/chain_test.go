package audit

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/conductor/conductor/internal/base/text"
)

const byOriginal = "\n## Stage Start\n**Timestamp**: 2030-01-01T00:00:00Z\n**Event**: STAGE_STARTED\n**Stage slug**: plan\nA # note.\n\n---\n"

// chained returns the original's entry, and three of ours that follow it.
func chained(t *testing.T) []string {
	t.Helper()
	blocks := []string{byOriginal}
	last := parsed(t, byOriginal)[0]
	for _, source := range []string{"one", "two", "three"} {
		next, err := NewHumanTurn(source).Seal(last.Time, "shard", last.Link())
		if err != nil {
			t.Fatal(err)
		}
		blocks, last = append(blocks, next.String()), next
	}
	return blocks
}

func parsed(t *testing.T, blocks ...string) []Entry {
	t.Helper()
	entries, err := Parse("shard", Title+strings.Join(blocks, ""))
	if err != nil {
		t.Fatal(err)
	}
	return entries
}

func TestVerifyNamesEachBreak(t *testing.T) {
	b := chained(t)
	for _, c := range []struct {
		blocks []string
		want   string
	}{
		{b, "[]"},
		{[]string{b[0], b[1], strings.Replace(b[2], "two", "2", 1), b[3]}, "entry 3 (HUMAN_TURN at 2030-01-01T00:00:00Z) was edited]"},
		{[]string{b[0], b[1], b[3]}, "entry 3 (HUMAN_TURN at 2030-01-01T00:00:00Z) does not follow"},
		{[]string{strings.Replace(b[0], "plan", "build", 1), b[1]}, "entry 2 (HUMAN_TURN at 2030-01-01T00:00:00Z) does not follow"},
		{[]string{b[0], strings.Replace(b[1], "**Entry Hash", "**Other", 1)}, "entry 2 (HUMAN_TURN at 2030-01-01T00:00:00Z) was edited]"},
	} {
		if got := fmt.Sprint(Verify(parsed(t, c.blocks...))); !strings.Contains(got, c.want) {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestEntryVouchesForItsFact(t *testing.T) {
	name := "steps/00001-" + text.Digest("fact")[:6] + ".json"
	for release, d := range map[string]*Draft{
		"this":      NewOwnDecision("plan", "go").Naming("plan", "steps/any.json", "fact"),
		"the first": draft(DecisionRecorded).with(StageField, "plan").with(FactField, name),
	} {
		entry, err := d.Seal(time.Time{}, "shard", Origin)
		if err != nil || !entry.Vouches("fact") || entry.Vouches("edited") || strings.Count(entry.String(), "**Stage**") != 1 {
			t.Errorf("of %s release: %v%s", release, err, entry)
		}
	}
}

func TestParseLeavesOutATornEntryAndRefusesAConflict(t *testing.T) {
	b := chained(t)
	if entries := parsed(t, b[0], b[1][:len(b[1])-4]); len(entries) != 1 {
		t.Errorf("a torn entry gives %+v", entries)
	}
	if _, err := Parse("shard", b[0]+"<<<<<<< HEAD\n"+b[1]); !errors.Is(err, ErrConflict) {
		t.Errorf("a conflict gives %v", err)
	}
	entries := parsed(t, b[0], "\n## A note\nIn my own\nwords.\n", b[1])
	first, note := entries[0], entries[1]
	if first.Ours() || !first.Concerns("plan") || first.Concerns("build") || fmt.Sprint(first.Details()) != "[{Stage slug plan}]" {
		t.Errorf("the original's entry is read as %+v", first)
	}
	if note.Heading() != "A note" || note.Prose() != "In my own words." || note.Time != first.Time {
		t.Errorf("a note is read as %+v", note)
	}
}

func TestMergeKeepsEachShardsOrder(t *testing.T) {
	at := func(shard string, seconds ...int64) (entries []Entry) {
		for _, second := range seconds {
			entries = append(entries, Entry{Shard: shard, Time: time.Unix(second, 0)})
		}
		return entries
	}
	for want, shards := range map[string][][]Entry{
		"": {nil}, "a1": {nil, at("a", 1)}, "b1a2b2a4a3b5": {at("a", 2, 4, 3), at("b", 1, 2, 5)},
	} {
		got := ""
		for _, entry := range Merge(shards) {
			got += fmt.Sprint(entry.Shard, entry.Time.Unix())
		}
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestFieldsThatDependOnTheirValues(t *testing.T) {
	usage := func(u Usage) *Draft { return draft(SubagentCompleted).withUsage(u) }
	for _, c := range []struct {
		draft       *Draft
		field, want string
	}{
		{usage(Usage{}), CostField, "unknown"},
		{usage(Usage{USD: new(0.125)}), CostField, "0.125"},
		{usage(Usage{}), TokensInField, ""},
		{usage(Usage{TokensIn: -5, TokensOut: 1}), TokensInField, "0"},
		{usage(Usage{TokensIn: 5}), TokensInField, "5"},
		{usage(Usage{TokensCached: 3}), TokensCachedField, "3"},
		{usage(Usage{TokensCached: 3}), TokensReasoningField, ""},
		{usage(Usage{TokensReasoning: 2}), TokensReasoningField, "2"},
		{usage(Usage{TokensReasoning: 2}), TokensCachedField, ""},
		{usage(Usage{Model: "m"}), "Model", "m"},
		{draft(DecisionRecorded).with(GateField, "g").Naming("plan", "steps/a.json", ""), StageField, "plan"},
		{NewJobFailed("plan", "", "lead", "It broke.", nil), CostField, ""},
		{NewJobFailed("plan", "", "lead", "It broke.", &Usage{}), CostField, "unknown"},
		{NewGateApproved(Approval{}), RemainingField, ""},
		{NewGateApproved(Approval{Remaining: 1}), RemainingField, "1"},
		{NewGateRejected("plan", "", "a\r\n**Event**: b\x1b", nil, Signature{}), FeedbackField, `a\n**Event**: b\x1b`},
	} {
		entry, err := c.draft.Seal(time.Time{}, "shard", Origin)
		if got := entry.Get(c.field); err != nil || got != c.want {
			t.Errorf("%s is %q, want %q; error: %v", c.field, got, c.want, err)
		}
	}
}
