package edits_test

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/conductor/conductor/internal/rules/edits"
)

func TestAPatchGivesTheNewVersionAndIsSmall(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	letters := func(n int) (drawn []rune) {
		for range n {
			drawn = append(drawn, []rune("ab \né語🎉")[random.IntN(7)])
		}
		return drawn
	}
	for range 200 {
		before := letters(random.IntN(5000))
		after := slices.Clone(before)
		for range 3 {
			from := random.IntN(len(after) + 1)
			after = slices.Replace(after, from, min(from+random.IntN(30), len(after)), letters(random.IntN(30))...)
		}
		stored, _ := json.Marshal(edits.PatchFrom(string(before), string(after)))
		var patch edits.Patch
		_ = json.Unmarshal(stored, &patch)
		if got, fits := patch.Apply(string(before)); !fits || got != string(after) || len(stored) > 2000 {
			t.Fatalf("a patch of %d bytes turns %q into %q", len(stored), string(before), got)
		}
		if _, fits := patch.Apply("x" + string(before)); fits {
			t.Fatal("the patch fits another version")
		}
	}
}
