package web

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/conductor/conductor/internal/app"
	"github.com/conductor/conductor/internal/base/text"
	"github.com/conductor/conductor/internal/format/code"
	"github.com/conductor/conductor/internal/format/layout"
	"github.com/conductor/conductor/internal/record/status"
	"github.com/conductor/conductor/internal/rules/gate"
	"github.com/conductor/conductor/internal/ui/patch"
)

// mostUnfolded is the most files that a diff starts out with unfolded.
const mostUnfolded = 30

// A diff is a part of some changes, laid out.
type diff struct {
	part
	Code, Artifacts []patch.File
	// Rivals are the attempts that are compared.
	Rivals []rival
	// HasRevision is true if there is a last revision to show, and TakesComments if a gate is open.
	HasRevision, TakesComments bool
	Problem                    string

	// page shows the changes, and gate is the id of the gate that they are those of, if any.
	page, gate string
	// tip is the source as it now is. placed are the person's earlier comments, whose lines are shown wherever they are in that.
	tip    code.Tree
	isTip  bool
	placed []gate.Placed
}

type rival struct {
	gate.Attempt
	Diff *diff
}

// Tree returns the changed files in their folders.
func (d *diff) Tree() []patch.Node { return patch.Tree(d.Code) }

// Size sums up the changed files.
func (d *diff) Size() (size code.Size) {
	for _, f := range d.Code {
		size.Files, size.Added, size.Removed = size.Files+1, size.Added+int(f.Added), size.Removed+int(f.Removed)
	}
	return size
}

// IsFolded reports whether the files are too many to start out unfolded.
func (d *diff) IsFolded() bool { return len(d.Code) > mostUnfolded }

// shownFile is one file of a diff.
type shownFile struct {
	patch.File
	ID, Title string
	// Alone is the address at which it is shown by itself, and Patch that of all the changes as text, if there is one.
	Alone, Patch string
	// IsCurrent is true if its lines have the numbers that they have in the work as it is.
	TakesComments, IsCurrent, IsOpen bool

	diff *diff
}

// Show makes a file of the diff fit to show.
func (d *diff) Show(f patch.File) shownFile {
	alone := d.part
	alone.Only = f.Path
	shown := shownFile{
		File: f, ID: fileID(f.Path), Title: f.Path, Alone: d.addressOf(alone), diff: d,
		TakesComments: d.TakesComments, IsCurrent: d.isTip, IsOpen: f.Lines != nil && !d.IsFolded(),
	}
	if d.gate != "" {
		shown.Patch = d.page + "/patch?" + d.query().Encode()
	}
	if d.Attempt != 0 {
		shown.ID += fmt.Sprint("-", d.Attempt)
	}
	if strings.HasPrefix(f.Path, layout.Root+"/") {
		shown.Title, shown.IsCurrent = titleOf(f.Path), false // The artifact itself shows the earlier comments.
	}
	return shown
}

func fileID(path string) string { return "f" + text.Digest(path) }

// IsAttempt reports whether the file is of an attempt, which is shown alone once it has more of its lines.
func (f shownFile) IsAttempt() bool { return f.diff.Attempt != 0 }

// Wider returns the address at which the file has some more of its lines.
func (f shownFile) Wider(lines patch.Range) string {
	wider := f.diff.part
	wider.more = append(slices.Clip(wider.more), fmt.Sprintf("%d-%d:%s", lines.From, lines.To, f.Path))
	return strings.TrimSuffix(f.diff.addressOf(wider), "code") + f.ID
}

// aroundComments is how many lines are shown on each side of one that was commented on.
const aroundComments = 2

func (d *diff) wantedLines() map[string][]patch.Range {
	wanted := map[string][]patch.Range{}
	for _, asked := range d.more {
		var r patch.Range
		lines, file, _ := strings.Cut(asked, ":")
		if _, err := fmt.Sscanf(lines, "%d-%d", &r.From, &r.To); err == nil {
			wanted[file] = append(wanted[file], r)
		}
	}
	for _, c := range d.placed {
		if now := int64(max(c.Now.Line, -c.Now.Line)); now > 0 && d.isTip && !c.IsArtifact {
			wanted[c.Now.Path] = append(wanted[c.Now.Path], patch.Range{From: now - aroundComments, To: now + aroundComments})
		}
	}
	return wanted
}

// read shows an error in place, since the rest of the page is still worth reading.
func (d *diff) read(intent *app.Intent, changes app.Diff, err error) *diff {
	d.isTip = changes.Code.To == d.tip
	source := func(file string) (string, bool) { return intent.SourceFile(changes.Code.To, file) }
	var errs [2]error
	d.Code, errs[0] = patch.Files(changes.Code.Text, patch.Options{Only: d.Only, More: d.wantedLines(), Read: source})
	d.Artifacts, errs[1] = patch.Files(changes.Artifacts, patch.Options{Only: d.Only}) // They stand whole elsewhere, so their gaps stay.
	for i, f := range d.Artifacts {
		d.Artifacts[i].Path = strings.TrimPrefix(f.Path, "b/")
	}
	if err = cmp.Or(err, errs[0], errs[1]); err != nil {
		d.Problem = err.Error()
	}
	return d
}

// diffOfGate shows only a part of the changes if the address was made for this very gate. Any other gate starts out whole.
func diffOfGate(intent *app.Intent, query url.Values, g *status.Gate, tip code.Tree, placed []gate.Placed) *diff {
	d := &diff{page: baseOf(intent.Intent), gate: g.ID, tip: tip, placed: placed}
	if query.Get("gate") == g.ID {
		d.part = partAskedFor(query)
	}
	if d.Compares {
		d.addRivals(intent, g.Attempts)
		return d
	}
	changes, err := intent.Diff(d.DiffOptions)
	if !changes.Revised || d.Unit != "" && !d.LastRevision {
		changes.Artifacts = "" // They stand whole in the page.
	}
	d.HasRevision = changes.HasRevision
	d.TakesComments = d.Attempt == 0
	return d.read(intent, changes, err)
}

func (d *diff) addRivals(intent *app.Intent, attempts []gate.Attempt) {
	for _, a := range attempts {
		if a.Unit == d.Unit && a.Failure == "" {
			own := &diff{part: part{DiffOptions: app.DiffOptions{Unit: a.Unit, Attempt: a.Number}}, page: d.page, gate: d.gate}
			changes, err := intent.Diff(own.DiffOptions)
			d.Rivals = append(d.Rivals, rival{a, own.read(intent, app.Diff{Code: changes.Code}, err)})
		}
	}
}

// wholePatch is a part of the open gate's changes as text, however long.
func wholePatch(intent *app.Intent, r *http.Request) (string, error) {
	changes, err := intent.Diff(partAskedFor(r.URL.Query()).DiffOptions)
	return changes.Patch(), err
}
