package e2e

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/record/status"
)

// This file holds, for the seeded histories, that green means green, and that commits hold only what a gate has shown.

// digestScript prints one hash of all source in the current folder, whatever its line ends are.
const digestScript = `find . \( -name .git -o -name aidlc \) -prune -o -type l -printf '%p %l\n' -o -type f -exec grep -aHn '' {} + -printf '%p\n' |
  tr -d '\r' | LC_ALL=C sort | cksum`

// checkScript is red if both intents have left their mark. It notes what it has seen, and the digest of each tree that has passed.
const checkScript = `. "$PROBE/meddle.sh"
sources -exec cat {} + >"$(mktemp "$PROBE/checked.XXXXXX")"
if [ -e cats.mark ] && [ -e dogs.mark ]; then echo the two intents clash; exit 1; fi
sh "$PROBE/digest.sh" >>"$PROBE/passed"`

// holdGreen checks that the check has passed on the very files of a gate that says so.
func (h *history) holdGreen(i *intent) {
	h.Helper()
	gate := i.status.Gate
	if gate == nil || !slices.ContainsFunc(gate.Units, func(u status.Unit) bool { return u.Check == "green" }) {
		return
	}
	digest := h.want(0, "try", "--intent", i.name, "--", "sh", h.probe+"/digest.sh")
	if !slices.Contains(slices.Collect(strings.Lines(h.read(h.probe+"/passed"))), digest) {
		h.Fatalf("the gate %s is green on a tree that the check has not passed: %s", gate.ID, digest)
	}
	h.events = append(h.events, "green on the tree that was checked")
}

// holdNoClash checks that no approval has made the working tree red. What the person has stashed and brought back is their own business.
func (h *history) holdNoClash(before checkout) {
	h.Helper()
	clashes := func(c checkout) bool { return c["cats.mark"].content != "" && c["dogs.mark"].content != "" }
	if !h.rearranged && !clashes(before) && clashes(h.checkout()) {
		h.Fatal("two intents that are red together have both landed")
	}
}

// editBesideTheWork has the person write right where the open gate's work does, and somewhere else, which calls for "merge my edits".
func (h *history) editBesideTheWork(i *intent) {
	h.note("person edits beside the work")
	for _, match := range tokenAfterLine.FindAllStringSubmatch(i.shown.patch, 1) {
		h.meddle(fmt.Sprintf("edit_after %q", match[1]))
	}
	h.meddle("edit; add")
}

var tokenAfterLine = regexp.MustCompile(`(?m)^ (line \d+ of [\w-]+)\r?\n\+token-`)

// holdCommits checks the fifth law, on the commits that `commit` and `ship` both make.
func (h *history) holdCommits(i *intent) {
	h.Helper()
	branch := "shipped-" + i.topic
	c := h.start("commit", "--intent", i.name, "--branch", branch)
	if h.await(c) == refused {
		h.note("commit refused")
		has(h.T, c.output(), "--with-mine")
		return
	}
	h.note("commit")
	if i.mergedEdits {
		h.note("commit after merging the person's edits")
	}
	const script = `commits=$(git rev-list --topo-order %s --not --branches='mai[n]' --branches='sid[e]' 2>/dev/null) || exit 0
[ -n "$commits" ] || exit 0
git grep --textconv -h token- %s -- '*.md' '*.sql' 2>/dev/null || :`
	tokensOf := func(revisions string) tokens { return tokensIn(h.inEachRepo(fmt.Sprintf(script, branch, revisions))) }
	parent := tokensOf(`$(echo "$commits" | tail -n 1)^`)
	h.none("law 5: committed, and never shown", tokensOf(branch).without(parent, i.everShown))
	h.none("law 5: in an earlier commit, and not this intent's", tokensOf("$commits").without(parent, i.everShown).notBy(i.topic))
}

// notBy leaves out the tokens of an intent's agents.
func (t tokens) notBy(topic string) tokens {
	others := maps.Clone(t)
	maps.DeleteFunc(others, func(token string, _ bool) bool { return strings.HasPrefix(token, "token-"+topic+"-") })
	return others
}
