package gate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/rules/evidence"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/topology"
)

// Attempt is one attempt of a contest, as it was ranked.
type Attempt struct {
	Unit   string `json:"unit,omitempty"`
	Number int    `json:"number"`
	// Harness has run it. It is empty for one that failed, and had none of its own.
	Harness string `json:"harness"`
	// Check is green or red, or empty if none ran. A change to one of the Protected files counts as red.
	Check     CheckResult `json:"check"`
	Protected []string    `json:"protected,omitempty"`
	// PassedOfOthers and FailedOfOthers count the other attempts' new tests on its code. Those that do not build there are in neither.
	PassedOfOthers int `json:"passed_of_others"`
	FailedOfOthers int `json:"failed_of_others"`
	// WeakensTests is true if it skips or removes tests, or if the tests as they were fail on it.
	WeakensTests bool `json:"weakens_tests"`
	// Lines counts those that it adds and removes outside tests.
	Lines  int  `json:"lines"`
	Chosen bool `json:"chosen"`
	// Why says what has decided for the chosen one.
	Why string `json:"why,omitempty"`
	// Failure says why it has no code to show.
	Failure string `json:"failure,omitempty"`
}

// Result says in a few words how the attempt has fared.
func (a Attempt) Result() string {
	if a.Failure != "" {
		return text.Clip(a.Failure, 200)
	}
	parts := []string{"check " + string(cmp.Or(a.Check, "not run"))}
	if a.Protected != nil {
		parts[0] = "changes the protected " + text.List(a.Protected)
	}
	if a.WeakensTests {
		parts = append(parts, "weakens tests")
	}
	if ran := a.PassedOfOthers + a.FailedOfOthers; ran > 0 {
		parts = append(parts, fmt.Sprintf("passes %d of %s of the others", a.PassedOfOthers, text.Count(ran, "test")))
	} else {
		parts = append(parts, "no test of the others ran")
	}
	return strings.Join(append(parts, text.Count(a.Lines, "line")), ", ")
}

func attemptsOf(v *history.Visit, t *history.Track) (attempts []Attempt) {
	board := t.Ensemble.Scoreboard()
	if board == nil || board.Winner == 0 {
		return nil
	}
	for _, ranked := range board.Attempts {
		a := Attempt{
			Unit: t.Name, Number: ranked.Number, Harness: ranked.Harness, PassedOfOthers: ranked.Passed, FailedOfOthers: ranked.Failed,
			WeakensTests: ranked.HidesTests || ranked.BreaksTests, Lines: ranked.Lines, Chosen: ranked.Number == board.Winner,
		}
		if a.Chosen {
			a.Why = board.Why
		}
		switch e := t.Entrants[a.Number]; {
		case e == nil:
			a.Failure = "It failed: " + ranked.Failure
		case ranked.Source == "":
			a.Harness = e.Harness
			a.Failure = "It changed no source."
		default:
			a.Harness = e.Harness
			a.Protected = e.Examined.Protected
			a.Check = checkOfAttempt(ranked, v.CheckOfAttempt(t, e))
		}
		attempts = append(attempts, a)
	}
	return attempts
}

func checkOfAttempt(ranked topology.Attempt, run *evidence.Run) CheckResult {
	switch {
	case run == nil || run.Result == evidence.NotRun:
		return ""
	case ranked.Green:
		return CheckGreen
	}
	return CheckRed
}

// Attempt returns an attempt of the one covered unit that has had a contest.
func (g Gate) Attempt(number int) (*history.Track, *history.Entrant, error) {
	contested := slices.DeleteFunc(slices.Clone(g.coveredTracks()), func(t *history.Track) bool { return t.Winner() == nil })
	switch {
	case len(contested) == 0:
		return nil, nil, refusal.Misuse("this work has had no contest, so it has no attempts; %s shows it", next.Diff)
	case len(contested) > 1:
		return nil, nil, refusal.Misuse("several units have had a contest; name one, as in --unit %s", contested[0].Name)
	}
	t := contested[0]
	if e := t.Entrants[number]; e != nil && e.Examined != nil {
		return t, e, nil
	}
	return nil, nil, refusal.Misuse("the contest has no attempt %d with code to show; %s lists them", number, next.Status)
}

// ArtifactsOf returns an attempt's artifacts as a patch.
func ArtifactsOf(e *history.Entrant) (patch string) {
	for _, file := range slices.Sorted(maps.Keys(e.Artifacts)) {
		patch += udiff.Unified("a/"+file, "b/"+file, "", e.Artifacts[file])
	}
	return patch
}

// Switch returns the revision by which another attempt takes the place of a unit's work. The lead then hears any feedback.
func (g Gate) Switch(number int, feedback Feedback, named []string) (history.Revised, error) {
	if len(named) > 1 {
		return history.Revised{}, refusal.Misuse("each unit has attempts of its own, and a switch redoes no other; name one unit")
	}
	commented, _ := g.commentedUnits(feedback)
	g, err := g.Narrow(strings.Join(named, ""))
	if err != nil {
		return history.Revised{}, err
	}
	t, e, err := g.Attempt(number)
	if err != nil {
		return history.Revised{}, err
	}
	if e == t.Winner() {
		return history.Revised{}, refusal.Misuse("the work at this gate is from attempt %d already; name another, or send it back with %s", number, next.Reject)
	}
	if others := slices.DeleteFunc(commented, func(unit string) bool { return unit == t.Name }); len(others) > 0 {
		return history.Revised{}, refusal.Misuse("a switch redoes only %s, so nobody would hear your comments on the files of %s; "+
			"request those changes first, or remove the comments", t.Name, text.List(text.SortedSet(others)))
	}
	revised := feedback.revising([]string{t.Name})
	revised.Attempt = number
	return revised, nil
}
