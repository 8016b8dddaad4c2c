package examine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/base/secret"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/conduct/workspace"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/evidence"
	"github.com/conductor/conductor/internal/rules/history"
	"github.com/conductor/conductor/internal/rules/proof"
	"github.com/conductor/conductor/topology"
)

// Attempts examines each attempt of a contest that has changed the source, and stores its code with the tests of each other one.
func Attempts(repo *workspace.Workspace, policy history.Policy, t *history.Track) (map[int]*history.ExaminedAttempt, error) {
	examined, bare, tests := map[int]*history.ExaminedAttempt{}, map[int]code.Tree{}, map[int][]evidence.Version{}
	for _, e := range t.EntrantsInOrder() {
		base, err := baseOf(repo, t, e.Work.From)
		if err != nil {
			return nil, err
		}
		if e.Step.Tree == "" || base == e.Work.To {
			continue
		}
		change := code.Change{From: base, To: e.Work.To}
		own, err := examineChange(repo, policy, change)
		if err != nil {
			return nil, err
		}
		if bare[e.Number], tests[e.Number], err = withoutTests(repo, policy, change); err != nil {
			return nil, err
		}
		examined[e.Number] = &history.ExaminedAttempt{Examined: *own, WithTestsOf: map[int]code.Tree{}}
		size, err := repo.Size(code.Change{From: base, To: bare[e.Number]})
		if err != nil {
			return nil, err
		}
		examined[e.Number].Lines = size.Added + size.Removed
	}
	for number, attempt := range examined {
		for other, rival := range examined {
			if other == number || !rival.Scan.AddsTests {
				continue
			}
			mixed, err := mix(repo, bare[number], rival.Tree, tests[other])
			if err != nil {
				return nil, err
			}
			if mixed != "" {
				attempt.WithTestsOf[other] = mixed
			}
		}
	}
	return examined, nil
}

// withoutTests returns the source of a change with the tests as they were, and the test files that the change touches.
func withoutTests(repo *workspace.Workspace, policy history.Policy, change code.Change) (code.Tree, []evidence.Version, error) {
	files, err := readFiles(repo, change)
	if err != nil {
		return "", nil, err
	}
	tests, _ := newScanner(repo, policy, change.From).Mixes(files)
	bare, err := mix(repo, change.To, change.From, tests)
	return cmp.Or(bare, change.To), tests, err
}

// RivalProofs turns the tests of each other attempt that fail on the winner of a contest into a proof.
func RivalProofs(repo *workspace.Workspace, v *history.Visit, t *history.Track) (proofs []topology.Proof, err error) {
	fared := v.RivalTests(t, t.Winner())
	for _, number := range slices.Sorted(maps.Keys(fared)) {
		if fared[number].Failed == 0 {
			continue
		}
		rival := t.Entrants[number].Examined
		_, tests, err := withoutTests(repo, v.Policy, code.Change{From: rival.Base, To: rival.Tree})
		if err != nil {
			return nil, err
		}
		p := topology.Proof{Agent: fmt.Sprint("attempt-", number), Rival: number, Text: disagreement(number, fared[number]), Run: v.Policy.Check}
		for _, test := range tests {
			before, after := repo.Entry(rival.Base, test.Path), repo.Entry(rival.Tree, test.Path)
			if after.ID == "" {
				continue
			}
			file := topology.ProofFile{Path: test.Path, Existed: before.ID != "", Executable: after.Mode == git.Executable}
			file.Before, file.Text = secret.Redact(repo.Read(rival.Base, test.Path)), secret.Redact(repo.Read(rival.Tree, test.Path))
			if _, isText := textOf(repo.DB, after); !isText || !utf8.ValidString(file.Text+file.Before) {
				p.Problem = test.Path + " is no plain text file that the record may hold."
				continue
			}
			p.Files = append(p.Files, file)
		}
		proofs = append(proofs, proof.Freeze(p, v.Policy.TestFiles))
	}
	return proofs, nil
}

func disagreement(rival int, fared evidence.RivalTests) string {
	words := fmt.Sprintf("Attempt %d has tests that pass on its own code, and fail on this", rival)
	if fared.Failing != nil {
		words += ": " + text.Clip(text.List(fared.Failing), 300)
	}
	if fared.Error != "" {
		words += " (" + fared.Error + ")"
	}
	return words + "."
}
