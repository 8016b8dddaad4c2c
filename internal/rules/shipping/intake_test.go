package shipping

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/conductor/conductor/internal/format/pull"
)

func TestATicketIsReadAsItWasWhenItGotItsLabel(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	now := pull.Ticket{Title: "Title", Body: "third", Comments: []pull.Comment{{ID: "old", Changed: at(5)}, {ID: "new", Changed: at(25)}}}
	kept := []pull.Edit{{At: at(10), Before: new("first")}, {At: at(20), Before: new("second")}}
	for name, c := range map[string]struct {
		edits       []pull.Edit
		moment      int64
		isStrangers bool
		want        string
	}{
		"no edit since":                     {kept, 21, true, "third"},
		"one edit since":                    {kept, 15, true, "second"},
		"an edit in the very second":        {kept, 10, false, "first"},
		"an edit whose words are not kept":  {[]pull.Edit{{At: at(20)}}, 15, false, ""},
		"what may be an edit of a writer's": {[]pull.Edit{{At: at(20), IsPossible: true}}, 15, false, "third"},
		"what may be one of a stranger's":   {[]pull.Edit{{At: at(20), IsPossible: true}}, 15, true, ""},
	} {
		then, isKnown := AsOf(now, pull.TicketPast{Edits: c.edits}, at(c.moment), c.isStrangers)
		if isKnown != (c.want != "") || isKnown && (then.Body != c.want || len(then.Comments) != 1) {
			t.Errorf("%s: %v, %+v", name, isKnown, then)
		}
	}
}

func TestOnlyAClosingKeywordTakesATicket(t *testing.T) {
	ticket := pull.Ticket{Number: 7, URL: "https://example.com/shop/issues/7"}
	for body, want := range map[string]bool{
		"Closes #7": true, "fixes: #3, #7": true, "Resolves " + ticket.URL + ".": true,
		"Closes #70": false, "See #7": false, "`Closes #7`": false, "<!-- Closes #7 -->": false, "Closes other/shop#7": false,
	} {
		if Closes(pull.Request{Body: body}, ticket) != want {
			t.Errorf("%q: want %v", body, want)
		}
	}
}

func TestOnlyAWritersVerdictOnTheShownCommitDecides(t *testing.T) {
	ann, bob, stranger, bot := pull.Author{Name: "ann"}, pull.Author{Name: "bob"}, pull.Author{Name: "stranger"}, pull.Author{Name: "app", Bot: true}
	audience := Audience{MayWrite: map[pull.Author]bool{ann: true, bob: true, bot: true}}
	shown := pull.Shown{Gate: "gate", Head: "new", Spent: []string{"spent"}}
	draft := pull.Request{Ref: pull.Ref{State: pull.Open}, Head: "new", Draft: true}
	ready := pull.Request{Ref: draft.Ref, Head: "new"}
	by := func(who pull.Author, verb pull.Verb) pull.Verdict {
		return pull.Verdict{By: who, Verb: verb, Commit: "new"}
	}
	for name, c := range map[string]struct {
		request  pull.Request
		verdicts []pull.Verdict
		want     pull.Verb
	}{
		"an approval":             {draft, []pull.Verdict{by(ann, pull.Approved)}, pull.Approved},
		"a stranger's":            {draft, []pull.Verdict{by(stranger, pull.Approved)}, ""},
		"a bot's":                 {draft, []pull.Verdict{by(bot, pull.Approved)}, ""},
		"one on an older commit":  {draft, []pull.Verdict{{By: ann, Verb: pull.Approved, Commit: "old"}}, ""},
		"one from before":         {draft, []pull.Verdict{{ID: "spent", By: ann, Verb: pull.Approved}}, ""},
		"one before a push":       {pull.Request{Ref: draft.Ref, Head: "newer"}, []pull.Verdict{by(ann, pull.Approved)}, ""},
		"two who disagree":        {draft, []pull.Verdict{by(ann, pull.AskedForChanges), by(bob, pull.Approved)}, pull.AskedForChanges},
		"a change of mind":        {draft, []pull.Verdict{by(ann, pull.AskedForChanges), by(ann, pull.Approved)}, pull.Approved},
		"ready":                   {ready, []pull.Verdict{by(ann, pull.MarkedReady)}, pull.MarkedReady},
		"ready, and taken back":   {draft, []pull.Verdict{by(ann, pull.MarkedReady), by(ann, pull.MadeDraft)}, ""},
		"ready by our own doing":  {pull.Request{Ref: draft.Ref, Head: "new", Body: approvedLine}, []pull.Verdict{by(ann, pull.MarkedReady)}, ""},
		"a merge":                 {pull.Request{Ref: pull.Ref{State: pull.Merged}, Head: "new", MergedBy: ann}, nil, pull.MergedIt},
		"a merge of other code":   {pull.Request{Ref: pull.Ref{State: pull.Merged}, Head: "newer", MergedBy: ann}, nil, ""},
		"an approval, and closed": {pull.Request{Ref: pull.Ref{State: pull.Closed}, Head: "new"}, []pull.Verdict{by(ann, pull.Approved)}, ""},
	} {
		decisive, _ := audience.Weigh(c.request, Standing(c.request, c.verdicts), shown)
		if got := cmp.Or(decisive, &pull.Verdict{}).Verb; got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestEveryPairThatIsRedTogetherIsFound(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		count := 2 + random.IntN(9)
		var red, conflicts []Pair
		for range random.IntN(5) {
			switch pair := pairOf(random.IntN(count), random.IntN(count)); {
			case pair[0] == pair[1] || slices.Contains(red, pair) || slices.Contains(conflicts, pair):
			case random.IntN(3) == 0:
				conflicts = append(conflicts, pair)
			default:
				red = append(red, pair)
			}
		}
		runs := 0
		found := RedPairs(count, conflicts, func(group []int) bool {
			runs++
			holds := func(p Pair) bool { return slices.Contains(group, p[0]) && slices.Contains(group, p[1]) }
			if slices.ContainsFunc(conflicts, holds) {
				t.Fatalf("seed %d: %v cannot be merged", seed, group)
			}
			return !slices.ContainsFunc(red, holds)
		})
		inOrder := func(a, b Pair) int { return slices.Compare(a[:], b[:]) }
		if !slices.Equal(slices.SortedFunc(slices.Values(found), inOrder), slices.SortedFunc(slices.Values(red), inOrder)) || red == nil && conflicts == nil && runs != 1 {
			t.Errorf("seed %d: found %v in %d runs, want %v", seed, found, runs, red)
		}
	}
}
