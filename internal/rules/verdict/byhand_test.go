package verdict

import (
	"testing"

	"github.com/conductor/conductor/bus/wire"
	"github.com/conductor/conductor/internal/base/git"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/rules/history"
)

// oneFile is a source of a single file, in which each tree is named by that file's text.
type oneFile struct{ Git }

func (oneFile) Has(code.Tree, string) bool                 { return true }
func (oneFile) Read(tree code.Tree, _ string) string       { return string(tree) }
func (oneFile) ChangedPaths(code.Change) ([]string, error) { return []string{"a.go"}, nil }

func (oneFile) Store(_ code.Tree, files []wire.File) (code.Tree, error) {
	return code.Tree(files[0].Data), nil
}

func TestAPersonsLineOfSourceIsPutBackOrNoted(t *testing.T) {
	const before, given = "limit := 1\na\nb\nc\n", "limit := 2\na\nb\nc\n"
	for name, c := range map[string]struct {
		written, want      string
		overrules          []string
		putBack, overruled int
	}{
		"kept":              {written: given + "d\n", want: given + "d\n"},
		"overlooked":        {written: before + "d\n", want: given + "d\n", putBack: 1},
		"all that was done": {written: before, want: "", putBack: 1},
		"rewritten":         {written: "limit := 3\na\nb\nc\n", want: "limit := 3\na\nb\nc\n", overruled: 1},
		"undone on purpose": {written: before, want: before, overrules: []string{"a.go"}, overruled: 1},
	} {
		v, track := &history.Visit{}, &history.Track{}
		v.Pieces = []history.Piece{{Change: code.Change{From: before, To: given}, ByHand: true}}
		track.Work.To = given
		a := history.Accepted{Tree: code.Tree(c.written)}
		a.Report.Overrules = c.overrules
		judged := Case{Visit: v, Track: track, Git: oneFile{}, MergeText: git.MergeText}
		err := judged.keepSourceEdits(&a, []wire.File{{Path: "a.go", Data: []byte(c.written)}})
		if err != nil || string(a.Tree) != c.want || len(a.PutBack) != c.putBack || len(a.Overruled) != c.overruled {
			t.Errorf("%s: got %q, with %v put back and %v overruled: %v", name, a.Tree, a.PutBack, a.Overruled, err)
		}
	}
}
